package expr_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func ExampleCol() {
	total := expr.Col("price").Mul(expr.Col("quantity"))
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("price,quantity\n1.5,4\n9.9,\n"))).With("total", total)
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	//   price | quantity |   total
	// float64 |    int64 | float64
	// --------+----------+--------
	//     1.5 |        4 |     6.0
	//     9.9 |     null |    null
	// (2 rows)
}

func ExampleWhen() {
	total := expr.Col("total")
	size := expr.When(total.Lt(100), "small").When(total.Lt(1000), "medium").Else("large")
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("total\n5\n250\n4000\n"))).With("size", size)
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// total | size
	// int64 | string
	// ------+-------
	//     5 | small
	//   250 | medium
	//  4000 | large
	// (3 rows)
}

func ExampleCoalesce() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("nick,name\nAl,Alan\n,Grace\n"))).
		With("shown", expr.Coalesce(expr.Col("nick"), expr.Col("name")))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// nick   | name   | shown
	// string | string | string
	// -------+--------+-------
	// Al     | Alan   | Al
	// null   | Grace  | Grace
	// (2 rows)
}

func ExampleConcat() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("first,last\nada,lovelace\n"))).
		With("name", expr.Concat(expr.Col("first"), " ", expr.Col("last")).Title())
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// first  | last     | name
	// string | string   | string
	// -------+----------+-------------
	// ada    | lovelace | Ada Lovelace
	// (1 row)
}

func ExampleTry() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("size\n12\nlarge\n"))).
		With("number", expr.Try(expr.Col("size").Cast(entry.Int64Type)))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// size   | number
	// string |  int64
	// -------+-------
	// "12"   |     12
	// large  |   null
	// (2 rows)
}

func ExampleExpr_Get() {
	order := expr.Col("order")
	f := flow.Extract(extractor.JSONFrom(strings.NewReader(`{"order":{"address":{"city":"Oslo"},"lines":[{"sku":"a"},{"sku":"b"}]}}`))).
		WithAll(order.Get("address.city").As("city"), order.Get("lines.*.sku").As("skus")).
		Drop("order").
		Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"city":"Oslo","skus":["a","b"]}
}

func ExampleExpr_StartOf() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("day\n2027-03-14\n"))).With("year", expr.Col("day").StartOf(expr.Year))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// day        | year
	// date       | date
	// -----------+-----------
	// 2027-03-14 | 2027-01-01
	// (1 row)
}

func ExampleCount() {
	rain := expr.Col("rain")
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\nLima,\nBern,1.5\n"))).
		Aggregate(expr.Count().As("rows"), rain.Count().As("values"), rain.Sum())
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	//  rows | values | sum(rain)
	// int64 |  int64 |   float64
	// ------+--------+----------
	//     3 |      2 |       6.0
	// (1 row)
}
