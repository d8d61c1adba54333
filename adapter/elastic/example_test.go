package elastic_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

// The examples need a server, so they are only compiled.

func ExampleBulkIndex() {
	ctx := context.Background()
	es, err := elastic.Connect(ctx, "https://localhost:9200", elastic.APIKey(os.Getenv("API_KEY")))
	if err != nil {
		log.Fatal(err)
	}
	defer es.Close()
	report, err := flow.Extract(extractor.JSON("orders.ndjson")).
		Load(elastic.BulkIndex(es, "orders").ID(elastic.EntryID("order_id"))).
		Run(ctx)
	fmt.Println(report, err)
}

func ExampleSearch() {
	ctx := context.Background()
	es, err := elastic.Connect(ctx, "http://localhost:9200")
	if err != nil {
		log.Fatal(err)
	}
	defer es.Close()
	paid := flow.Extract(elastic.Search(es, "orders").Body(`{"query":{"term":{"status":"paid"}}}`)).
		Rows(elastic.HitsToRows())
	if err := paid.Show(ctx, 10); err != nil {
		log.Fatal(err)
	}
}
