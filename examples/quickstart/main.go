// Quickstart runs a pipeline and prints its result.
//
//	go run ./examples/quickstart            # revenue by country, from a built-in sample
//	go run ./examples/quickstart data.csv   # the first rows of your CSV or JSON file, and its totals
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

//go:embed orders.csv
var orders string

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, args []string) error {
	if len(args) > 0 {
		return explore(ctx, out, args[0])
	}
	revenue := flow.Extract(extractor.CSVFrom(strings.NewReader(orders))).
		Filter(expr.Col("status").Eq("paid").And(expr.Col("price").Gt(10))).
		With("total", expr.Col("price").Mul(expr.Col("quantity"))).
		GroupBy("country").Aggregate(expr.Col("total").Sum().As("revenue"), expr.Count().As("orders")).
		SortBy(expr.Col("revenue").Desc())
	return show(ctx, out, revenue)
}

func explore(ctx context.Context, out io.Writer, path string) error {
	file := flow.Extract(extractor.CSV(path))
	if strings.Contains(strings.ToLower(filepath.Base(path)), "json") {
		file = flow.Extract(extractor.JSON(path))
	}
	first, err := file.Limit(5).Fetch(ctx)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(out, first); err != nil {
		return err
	}
	totals := []expr.Aggregate{expr.Count().As("rows")}
	rounded := []expr.Expr{expr.Col("rows")}
	for _, field := range first.Schema().Fields() {
		if field.Type.Kind.IsNumber() {
			name := "total " + field.Name
			totals, rounded = append(totals, expr.Col(field.Name).Sum().As(name)), append(rounded, expr.Col(name).Round(6).As(name))
		}
	}
	return show(ctx, out, file.Aggregate(totals...).WithAll(rounded...))
}

func show(ctx context.Context, out io.Writer, f flow.Flow) error {
	result, err := f.Fetch(ctx)
	if err == nil {
		_, err = fmt.Fprintln(out, result)
	}
	return err
}
