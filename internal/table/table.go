// Package table lays out text in columns for a terminal. It is the one place that does.
package table

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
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

// terminal measures text alike in every locale.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// String returns the head, a rule and the cells, in lines that end in a line feed.
func (t Table) String() string {
	if len(t) == 0 {
		return ""
	}
	rule := len(t[0].Head)
	lines := make([][]string, rule+1+len(t[0].Cells))
	for _, c := range t {
		width, pad := c.width(), terminal.FillRight
		if c.Numbers {
			pad = terminal.FillLeft
		}
		for i, text := range slices.Concat(c.Head, []string{strings.Repeat("-", width)}, c.Cells) {
			lines[i] = append(lines[i], pad(text, width))
		}
	}
	var out strings.Builder
	for i, line := range lines {
		between := separator
		if i == rule {
			between = "-+-"
		}
		out.WriteString(strings.TrimRight(strings.Join(line, between), " ") + "\n")
	}
	return out.String()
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
		width = max(width, terminal.StringWidth(text))
	}
	return width
}

// Shorten returns text that is no wider than width, with an ellipsis for what is left out.
func Shorten(text string, width int) string { return terminal.Truncate(text, width, ellipsis) }

// Cut shortens to width what need not stay whole, and reports whether there was any.
func (t Table) Cut(width int) (_ Table, cut bool) {
	shorten := func(texts []string) []string {
		short := make([]string, len(texts))
		for i, text := range texts {
			short[i] = Shorten(text, width)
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
