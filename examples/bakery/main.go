// Bakery goes from a till's messy export to charts, one look at a time. The data is made up.
//
//	go run ./examples/bakery [folder]   # prints each look, and writes the charts to the folder
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/chart"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

//go:embed sales.csv
var export string

func main() {
	flag.Parse()
	if err := run(context.Background(), os.Stdout, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, folder string) error {
	raw, err := flow.Extract(extractor.CSVFrom(strings.NewReader(export)).Skip(1).DayFirst().DecimalComma()).
		RenameStyle(expr.SnakeCase).Cache(ctx)
	if err != nil {
		return err
	}
	defer raw.Close() //nolint:errcheck // the rows are in memory

	fmt.Fprintln(out, "# What does the till export?")
	if err := raw.ShowTo(ctx, out, 4); err != nil {
		return err
	}

	fmt.Fprintln(out, "\n# Can we trust it?")
	description, err := raw.Describe(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, description.Fit(110))
	fmt.Fprintf(out, "Three shops are spelled in %s ways, and one sale is of %s units.\n",
		description.Column("shop_name").Distinct, description.Column("units").Max)

	fmt.Fprintln(out, "\n# Which sales are doubtful?")
	units := expr.Col("units")
	plausible := units.Lt(1000).IsTrue()
	if err := raw.Filter(plausible.Not()).ShowTo(ctx, out, 10); err != nil {
		return err
	}

	fmt.Fprintln(out, "\n# Without those, and without lines that were exported twice: what does a shop take in a day?")
	revenue := expr.Col("revenue")
	daily := raw.Filter(plausible).
		With("shop", expr.Col("shop_name").Trim().Title()).
		Distinct("sold_on", "shop", "product").
		GroupBy("sold_on", "shop").Aggregate(units.Mul(expr.Col("unit_price")).Sum().As("revenue"))
	_, err = daily.
		Load(chart.Line(filepath.Join(folder, "daily.svg"), "sold_on", "revenue").By("shop").Title("Daily revenue").Labels("", "€")).
		With("days", expr.When(expr.Col("sold_on").Weekday().Le(5), "weekdays").Else("weekend")).
		GroupBy("shop", "days").Aggregate(revenue.Mean().As("revenue")).
		With("revenue", revenue.Round(2)).
		SortBy(expr.Col("shop").Asc(), expr.Col("days").Asc()).
		Load(chart.Bar(filepath.Join(folder, "weekend.png"), "shop", "revenue").By("days").
			Title("At the weekend, customers move from the station to the harbour").Labels("", "€ a day")).
		Load(loader.MarkdownTo(out)).
		Run(ctx)
	if err == nil {
		fmt.Fprintln(out, "\nThe charts are daily.svg and weekend.png.")
	}
	return err
}
