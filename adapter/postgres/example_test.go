package postgres_test

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

// The examples need a server, so they are only compiled.

func ExampleWrite() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, "postgres://localhost/shop")
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	report, err := flow.Extract(extractor.CSV("orders.csv")).
		Load(postgres.Write(pool, "orders").Upsert("order_id")).
		Run(ctx, flow.Skip(100, loader.NDJSON("rejects.ndjson")))
	fmt.Println(report, err)
}

func ExampleRead() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, "postgres://localhost/shop")
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	// The server applies the filter, and the partitions share one snapshot.
	report, err := flow.Extract(postgres.Read(pool, "orders")).
		Filter(expr.Col("status").Eq("paid")).
		Load(loader.CSV("paid.csv")).
		Run(ctx, flow.Partitions(4))
	fmt.Println(report, err)
}
