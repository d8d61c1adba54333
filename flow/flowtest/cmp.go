package flowtest

import (
	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Options lets go-cmp compare and show a [rows.Rows], [rows.Row], [entry.Entry] or [entry.Value],
// alone or inside other values, by the rules of [Diff].
func Options(options ...Option) cmp.Options {
	type named struct {
		Name  string
		Value cell
	}
	return cmp.Options{
		cmp.FilterValues(func(a, b rows.Rows) bool { return Diff(a, b, options...) == "" }, cmp.Ignore()),
		cmp.Transformer("Rows", recordsOf),
		cmp.Transformer("Row", recordOf),
		cmp.Transformer("Entry", func(e entry.Entry) named { return named{e.Name, cell{e.Value}} }),
		cmp.Transformer("Value", func(v entry.Value) cell { return cell{v} }),
		cmp.Comparer(settingsOf(options).sameCell),
	}
}
