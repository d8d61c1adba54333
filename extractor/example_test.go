package extractor_test

import (
	"context"
	"log"
	"os"
	"strings"
	"testing/fstest"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func ExampleCSV() {
	files := fstest.MapFS{
		"sales/year=2026/a.csv": {Data: []byte("zip,total\n01234,5\n")},
		"sales/year=2027/a.csv": {Data: []byte("zip,total\n99501,7.5\n")},
	}
	f := flow.Extract(extractor.CSV("sales").Store(storage.FS(files))) // without Store, the local disk
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// zip     |   total |  year
	// string  | float64 | int64
	// --------+---------+------
	// "01234" |     5.0 |  2026
	// "99501" |     7.5 |  2027
	// (2 rows)
}

func ExampleCSVFrom() {
	in := strings.NewReader("day;price\n01/02/2027;1,5\n03/02/2027;NA\n")
	f := flow.Extract(extractor.CSVFrom(in).DayFirst())
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// day        |   price
	// date       | float64
	// -----------+--------
	// 2027-02-01 |     1.5
	// 2027-02-03 |    null
	// (2 rows)
}

func ExampleCSVExtractor_Schema() {
	in := strings.NewReader("code,price\n12,1.5\n")
	f := flow.Extract(extractor.CSVFrom(in).Schema(rows.NewSchema(
		entry.Field{Name: "code", Type: entry.StringType},
		entry.Field{Name: "price", Type: entry.DecimalType(10, 2)},
	)))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// code   |         price
	// string | decimal(10,2)
	// -------+--------------
	// "12"   |          1.50
	// (1 row)
}

func ExampleJSONFrom() {
	in := strings.NewReader(`[{"id": 9007199254740993}, {"id": "b", "note": null}]`)
	f := flow.Extract(extractor.JSONFrom(in)).Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":9007199254740993}
	// {"id":"b","note":null}
}

func ExampleTextFrom() {
	f := flow.Extract(extractor.TextFrom(strings.NewReader("INFO up\nWARN slow\n"))).
		Filter(expr.Col("text").StartsWith("WARN"))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// text
	// string
	// ---------
	// WARN slow
	// (1 row)
}

func ExampleFixedWidthFrom() {
	in := strings.NewReader("  7 Oslo\n 12 Lima\n")
	f := flow.Extract(extractor.FixedWidthFrom(in).Column("id", 3).Gap(1).Column("city", 4))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	//    id | city
	// int64 | string
	// ------+-------
	//     7 | Oslo
	//    12 | Lima
	// (2 rows)
}

func ExampleRows() {
	f := flow.Extract(extractor.Rows(
		rows.NewRow(entry.Int("id", 1), entry.String("city", "Oslo")),
		rows.NewRow(entry.Int("id", 2), entry.Null("city")),
	))
	if err := f.Show(context.Background(), 10); err != nil {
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

func ExampleStructs() {
	type city struct {
		Name string  `rowmill:"name"`
		Rain float64 `rowmill:"rain"`
	}
	f := flow.Extract(extractor.Structs([]city{{"Oslo", 4.5}, {"Lima", 0}}))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// name   |    rain
	// string | float64
	// -------+--------
	// Oslo   |     4.5
	// Lima   |     0.0
	// (2 rows)
}

func ExampleSeq() {
	squares := func(yield func(rows.Row, error) bool) {
		for n := 1; n <= 3; n++ {
			if !yield(rows.NewRow(entry.Int("square", n*n)), nil) {
				return
			}
		}
	}
	f := flow.Extract(extractor.Seq(squares)).Load(loader.CSVTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// square
	// 1
	// 4
	// 9
}
