// Package table lays out rows in columns, and fits them to a terminal.
package table

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/human"
)

// A Table is columns that have equally many lines.
type Table []Column

// A Column holds text that is safe to print, such as that of [Name] and [Cell].
type Column struct {
	Head, Cells []string
	Numbers     bool // the text stands at the right
	Whole       bool // a cell would mislead if it were cut short
}

const (
	ellipsis  = "…"
	separator = " | "
	// LongCell is where cells are cut if there is no width to fit.
	LongCell = 40
	// ShortCell is how far cells are cut before columns are left out.
	ShortCell = 20
)

// String returns the head, a rule and the cells, in lines that end in a line feed.
func (t Table) String() string {
	if len(t) == 0 {
		return ""
	}
	head := len(t[0].Head)
	lines, rule := make([][]string, head+len(t[0].Cells)), make([]string, len(t))
	for k, c := range t {
		for i, text := range slices.Concat(c.Head, c.Cells) {
			lines[i] = append(lines[i], text)
		}
		rule[k] = strings.Repeat("-", c.width())
	}
	aligned := human.Align(lines, separator, func(k int) bool { return t[k].Numbers })
	return strings.Join(slices.Insert(aligned, head, strings.Join(rule, "-+-")+"\n"), "")
}

// Width is that of the longest line, at most.
func (t Table) Width() int {
	width := -len(separator)
	for _, c := range t {
		width += len(separator) + c.width()
	}
	return width
}

func (c Column) width() (width int) {
	for _, text := range slices.Concat(c.Head, c.Cells) {
		width = max(width, human.Terminal.StringWidth(text))
	}
	return width
}

// Cut shortens to width what need not stay whole, and reports whether there was any.
func (t Table) Cut(width int) (_ Table, cut bool) {
	shorten := func(texts []string) []string {
		short := make([]string, len(texts))
		for i, text := range texts {
			short[i] = human.Shorten(text, width)
			cut = cut || short[i] != text
		}
		return short
	}
	t = slices.Clone(t)
	for k, c := range t {
		if t[k].Head = shorten(c.Head); !c.Whole {
			t[k].Cells = shorten(c.Cells)
		}
	}
	return t, cut
}

// AlignPoints pads numbers so that their decimal points stand below each other.
func (t Table) AlignPoints() Table {
	fraction := func(text string) int {
		if i := strings.IndexAny(text, ".e"); i >= 0 {
			return len(text) - i
		}
		return 0
	}
	t = slices.Clone(t)
	for k, c := range t {
		if !c.Numbers {
			continue
		}
		longest := 0
		for _, text := range c.Cells {
			longest = max(longest, fraction(text))
		}
		t[k].Cells = make([]string, len(c.Cells))
		for i, text := range c.Cells {
			if t[k].Cells[i] = text; strings.ContainsAny(text, "0123456789") {
				t[k].Cells[i] += strings.Repeat(" ", longest-fraction(text))
			}
		}
	}
	return t
}
