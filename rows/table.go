package rows

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/table"
)

const shownRows = 20

// String returns the start of [Rows.Table], with long values cut short and a note of what is left out.
func (r Rows) String() string {
	shown, cut := r.table(min(r.Len(), shownRows)).Cut(table.LongCell)
	note := table.Count(int64(r.Len()), "row")
	if r.Len() > shownRows {
		note = fmt.Sprintf("first %d of %s", shownRows, note)
	}
	if cut {
		note += "; … marks a value cut short"
	}
	return shown.String() + "(" + note + ")"
}

// Table returns every row, a line each, under the columns' names and types. A missing key is blank.
// Text is in Go's quotes where it could be mistaken for anything else, or holds a control character.
func (r Rows) Table() string { return r.table(r.Len()).String() }

func (r Rows) table(n int) table.Table {
	return table.Of(r.Schema().fields, n, func(i int, name string) (entry.Value, bool) { return r.Row(i).Get(name) })
}

// String returns the row's entries on one line: {id: 1, city: "Oslo"}.
func (r Row) String() string {
	var parts []string
	for _, e := range r.Entries() {
		parts = append(parts, table.Name(e.Name)+": "+table.Cell(e.Value, true))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
