package loader_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func ExampleCSV() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "out.csv")
	f := flow.Extract(extractor.JSONFrom(strings.NewReader(`{"id":1} {"id":2,"note":"a late key"}`))).Load(loader.CSV(path))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// id,note
	// 1,
	// 2,a late key
}

func ExampleCSVLoader_PartitionBy() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\nNew York,2\n"))).Load(loader.CSV(dir).PartitionBy("city"))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	folders, err := filepath.Glob(filepath.Join(dir, "city=*"))
	if err != nil {
		log.Fatal(err)
	}
	for _, folder := range folders {
		fmt.Println(filepath.Base(folder))
	}
	// Output:
	// city=New%20York
	// city=Oslo
}

func ExampleNDJSONTo() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("zip,rain\n01234,4.5\n99501,\n"))).Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"zip":"01234","rain":4.5}
	// {"zip":"99501","rain":null}
}

func ExampleJSONTo() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n2\n"))).Load(loader.JSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [
	// {"id":1},
	// {"id":2}
	// ]
}

func ExampleMemory() {
	var out loader.Memory
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n2\n"))).Load(&out)
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Rows().Len(), "rows")
	// Output:
	// 2 rows
}

func ExampleStructs() {
	var out []struct {
		City string
		Rain float64
	}
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\nLima,0\n"))).Load(loader.Structs(&out))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", out)
	// Output:
	// [{City:Oslo Rain:4.5} {City:Lima Rain:0}]
}

func ExampleEach() {
	greet := loader.Each(func(_ context.Context, row rows.Row) error {
		name, err := rows.Value[string](row, "name")
		if err != nil {
			return err
		}
		fmt.Println("Hello,", name)
		return nil
	})
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("name\nAda\nGrace\n"))).Load(greet)
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Hello, Ada
	// Hello, Grace
}

func ExampleFunc() {
	send := loader.Func(func(_ context.Context, chunk rows.Rows) error {
		fmt.Println("sending", chunk.Len())
		return nil
	})
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n2\n3\n"))).Rebatch(2).Load(send)
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// sending 2
	// sending 1
}
