package chart_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/chart"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

const readings = `day,city,rain,sun
2026-03-01,Oslo,4.5,2
2026-03-01,Lima,0,9
2026-03-02,Oslo,1.5,5
2026-03-02,Lima,0.5,8
`

// draw loads the readings into the chart that build makes for a temporary path.
func draw(name string, build func(path string) chart.Loader) {
	folder, err := os.MkdirTemp("", "chart")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // only an example's files
	report, err := flow.Extract(extractor.CSVFrom(strings.NewReader(readings))).
		Load(build(filepath.Join(folder, name))).Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Counts.Written, "rows in", name)
}

func ExampleBar() {
	draw("rain.svg", func(path string) chart.Loader { return chart.Bar(path, "city", "rain").By("day").Stacked() })
	// Output: 4 rows in rain.svg
}

func ExampleLine() {
	draw("rain.png", func(path string) chart.Loader {
		return chart.Line(path, "day", "rain").By("city").Title("Rain in March").Labels("", "mm")
	})
	// Output: 4 rows in rain.png
}

func ExampleScatter() {
	draw("sun.svg", func(path string) chart.Loader { return chart.Scatter(path, "rain", "sun").Size(500, 500) })
	// Output: 4 rows in sun.svg
}

func ExampleHistogram() {
	draw("sun.svg", func(path string) chart.Loader { return chart.Histogram(path, "sun").Bins(5) })
	// Output: 4 rows in sun.svg
}
