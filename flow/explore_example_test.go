package flow_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

const rainfall = "city,rain\nOslo,4.5\n東京,12.25\nLima,\nOslo,1.5\n"

func ExampleFlow_Show() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader(rainfall)))
	if err := f.Show(context.Background(), 3); err != nil {
		log.Fatal(err)
	}
	// Output:
	// city   |    rain
	// string | float64
	// -------+--------
	// Oslo   |    4.5
	// 東京   |   12.25
	// Lima   |    null
	// (first 3 rows)
}

func ExampleFlow_Head() {
	in := strings.NewReader("id,street,city,country\n1,Storgata 1,Oslo,NO\n")
	preview, err := flow.Extract(extractor.CSVFrom(in)).Head(context.Background(), 5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(preview.Fit(30))
	// Output:
	// id | … | city   | country
	// int64 | … | string | string
	// ------+---+--------+--------
	//     1 | … | Oslo   | NO
	// (1 row, 3 of 4 columns)
}

func ExampleFlow_Columns() {
	in := strings.NewReader(`{"id":1,"size":10}` + "\n" + `{"id":2,"size":"L","gift":null}`)
	columns, err := flow.Extract(extractor.JSONFrom(in)).Columns(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(columns)
	// Output:
	// column | type  | values | nulls | missing | kinds
	// -------+-------+--------+-------+---------+----------------------
	// id     | int64 |      2 |     0 |       0 |
	// size   | any   |      2 |     0 |       0 | int64 (1), string (1)
	// gift   | null  |      0 |     1 |       1 |
	// (3 columns, in 2 rows)
}

func ExampleFlow_Describe() {
	d, err := flow.Extract(extractor.CSVFrom(strings.NewReader(rainfall))).Describe(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Fit(80))
	fmt.Println(d.Column("rain").Spread.P75)
	// Output:
	// column | type    | nulls | distinct |  mean | min | median |   max | histogram
	// -------+---------+-------+----------+-------+-----+--------+-------+-----------
	// rain   | float64 |     1 |        3 | 6.083 | 1.5 |    4.5 | 12.25 | █ █      █
	//
	// column | type   | nulls | distinct | min  | max  | most common
	// -------+--------+-------+----------+------+------+-----------------------------
	// city   | string |     0 |        3 | Lima | 東京 | Oslo (2), Lima (1), 東京 (1)
	// (4 rows, 2 columns)
	// 8.375
}

func ExampleFlow_PeekTo() {
	wet, err := flow.Extract(extractor.CSVFrom(strings.NewReader(rainfall))).
		PeekTo(os.Stdout, 1).
		Filter(expr.Col("rain").Gt(2)).Count(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(wet)
	// Output:
	// rain
	// float64
	// -------
	//     4.5
	// (first 1 of 4 rows at explore_example_test.go:84, without unused columns)
	// 2
}
