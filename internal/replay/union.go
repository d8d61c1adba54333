package replay

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
)

// Union gives the rows of each input in turn, with their columns united by name.
type Union struct{}

func (Union) String() string { return "Union()" }

// Bind implements [barrier.Operation].
func (u Union) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	s := state{name: u.String(), conform: asIs, cut: func(r *spill.Reader) barrier.Batches { return r.NextBatch }}
	if slices.ContainsFunc(inputs, rows.Schema.IsOpen) {
		return s.bound(rows.OpenSchema(), len(inputs)), nil
	}
	var united variants.Columns
	for i, in := range inputs {
		for _, f := range in.Fields() {
			if before, ok := united.Add(f); !ok {
				return barrier.Bound{}, fmt.Errorf("column %q is of type %s in flow %d and %s before it; cast one of them", f.Name, f.Type, i+1, before)
			}
		}
	}
	s.conform = widen
	return s.bound(united.Schema(), len(inputs)), nil
}

func asIs(chunk rows.Rows, _ rows.Schema, _ rows.Fail) rows.Rows { return chunk }

// widen gives a chunk all the columns of a schema, in its order and types.
func widen(chunk rows.Rows, to rows.Schema, fail rows.Fail) rows.Rows {
	failed := rows.NewFailures(chunk, fail)
	return failed.Without(cast.Chunk(chunk, to, failed.Fail))
}
