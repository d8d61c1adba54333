// Command cluster measures what Temporal adds to a partition, and how a job that waits for its
// source gains from workers. Each worker is a process, and every job's counts are checked.
//
// It starts both servers on loopback, unless ROWMILL_TEMPORAL_ADDRESS and ROWMILL_POSTGRES_URL name some.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/internal/testservice"
)

var (
	many    = flag.Int("partitions", 10_000, "partitions in the largest job; the other quick jobs scale with it")
	pages   = flag.Int("pages", 10, "pages in each of the slow source's 24 partitions")
	latency = flag.Duration("latency", 100*time.Millisecond, "how long the slow source takes to give a page")
)

// workerVariable holds a worker's queue, slots and shared folder.
const workerVariable = "ROWMILL_BENCH_WORKER"

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	if role := os.Getenv(workerVariable); role != "" {
		err = connect(ctx, func(c cluster) error { return c.serve(ctx, role) })
	} else {
		err = testservice.WithCluster(ctx, os.Stderr, func() error {
			return connect(ctx, func(c cluster) error { return c.measureAll(ctx) })
		})
	}
	if err != nil {
		log.Fatal(err)
	}
}

func connect(ctx context.Context, use func(cluster) error) error {
	temporal, err := client.DialContext(ctx, client.Options{
		HostPort: os.Getenv("ROWMILL_TEMPORAL_ADDRESS"), Logger: temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	if err != nil {
		return err
	}
	defer temporal.Close()
	pool, err := pgxpool.New(ctx, os.Getenv("ROWMILL_POSTGRES_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	repo, err := postgres.OpenRepository(ctx, pool)
	if err != nil {
		return err
	}
	defer repo.Close() //nolint:errcheck // everything is committed by then
	return use(cluster{client: &recorder{Client: temporal}, repo: repo})
}

func (c cluster) measureAll(ctx context.Context) (err error) {
	if c.dir, err = os.MkdirTemp("", "rowmill-bench-cluster-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.dir) //nolint:errcheck // it is in the temporary folder
	fmt.Println("| cost | measured |\n|---|--:|")
	for _, measure := range []func(context.Context) error{c.dispatch, c.checkpoints, c.manyPartitions, c.slowSource} {
		if err := measure(ctx); err != nil {
			return err
		}
	}
	return nil
}
