package blob_test

import (
	"context"
	"log"
	"strings"

	"gocloud.dev/blob/memblob"

	"github.com/rowmill/rowmill/adapter/blob"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func ExampleStore() {
	ctx := context.Background()
	bucket := memblob.OpenBucket(nil) // or that of another driver, such as s3blob
	defer func() { _ = bucket.Close() }()
	store := blob.Store(bucket)

	write := flow.Extract(extractor.CSVFrom(strings.NewReader("id,city\n1,Oslo\n"))).Load(loader.CSV("exports/cities.csv.gz").Store(store))
	if _, err := write.Run(ctx); err != nil {
		log.Fatal(err)
	}
	read := flow.Extract(extractor.CSV("exports/*.csv.gz").Store(store))
	if err := read.Show(ctx, 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	//    id | city
	// int64 | string
	// ------+-------
	//     1 | Oslo
	// (1 row)
}
