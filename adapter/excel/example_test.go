package excel_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/excel"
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
	path := filepath.Join(dir, "sales.xlsx")
	write := flow.Extract(extractor.CSVFrom(strings.NewReader("zip,day\n01234,2027-01-02\n"))).Load(excel.Write(path).Sheet("Sales"))
	if _, err := write.Run(ctx); err != nil {
		log.Fatal(err)
	}
	read := flow.Extract(excel.Read(path).Sheet("Sales"))
	if err := read.Show(ctx, 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// zip     | day
	// string  | date
	// --------+-----------
	// "01234" | 2027-01-02
	// (1 row)
}
