// Elasticsearch loads 10,005 documents into one index, and copies the first 20 to another.
//
//	go run ./examples/elasticsearch http://localhost:9200
//
// It writes to the indices rowmill-example-source and rowmill-example-dest.
package main

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: elasticsearch URL")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], "rowmill-example-source", "rowmill-example-dest"); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, url, source, dest string) error {
	es, err := elastic.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer es.Close()

	// Fill the source. The ids come from the rows, so a second run replaces the same documents.
	var docs []rows.Row
	for i := 1; i <= 10_005; i++ {
		name := fmt.Sprint("id_", i)
		docs = append(docs, rows.NewRow(entry.String("id", fmt.Sprintf("%x", sha1.Sum([]byte(name)))),
			entry.Int("position", i), entry.String("name", name), entry.Bool("active", false)))
	}
	report, err := flow.Extract(extractor.Rows(docs...)).
		Load(elastic.BulkIndex(es, source).ID(elastic.EntryID("id"))).
		Run(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "indexed:", report.Counts.Written)

	// Copy the first 20. The limit reaches the server, which gets one search for 20 hits.
	got, err := flow.Extract(elastic.Search(es, source).Size(1001).
		Body(`{"sort":[{"position":{"order":"asc"}}],"query":{"match_all":{}}}`)).
		Rows(elastic.HitsToRows()).
		Limit(20).
		Load(elastic.BulkIndex(es, dest).ChunkSize(100).ID(elastic.EntryID("id"))).
		Fetch(ctx)
	if err != nil {
		return err
	}
	fmt.Fprint(out, "fetched:")
	for row := range got.All() {
		position, err := rows.Value[int64](row, "position")
		if err != nil {
			return err
		}
		fmt.Fprint(out, " ", position)
	}

	// They are searchable at once.
	count, err := flow.Extract(elastic.Search(es, dest)).Rows(elastic.HitsToRows()).Count(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "\nin the destination:", count)
	return nil
}
