package summary

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/human"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/table"
)

// String returns a table with a line for each column.
func (c Columns) String() string { return c.Fit(0) }

// WriteTo prints the table, fitted to w if that is a terminal.
func (c Columns) WriteTo(w io.Writer) (int64, error) { return table.Write(w, c.Fit) }

// Fit returns the table within a width. With 0 it is [Columns.String].
func (c Columns) Fit(width int) string {
	shown, extent := []measure{name, typeName}, human.Things(int64(len(c.Columns)), "column")
	if c.Counted {
		shown, extent = append(shown, values, nulls, missing, kinds), extent+", in "+human.Things(c.Rows, "row")
	}
	t := tabulate(c.Columns, shown)
	if width > 0 {
		t, _ = t.Fit(width)
	}
	return t.String() + table.Wrap("("+extent+")", width)
}

// String returns a table each for the columns of numbers, of times and of other values.
// A tilde marks what is approximate.
func (d Description) String() string { return d.Fit(0) }

// WriteTo prints the tables, fitted to w if that is a terminal.
func (d Description) WriteTo(w io.Writer) (int64, error) { return table.Write(w, d.Fit) }

// Fit returns the tables within a width, for which it leaves out the lesser measures. With 0 it is [Description.String].
func (d Description) Fit(width int) string {
	var numbers, times, others []Column
	approximate := false
	for _, c := range d.Columns {
		switch {
		case c.Spread == nil:
		case c.Min.IsNull() || c.Min.Kind().IsNumber():
			numbers = append(numbers, c)
		default:
			times = append(times, c)
		}
		if c.Spread == nil || len(c.Common) > 0 {
			others = append(others, c)
		}
		approximate = approximate || c.Distinct.Approximate || c.Spread != nil && c.Spread.Approximate
	}
	first := []measure{name, typeName, nulls, missing, distinct}
	parts := []string{
		fitted(numbers, width, slices.Concat(first, []measure{notFinite, mean, stdDev, least, lower, median, upper, greatest, histogram})),
		fitted(times, width, slices.Concat(first, []measure{least, median, greatest, histogram})),
		fitted(others, width, slices.Concat(first, []measure{leastText, greatestText, common})),
	}
	note := human.Things(d.Rows, "row") + ", " + human.Things(int64(len(d.Columns)), "column")
	if approximate {
		note += "; ~ marks an estimate"
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n") + table.Wrap("("+note+")", width)
}

// A measure is a column of a printed table.
type measure struct {
	head    string
	of      func(Column) string
	numbers bool
	prose   bool // it may be cut short
	rare    bool // it is left out if no column has any
	spare   int  // where room is short, the highest goes first
}

var (
	name      = measure{head: "column", prose: true, of: func(c Column) string { return table.Name(c.Name) }}
	typeName  = measure{head: "type", prose: true, spare: 3, of: func(c Column) string { return table.Name(c.Type.String()) }}
	values    = measure{head: "values", numbers: true, of: func(c Column) string { return humanize.Comma(c.Count) }}
	nulls     = measure{head: "nulls", numbers: true, of: func(c Column) string { return humanize.Comma(c.Nulls) }}
	missing   = measure{head: "missing", numbers: true, rare: true, of: func(c Column) string { return humanize.Comma(c.Missing) }}
	distinct  = measure{head: "distinct", numbers: true, spare: 2, of: func(c Column) string { return c.Distinct.String() }}
	kinds     = measure{head: "kinds", prose: true, rare: true, of: listKinds}
	notFinite = measure{head: "NaN/Inf", numbers: true, rare: true, of: func(c Column) string { return humanize.Comma(c.Spread.NotFinite) }}
	mean      = measure{head: "mean", numbers: true, spare: 4, of: func(c Column) string { return brief(c.Spread.Mean) }}
	stdDev    = measure{head: "std dev", numbers: true, spare: 6, of: func(c Column) string { return brief(c.Spread.StdDev) }}
	least     = measure{head: "min", numbers: true, of: func(c Column) string { return exact(c.Min) }}
	lower     = measure{head: "25%", numbers: true, spare: 7, of: func(c Column) string { return c.Spread.mark(brief(c.Spread.P25)) }}
	median    = measure{head: "median", numbers: true, spare: 5, of: func(c Column) string { return c.Spread.mark(brief(c.Spread.Median)) }}
	upper     = measure{head: "75%", numbers: true, spare: 7, of: func(c Column) string { return c.Spread.mark(brief(c.Spread.P75)) }}
	greatest  = measure{head: "max", numbers: true, of: func(c Column) string { return exact(c.Max) }}
	histogram = measure{head: "histogram", spare: 1, of: func(c Column) string { return c.Spread.mark(bars(c.Spread.Histogram)) }}

	leastText    = measure{head: "min", prose: true, rare: true, spare: 4, of: func(c Column) string { return ifText(c.Min) }}
	greatestText = measure{head: "max", prose: true, rare: true, spare: 4, of: func(c Column) string { return ifText(c.Max) }}
	common       = measure{head: "most common", prose: true, rare: true, of: listCommon}
)

func tabulate(columns []Column, measures []measure) (t table.Table) {
	for _, m := range measures {
		cells := make([]string, len(columns))
		for i, c := range columns {
			cells[i] = m.of(c)
		}
		if !m.rare || slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && cell != "0" }) {
			t = append(t, table.Column{Head: []string{m.head}, Cells: cells, Numbers: m.numbers, Whole: !m.prose})
		}
	}
	return t
}

func fitted(columns []Column, width int, measures []measure) string {
	if len(columns) == 0 {
		return ""
	}
	for {
		t := tabulate(columns, measures)
		if width <= 0 {
			return t.String()
		}
		spare := slices.MaxFunc(measures, func(a, b measure) int { return a.spare - b.spare }).spare
		if short, _ := t.Cut(table.LongCell); short.Width() <= width || spare == 0 {
			t, _ = t.Fit(width)
			return t.String()
		}
		measures = slices.DeleteFunc(measures, func(m measure) bool { return m.spare == spare })
	}
}

// String returns the count. One that is approximate has a tilde, and is rounded to three digits.
func (e Estimate) String() string {
	if e.Approximate {
		unit := int64(math.Pow10(max(len(strconv.FormatInt(e.Count, 10))-3, 0)))
		return "~" + humanize.Comma((e.Count+unit/2)/unit*unit)
	}
	return humanize.Comma(e.Count)
}

func (s *Spread) mark(text string) string {
	if s.Approximate {
		return "~" + text
	}
	return text
}

func listKinds(c Column) string {
	if len(c.Kinds) < 2 {
		return ""
	}
	parts := make([]string, len(c.Kinds))
	for i, k := range c.Kinds {
		parts[i] = fmt.Sprintf("%s (%s)", k.Kind, humanize.Comma(k.Count))
	}
	return strings.Join(parts, ", ")
}

func listCommon(c Column) string {
	const shown = 3
	var parts []string
	for _, v := range c.Common[:min(len(c.Common), shown)] {
		if v.Count > 1 || len(c.Common) <= shown {
			parts = append(parts, fmt.Sprintf("%s (%s)", short(v.Value), v.Estimate))
		}
	}
	return strings.Join(parts, ", ")
}

func ifText(v entry.Value) string {
	if v.Kind() != entry.KindString {
		return ""
	}
	return short(v)
}

func short(v entry.Value) string { return human.Shorten(table.Cell(v, false), table.ShortCell) }

func exact(v entry.Value) string {
	if v.IsNull() {
		return ""
	}
	return v.String()
}

// brief rounds a float to four digits, but keeps those before its point, and a timestamp to the second.
func brief(v entry.Value) string {
	const digits = 4
	switch v.Kind() {
	case entry.KindTimestamp:
		return v.Time().Format(time.RFC3339)
	case entry.KindDateTime:
		return v.Time().Format("2006-01-02T15:04:05")
	case entry.KindFloat64:
		if size := math.Abs(v.Float()); size >= 1000 && size < 1e15 {
			return strconv.FormatFloat(v.Float(), 'f', 0, 64)
		}
		return strconv.FormatFloat(v.Float(), 'g', digits, 64)
	}
	return exact(v)
}

// bars draws a histogram in one line, in which only an empty bin is blank.
func bars(counts []int64) string {
	heights := []rune(" ▁▂▃▄▅▆▇█")
	line := make([]rune, len(counts))
	for i, n := range counts {
		height := int(math.Round(float64(n) / float64(slices.Max(counts)) * float64(len(heights)-1)))
		line[i] = heights[max(height, int(min(n, 1)))]
	}
	return string(line)
}
