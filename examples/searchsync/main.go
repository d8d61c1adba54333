// Searchsync keeps a search index in step with a PostgreSQL table. Each run sends only what has changed.
//
//	go run ./examples/searchsync postgres://localhost/shop http://localhost:9200
//
// It replaces the table rowmill_example_products, and writes to the index rowmill-example-products.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

// What the shop does between the runs. It marks a product as deleted, since a sync cannot see a row that is gone.
var days = []string{
	`DROP TABLE IF EXISTS rowmill_example_products;
	CREATE TABLE rowmill_example_products (
		id int PRIMARY KEY, name text, deleted bool DEFAULT false, updated_at timestamptz DEFAULT now());
	INSERT INTO rowmill_example_products VALUES (1, 'kettle'), (2, 'teapot'), (3, 'cup')`,

	`UPDATE rowmill_example_products SET name = 'steel kettle', updated_at = now() WHERE id = 1;
	UPDATE rowmill_example_products SET deleted = true, updated_at = now() WHERE id = 2;
	INSERT INTO rowmill_example_products VALUES (4, 'saucer')`,

	`-- nothing`,
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: searchsync POSTGRES_URL ELASTICSEARCH_URL")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], os.Args[2], "rowmill-example-products"); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, databaseURL, searchURL, index string) error {
	pool, err := pgxpool.New(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer pool.Close()
	es, err := elastic.Connect(ctx, searchURL)
	if err != nil {
		return err
	}
	defer es.Close()

	// With postgres.OpenRepository in place of memory, the cursor outlasts the program.
	cursor := flow.NewCursor(batch.InMemory(), "products", "updated_at")
	sync := flow.Extract(postgres.Read(pool, "rowmill_example_products")).
		Incremental(cursor).
		Load(elastic.BulkIndex(es, index).ID(elastic.EntryID("id")).DeleteIf("deleted").DefineFromSchema())
	names := flow.Extract(elastic.Search(es, index).Body(`{"sort":"id"}`)).Rows(elastic.HitsToRows()).
		Aggregate(expr.Col("name").Collect().As("names"))

	for _, changes := range days {
		if _, err := pool.Exec(ctx, changes); err != nil {
			return err
		}
		report, err := sync.Run(ctx)
		if err != nil {
			return err
		}
		found, err := names.Fetch(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintln(out, "sent", report.Counts.Written, "and the index has", found.Row(0))
	}
	return nil
}
