package temporal_test

import (
	"context"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/sdk/client"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/adapter/temporal"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

// This example needs a Temporal server and a PostgreSQL one, so it is only compiled.
func Example() {
	ctx := context.Background()
	c, err := client.Dial(client.Options{HostPort: "localhost:7233"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	pool, err := pgxpool.New(ctx, "postgres://localhost/jobs")
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	repo, err := postgres.OpenRepository(ctx, pool)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = repo.Close() }()

	convert := flow.Extract(extractor.CSV("/shared/in")).Load(loader.NDJSON("/shared/out.ndjson"))
	job := batch.NewJob("nightly", convert.Step("convert", flow.Partitions(64), flow.Handler(temporal.Handler(c, "queue"))))
	if os.Getenv("ROLE") == "worker" {
		err = temporal.Serve(ctx, c, "queue", repo, job)
	} else {
		_, err = job.Run(ctx, repo, batch.Params{"day": "2027-01-02"})
	}
	if err != nil {
		log.Fatal(err)
	}
}
