package rows

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/rowmill/rowmill/entry"
)

const (
	shownRows  = 20
	shownWidth = 40
)

// terminal measures text alike in every locale.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// String returns the start of [Rows.Table], with long values cut short and a note of what is left out.
func (r Rows) String() string {
	table, cut := r.Slice(0, min(r.Len(), shownRows)).table(r.Schema(), shownWidth)
	note := fmt.Sprintf("%d rows", r.Len())
	switch {
	case r.Len() == 1:
		note = "1 row"
	case r.Len() > shownRows:
		note = fmt.Sprintf("first %d of %s", shownRows, note)
	}
	if cut {
		note += "; … marks a value cut short"
	}
	return table + "(" + note + ")"
}

// Table returns every row, a line each, under the columns' names and types. A missing key is blank.
// Text is in Go's quotes where it could be mistaken for anything else, or holds a control character.
func (r Rows) Table() string {
	table, _ := r.table(r.Schema(), 0)
	return table
}

// table cuts values to maxWidth, unless that is 0.
func (r Rows) table(schema Schema, maxWidth int) (table string, cut bool) {
	if schema.Len() == 0 {
		return "", false
	}
	lines := make([][]string, r.Len()+3) // names, types and a rule come first
	for _, f := range schema.fields {
		cells := []string{quoteIf(f.Name, f.Name == "" || !printable(f.Name)), f.Type.String(), ""}
		cells[1] = quoteIf(cells[1], !printable(cells[1]))
		for row := range r.All() {
			cells = append(cells, "")
			if v, ok := row.Get(f.Name); ok {
				cells[len(cells)-1] = cell(v, f.Type.Kind == entry.KindAny)
			}
		}
		width := 0
		for i, text := range cells {
			if i > 0 && maxWidth > 0 && terminal.StringWidth(text) > maxWidth {
				cells[i], cut = terminal.Truncate(text, maxWidth, "…"), true
			}
			width = max(width, terminal.StringWidth(cells[i]))
		}
		cells[2] = strings.Repeat("-", width)
		pad := terminal.FillRight
		if f.Type.Kind.IsNumber() {
			pad = terminal.FillLeft
		}
		for i, text := range cells {
			lines[i] = append(lines[i], pad(text, width))
		}
	}
	var out strings.Builder
	for i, line := range lines {
		separator := " | "
		if i == 2 {
			separator = "-+-"
		}
		out.WriteString(strings.TrimRight(strings.Join(line, separator), " ") + "\n")
	}
	return out.String(), cut
}

func cell(v entry.Value, mixed bool) string {
	text := v.String()
	if v.Kind() != entry.KindString {
		return quoteIf(text, text == "" || strings.ContainsFunc(text, unprintable))
	}
	_, notNumber := strconv.ParseFloat(text, 64)
	return quoteIf(text, mixed || notNumber == nil || !printable(text) ||
		text == "" || text == "null" || text == "true" || text == "false" || text[0] == '{' || text[0] == '[')
}

// printable reports whether text can stand bare in a table.
func printable(text string) bool {
	return text == strings.TrimSpace(text) && !strings.HasPrefix(text, `"`) &&
		!strings.Contains(text, "|") && !strings.ContainsFunc(text, unprintable)
}

func unprintable(r rune) bool { return !strconv.IsGraphic(r) }

func quoteIf(text string, needed bool) string {
	if needed {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// String returns the row's entries on one line: {id: 1, city: "Oslo"}.
func (r Row) String() string {
	var parts []string
	for _, e := range r.Entries() {
		parts = append(parts, quoteIf(e.Name, !printable(e.Name))+": "+cell(e.Value, true))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
