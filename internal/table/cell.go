package table

import (
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
)

// Of returns n rows under the names and types of fields. A missing key is blank.
func Of(fields []entry.Field, n int, get func(row int, name string) (entry.Value, bool)) Table {
	t := make(Table, len(fields))
	for k, f := range fields {
		kind := f.Type.Kind
		t[k] = Column{
			Head: []string{Name(f.Name), Name(f.Type.String())}, Cells: make([]string, n),
			Numbers: kind.IsNumber(), Whole: kind.Width() > 0 && kind != entry.KindUUID,
		}
		for row := range n {
			if v, ok := get(row, f.Name); ok {
				t[k].Cells[row] = Cell(v, kind == entry.KindAny)
			}
		}
	}
	return t
}

// Name returns a name as it is, or in Go's quotes where it cannot stand bare.
func Name(name string) string { return quoteIf(name, name == "" || !printable(name)) }

// Cell returns a value's text. A string is in Go's quotes where it could be mistaken for anything
// else or holds a control character, and always if it is mixed with values of other types.
func Cell(v entry.Value, mixed bool) string {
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
