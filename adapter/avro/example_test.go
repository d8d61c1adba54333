package avro_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/avro"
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
	path := filepath.Join(dir, "orders.avro")
	write := flow.Extract(extractor.CSVFrom(strings.NewReader("item,unit price\npen,1.5\nink,\n"))).Load(avro.Write(path))
	if _, err := write.Run(ctx); err != nil {
		log.Fatal(err)
	}
	read := flow.Extract(avro.Read(path))
	if err := read.Show(ctx, 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// item   | unit price
	// string |    float64
	// -------+-----------
	// pen    |        1.5
	// ink    |       null
	// (2 rows)
}
