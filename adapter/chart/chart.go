// Package chart draws rows as bar, line, scatter and histogram charts, in SVG or PNG.
//
// A chart is a loader. Its file appears whole or not at all, and a job goes on from its checkpoint.
// The rows are staged and then reduced to what the picture can show, so memory does not grow with
// their number. A note below the chart tells of every row that is not drawn, such as one with a null.
package chart

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Loader draws its rows as a chart. The path's extension, .svg or .png, chooses the format.
type Loader struct {
	files  loader.Files
	kind   string
	x      string
	values []string
	by     string

	title, xLabel, yLabel string
	width, height, bins   int
	stacked               bool
}

const (
	barKind       = "Bar"
	lineKind      = "Line"
	scatterKind   = "Scatter"
	histogramKind = "Histogram"
)

func newChart(kind, path, x string, values []string) Loader {
	c := Loader{files: loader.FilesAt(path), kind: kind, x: x, values: values, xLabel: x, width: 800, height: 480, bins: 30}
	if len(values) == 1 {
		c.yLabel = values[0]
	}
	return c
}

// Bar draws a bar for each category, in order of first appearance, and sums rows that share one.
// Each value column is a series. The bars lie flat if their labels need the room, and of more than
// 50 categories the largest are drawn.
func Bar(path, category, value string, more ...string) Loader {
	return newChart(barKind, path, category, append([]string{value}, more...))
}

// Line joins the points of each y column in the order of x, which holds numbers, dates or timestamps.
// A y that is null, NaN or infinite leaves a gap.
func Line(path, x, y string, more ...string) Loader {
	return newChart(lineKind, path, x, append([]string{y}, more...))
}

// Scatter draws a point for each row and y column. Past 10,000 points, those that lie together are
// drawn as one, which is the darker the more they are.
func Scatter(path, x, y string, more ...string) Loader {
	return newChart(scatterKind, path, x, append([]string{y}, more...))
}

// Histogram counts numbers, dates or timestamps in bins with round edges. A bin includes its lower edge.
func Histogram(path, column string) Loader {
	return newChart(histogramKind, path, column, nil).Labels(column, "rows")
}

// By draws a series for each value of a column, of which there may be eight.
func (c Loader) By(column string) Loader {
	c.by = column
	return c
}

// Title sets the text above the chart.
func (c Loader) Title(text string) Loader {
	c.title = text
	return c
}

// Labels names the axes of x or the categories, and of the values. The default is the columns' names.
func (c Loader) Labels(x, y string) Loader {
	c.xLabel, c.yLabel = x, y
	return c
}

// Size sets the size in CSS pixels, by default 800 by 480. A PNG has two dots for each.
// A chart of flat bars grows taller if they need it.
func (c Loader) Size(width, height int) Loader {
	c.width, c.height = width, height
	return c
}

// Bins sets the most bins that a histogram has, give or take one at each end. The default is 30.
func (c Loader) Bins(n int) Loader {
	c.bins = n
	return c
}

// Stacked puts a bar chart's series on top of each other, as a histogram's always are.
func (c Loader) Stacked() Loader {
	c.stacked = true
	return c
}

// Store sets where the path is. The default is [storage.Local].
func (c Loader) Store(s storage.Store) Loader {
	c.files.Store = s
	return c
}

// Traits implements [loader.Loader].
func (c Loader) Traits() loader.Traits { return c.files.Traits() }

func (c Loader) String() string { return fmt.Sprintf("chart.%s(%s, %q)", c.kind, c.files, c.columns()) }

func (c Loader) columns() []string {
	names := append([]string{c.x}, c.values...)
	if c.by != "" {
		names = append(names, c.by)
	}
	return names
}

func (c Loader) extension() string { return strings.ToLower(path.Ext(c.files.Path)) }

// Prepare implements [loader.Loader].
func (c Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	if err := errors.Join(c.checkOptions(), c.checkColumns(setup.Schema)); err != nil {
		return nil, err
	}
	return c.files.Prepare(ctx, setup, loader.FileFormat{
		Extension: c.extension(),
		Start: func(staging *storage.Staging, setup loader.Setup) loader.FileTarget {
			return target{c, staging, setup.Schema}
		},
	})
}

func (c Loader) checkOptions() error {
	const smallest, largest, mostBins = 200, 4000, 1000
	switch {
	case c.extension() != ".svg" && c.extension() != ".png" || strings.HasSuffix(c.files.Path, "/"):
		return errors.New("the path must end in .svg or .png")
	case min(c.width, c.height) < smallest || max(c.width, c.height) > largest:
		return fmt.Errorf("the size is %d by %d, and each must be from %d to %d", c.width, c.height, smallest, largest)
	case c.bins < 1 || c.bins > mostBins:
		return fmt.Errorf("there are %d bins, and must be from 1 to %d", c.bins, mostBins)
	case c.stacked && c.kind != barKind && c.kind != histogramKind:
		return errors.New("only bars can be stacked")
	case c.by != "" && len(c.values) > 1:
		return errors.New("series come from By or from several value columns, not from both")
	case len(c.values) > len(palette):
		return errManySeries
	case len(slices.Compact(slices.Sorted(slices.Values(c.values)))) < len(c.values):
		return errors.New("a value column is named twice")
	}
	return nil
}

func (c Loader) checkColumns(schema rows.Schema) error {
	for i, name := range c.columns() {
		t, err := schema.Type(name)
		if err != nil {
			return err
		}
		if isX := i == 0; t.Kind != entry.KindAny && (isX && c.kind != barKind || !isX && i <= len(c.values)) {
			if err := checkKind(t.Kind, isX); err != nil {
				return &rows.ValueError{Column: name, Err: err}
			}
		}
	}
	return nil
}

func isTime(kind entry.Kind) bool { return kind == entry.KindDate || kind.IsTimestamp() }

func checkKind(kind entry.Kind, isX bool) error {
	switch {
	case kind == entry.KindNull || kind.IsNumber() || isX && isTime(kind):
		return nil
	case isX:
		return fmt.Errorf("the axis needs numbers, dates or timestamps, not %s; use Cast", kind)
	}
	return fmt.Errorf("the axis needs numbers, not %s; use Cast", kind)
}
