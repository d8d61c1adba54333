package rows

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/human"
	"github.com/rowmill/rowmill/internal/table"
)

const shownRows = 20

// String returns the first rows under the columns' names and types, with long values cut short and a note of what
// is left out. A missing key is blank. Text is in Go's quotes where it could be mistaken for anything else, or holds
// a control character.
func (r Rows) String() string {
	get := func(i int, name string) (entry.Value, bool) { return r.Row(i).Get(name) }
	shown, cut := table.Of(r.Schema().fields, min(r.Len(), shownRows), get).Cut(table.LongCell)
	note := human.Things(int64(r.Len()), "row")
	if r.Len() > shownRows {
		note = fmt.Sprintf("first %d of %s", shownRows, note)
	}
	if cut {
		note += "; … marks a value cut short"
	}
	return shown.String() + "(" + note + ")"
}

// String returns the row's entries on one line: {id: 1, city: "Oslo"}.
func (r Row) String() string {
	var parts []string
	for _, e := range r.Entries() {
		parts = append(parts, table.Name(e.Name)+": "+table.Cell(e.Value, true))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
