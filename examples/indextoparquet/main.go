// Indextoparquet exports an index to a Parquet file, with the column types of its mapping.
//
//	go run ./examples/indextoparquet http://localhost:9200 orders orders.parquet
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/flow"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: indextoparquet URL INDEX FILE")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, url, index, file string) error {
	es, err := elastic.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer es.Close()

	// Four slices of one snapshot go into one file. Without Typed, dates would stay text.
	report, err := flow.Extract(elastic.Search(es, index).Typed().Metadata("_id")).
		Rows(elastic.HitsToRows()).
		Load(parquet.Write(file)).
		Run(ctx, flow.Partitions(4))
	if err != nil {
		return err
	}
	schema, err := flow.Extract(parquet.Read(file)).Schema(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, report.Counts.Written, "rows of", schema)
	return nil
}
