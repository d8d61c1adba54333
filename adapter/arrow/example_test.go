package arrow_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "cities.arrow")
	write := flow.Extract(extractor.CSVFrom(strings.NewReader("id,city\n1,Oslo\n2,\n"))).Load(arrow.Write(path))
	if _, err := write.Run(ctx); err != nil {
		log.Fatal(err)
	}
	read := flow.Extract(arrow.Read(path))
	if err := read.Show(ctx, 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	//    id | city
	// int64 | string
	// ------+-------
	//     1 | Oslo
	//     2 | null
	// (2 rows)
}

func ExampleRecords() {
	out, err := arrow.Records(context.Background(), flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n2\n"))))
	if err != nil {
		log.Fatal(err)
	}
	defer out.Release()
	for out.Next() {
		fmt.Println(out.RecordBatch().Column(0))
	}
	if err := out.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [1 2]
}
