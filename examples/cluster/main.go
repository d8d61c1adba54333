// Cluster runs one flow on three worker processes, by way of Temporal, all on this machine.
//
//	go run ./examples/cluster
//
// It starts a Temporal server and PostgreSQL on loopback, which it installs from conda-forge the
// first time, unless ROWMILL_TEMPORAL_ADDRESS and ROWMILL_POSTGRES_URL name some.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/adapter/temporal"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	if shared := os.Getenv(workerVariable); shared != "" {
		err = work(ctx, shared)
	} else {
		err = run(ctx, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A program is what the launcher and the workers build alike.
type program struct {
	client client.Client
	repo   batch.Repository
	queue  string
	job    batch.Job
}

// withProgram builds the job on a folder that every machine can reach.
func withProgram(ctx context.Context, shared string, use func(program) error) error {
	quiet := temporallog.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	c, err := client.DialContext(ctx, client.Options{HostPort: os.Getenv(temporalVariable), Logger: quiet})
	if err != nil {
		return err
	}
	defer c.Close()
	pool, err := pgxpool.New(ctx, os.Getenv(postgresVariable))
	if err != nil {
		return err
	}
	defer pool.Close()
	repo, err := postgres.OpenRepository(ctx, pool)
	if err != nil {
		return err
	}
	defer repo.Close() //nolint:errcheck // everything is committed by then

	queue := filepath.Base(shared)
	revenue := flow.Extract(extractor.CSV(filepath.Join(shared, "orders.csv"))).
		GroupBy("country").Aggregate(expr.Col("total").Sum().As("revenue"), expr.Count().As("orders")).
		SortBy(expr.Col("revenue").Desc()).
		Load(loader.CSV(filepath.Join(shared, "revenue.csv"))).
		Step("revenue", flow.Partitions(12), flow.SpillTo(storage.Local(), shared),
			flow.Handler(temporal.Handler(c, queue))) // without this, the partitions run here
	return use(program{c, repo, queue, batch.NewJob("cluster-example", revenue)})
}

// work is the whole of a worker.
func work(ctx context.Context, shared string) error {
	return withProgram(ctx, shared, func(p program) error { return temporal.Serve(ctx, p.client, p.queue, p.repo, p.job) })
}

// run is the launcher.
func run(ctx context.Context, out io.Writer) error {
	return onLocalCluster(ctx, 3, func(shared string) error {
		orders := []byte("id,country,total\n")
		for i := range 300_000 {
			orders = fmt.Appendf(orders, "%d,%s,%d\n", i, []string{"NO", "PE", "JP"}[i%3], 10+i%3)
		}
		if err := os.WriteFile(filepath.Join(shared, "orders.csv"), orders, 0o600); err != nil {
			return err
		}
		return withProgram(ctx, shared, func(p program) error {
			execution, err := p.job.Run(ctx, p.repo, batch.Params{"folder": shared})
			if err != nil {
				return err
			}
			result, err := os.ReadFile(filepath.Join(shared, "revenue.csv"))
			fmt.Fprintf(out, "the workers read %d rows in %d partitions\n%s", execution.Total.Read, len(execution.Step("revenue").Steps[0].Steps), result)
			return err
		})
	})
}
