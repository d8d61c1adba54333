// Reindex changes the documents and the mapping behind an alias, which can be searched all the while.
//
//	go run ./examples/reindex http://localhost:9200
//
// It replaces what is behind the alias rowmill-example-people.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

const people = `{"_id":"1","email":"Ann@Example.com"}
{"_id":"2","email":"BO@EXAMPLE.COM"}`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reindex URL")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], "rowmill-example-people"); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, url, alias string) error {
	es, err := elastic.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer es.Close()

	// Rebuild fills a new index, and moves the alias to it once the run has succeeded.
	rebuild := elastic.BulkIndex(es, alias).ID(elastic.EntryID("_id")).Rebuild()
	if _, err := flow.Extract(extractor.JSONFrom(strings.NewReader(people))).Load(rebuild).Run(ctx); err != nil {
		return err
	}

	// The new index is like the old one but for the field that is defined here.
	reindex := flow.Extract(elastic.Search(es, alias).Refresh().Metadata("_id", "_routing")).
		Rows(elastic.HitsToRows()).
		With("email", expr.Col("email").Lower()).
		Load(rebuild.Routing("_routing").Define(`{"mappings":{"properties":{"email":{"type":"keyword"}}}}`))

	// A run that fails leaves the alias as it was.
	_, err = reindex.Check(expr.Col("email").Ne("bo@example.com")).Run(ctx)
	fmt.Fprintln(out, "the first attempt failed:", err != nil)
	all := flow.Extract(elastic.Search(es, alias)).Rows(elastic.HitsToRows()).SortBy(expr.Col("email").Asc()).Load(loader.NDJSONTo(out))
	if _, err := all.Run(ctx); err != nil {
		return err
	}

	if _, err := reindex.Run(ctx); err != nil {
		return err
	}
	fmt.Fprintln(out, "after the second:")
	_, err = all.Run(ctx)
	return err
}
