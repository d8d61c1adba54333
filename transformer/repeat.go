package transformer

import (
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

const maxBuiltBytes = 1 << 20

// A repeater emits copies of a chunk's rows, each with one item added, in chunks of bounded size.
type repeater struct {
	rest rows.Rows // what is repeated
	out  Output
	// attach adds the items to the copies. What it adds must be in their arena.
	attach func(copies rows.Rows, items []int32) rows.Rows

	at, items []int32
	size      int
	rowSizes  []int
}

// add repeats a row for the items from one up to another.
func (r *repeater) add(row int, from, to int32) error {
	if r.rowSizes == nil {
		a, likely := r.rest.Arena(), min(4*r.rest.Len(), maxBuiltRows)
		r.at, r.items = rows.Alloc[int32](a, likely)[:0], rows.Alloc[int32](a, likely)[:0]
		r.rowSizes = kernel.RowSizes(r.rest.Arena(), r.rest)
	}
	for item, size := from, r.rowSizes[row]; item < to; item++ {
		r.at, r.items = append(r.at, int32(row)), append(r.items, item)
		if r.size += size; r.size >= maxBuiltBytes || len(r.at) >= maxBuiltRows {
			if err := r.emit(nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish emits what is left. There is one such chunk for each that comes in, so it can share its arena.
func (r *repeater) finish() error { return r.emit(r.rest.Arena()) }

func (r *repeater) emit(a *rows.Arena) error {
	if len(r.at) == 0 {
		return nil
	}
	chunk := r.attach(r.rest.In(a).Take(r.at), r.items)
	r.at, r.items, r.size = r.at[:0], r.items[:0], 0
	return r.out.Emit(chunk)
}
