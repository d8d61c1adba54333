// Partitioned imports 10,000 orders in four partitions. One of them fails halfway, and the second
// run goes on from that partition's checkpoint, as it would after a crash.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
)

type order struct{ id, cents int64 }

func main() {
	dir, err := os.MkdirTemp("", "partitioned")
	if err == nil {
		err = errors.Join(run(context.Background(), dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) (err error) {
	// The orders go into the repository's own database, so each chunk commits with its checkpoint.
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(dir, "shop.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	if _, err := repo.DB().ExecContext(ctx, "CREATE TABLE orders (id INTEGER PRIMARY KEY, cents INTEGER)"); err != nil {
		return err
	}

	pricesAreDown := true
	price := batch.ProcessorFunc[int64, order](func(_ context.Context, id int64) (order, error) {
		if id == 6200 && pricesAreDown {
			return order{}, errors.New("the price service is down")
		}
		return order{id, id % 100}, nil
	})
	worker := func(p batch.Partition) batch.Step {
		reader := ids(p.Context.Int("min"), p.Context.Int("max"))
		return batch.ChunkStep(p.Name, 500, reader, price, batch.WriterFunc[order](insert)).InTransaction()
	}
	job := batch.NewJob("orders",
		batch.PartitionStep("import", batch.SimplePartitioner(1, 10_000), worker).GridSize(4).Executor(batch.Goroutines(2)))
	params := batch.Params{"day": "2027-01-02"}

	first, err := job.Run(ctx, repo, params)
	fmt.Println(first.Status, "after", first.Counts.Written, "orders:", err)

	pricesAreDown = false
	second, err := job.Run(ctx, repo, params)
	if err != nil {
		return err
	}
	fmt.Println(second.Status, "after", second.Counts.Written, "more")
	for _, p := range second.Step("import").Steps {
		fmt.Printf("%s: %d in this run, %d in all\n", p.Name, p.Counts.Written, p.Total.Written)
	}
	return nil
}

func ids(low, high int64) batch.Reader[int64] {
	return batch.FromSeq(func(yield func(int64, error) bool) {
		for id := low; id <= high; id++ {
			if !yield(id, nil) {
				return
			}
		}
	})
}

func insert(ctx context.Context, orders []order) error {
	for _, o := range orders {
		if _, err := sqlrepo.Tx(ctx).ExecContext(ctx, "INSERT INTO orders VALUES ($1, $2)", o.id, o.cents); err != nil {
			return err
		}
	}
	return nil
}
