package increment

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A column is what must stay the same of a source's column for its rows to be surely known again.
type column struct {
	Name string `json:"name"`
	Text bool   `json:"text,omitempty"`
}

// columnsOf returns nil for documents, each of which has its own.
func columnsOf(schema rows.Schema) (columns []column) {
	for _, f := range schema.Fields() {
		if !schema.IsOpen() {
			columns = append(columns, column{f.Name, f.Type.Kind == entry.KindString})
		}
	}
	return columns
}

// compared returns the columns by which rows are matched with the last run's marks, or nil for all.
// One that the source has gained since does not make its old rows new.
func (w *window) compared() (names []string) {
	if key := w.key(); key != nil || w.head.Schema.IsOpen() {
		return key
	}
	for _, c := range w.last.Columns {
		names = append(names, c.Name)
	}
	return names
}

// A tally is how the rows of one pass have matched the last run's marks, where all columns identify a row.
type tally struct {
	// met counts the rows that each run of equal marks has stood for so far, by the index of its first.
	met map[int]int
	// unknown has the cursors at which there were marks, and a row that matched none.
	unknown map[ordinal]bool
}

func newTally() tally { return tally{map[int]int{}, map[ordinal]bool{}} }

// checkDrift fails if the source's columns have changed and rows seem to have changed with them.
// They may be the same rows, which would be delivered twice.
func (w *window) checkDrift() error {
	now := columnsOf(w.head.Schema)
	k := slices.IndexFunc(w.last.Columns, func(c column) bool { return !slices.Contains(now, c) })
	if k < 0 || now == nil || w.key() != nil {
		return nil
	}
	first := 0
	for i, m := range w.last.Marks {
		if m != w.last.Marks[first] {
			first = i
		}
		if w.unknown[m.at] && i-first >= w.met[first] {
			return fmt.Errorf("column %q is gone or has changed to or from text, so the rows that were delivered cannot be told from new ones: "+
				"restore the column or declare its type, or ResetTo a value above %s", w.last.Columns[k].Name, w.last.High.value(w.last.Unit))
		}
	}
	return nil
}
