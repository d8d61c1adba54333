package parquet_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/expr"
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
	path := filepath.Join(dir, "rain.parquet")
	write := flow.Extract(extractor.CSVFrom(strings.NewReader("day,rain\n2027-01-02,4.5\n2027-01-03,0\n"))).Load(parquet.Write(path).Compression(parquet.Zstd))
	if _, err := write.Run(ctx); err != nil {
		log.Fatal(err)
	}
	read := flow.Extract(parquet.Read(path)).Filter(expr.Col("rain").Gt(1))
	if err := read.Show(ctx, 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// day        |    rain
	// date       | float64
	// -----------+--------
	// 2027-01-02 |     4.5
	// (1 row)
}
