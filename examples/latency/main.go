// Latency finds in a service's log why it became slow, one look at a time. The data is made up.
//
//	go run ./examples/latency [folder]   # prints each look, and writes the charts to the folder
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
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

//go:embed requests.ndjson
var events string

func main() {
	flag.Parse()
	if err := run(context.Background(), os.Stdout, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, folder string) error {
	raw, err := flow.Extract(extractor.JSONFrom(strings.NewReader(events))).Cache(ctx)
	if err != nil {
		return err
	}
	defer raw.Close() //nolint:errcheck // the rows are in memory

	fmt.Fprintln(out, "# Which keys does the log have?")
	columns, err := raw.Columns(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, columns)

	fmt.Fprintln(out, "\n# Why is took sometimes text? A new build writes its unit.")
	if err := raw.Filter(expr.Col("took").Kind().Eq("string")).Select("time", "took", "build").ShowTo(ctx, out, 2); err != nil {
		return err
	}

	requests := raw.Filter(expr.Col("event").Eq("request")).Unpack("http", "").WithAll(
		expr.Col("time").Cast(entry.TimestampType(entry.Seconds, "UTC")).As("time"),
		expr.Col("took").Cast(entry.StringType).TrimSuffix("ms").Cast(entry.Int64Type).As("ms"),
		expr.Coalesce(expr.Col("build"), "v1").As("build"),
	)

	fmt.Fprintln(out, "\n# How long do requests take? Most are quick, and there is a long tail.")
	description, err := requests.Select("ms").Describe(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, description)

	fmt.Fprintln(out, "\n# Who is in the tail?")
	medians := requests.GroupBy("route").Pivot("build", expr.Col("ms").Median(), "v1", "v2").SortBy(expr.Col("v2").Desc())
	if err := medians.ShowTo(ctx, out, 10); err != nil {
		return err
	}

	fmt.Fprintln(out, "\n# Searches under v2, and the more so the more items they return.")
	at := func(name string) string { return filepath.Join(folder, name) }
	_, err = requests.
		Load(chart.Histogram(at("latency.svg"), "ms").By("build").Title("The tail is new")).
		Load(chart.Line(at("timeline.svg"), "time", "ms").By("route").Title("Search slowed down at half past ten")).
		Filter(expr.Col("route").Eq("/search")).
		Load(chart.Scatter(at("search.png"), "items", "ms").By("build").Title("In v2, each item costs time")).
		SortBy(expr.Col("ms").Desc()).Limit(10).Select("time", "items", "ms").
		Load(loader.HTML(at("slowest.html")).Title("The ten slowest searches")).
		Run(ctx)
	if err == nil {
		fmt.Fprintln(out, "See latency.svg, timeline.svg, search.png and slowest.html.")
	}
	return err
}
