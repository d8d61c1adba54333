package transformer

import (
	"github.com/rowmill/rowmill/entry"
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

func (r *repeater) add(row int, item int32) error {
	if r.rowSizes == nil {
		a, likely := r.rest.Arena(), min(4*r.rest.Len(), maxBuiltRows)
		r.at, r.items = rows.Alloc[int32](a, likely)[:0], rows.Alloc[int32](a, likely)[:0]
		r.rowSizes = rowSizes(r.rest)
	}
	r.at, r.items = append(r.at, int32(row)), append(r.items, item)
	if r.size += r.rowSizes[row]; r.size < maxBuiltBytes && len(r.at) < maxBuiltRows {
		return nil
	}
	return r.emit(nil)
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

// rowSizes returns about the bytes that a copy of each row takes.
func rowSizes(chunk rows.Rows) []int {
	sizes := rows.Zeroed[int](chunk.Arena(), chunk.Len())
	fixed := 0
	for k := range chunk.Schema().Len() {
		c := chunk.Column(k)
		if c.Offsets == nil && c.Children == nil {
			fixed += spanSize(c, 0, 1)
			continue
		}
		for i := range sizes {
			sizes[i] += spanSize(c, i, i+1)
		}
	}
	for i := range sizes {
		sizes[i] += fixed
	}
	return sizes
}

func spanSize(c *rows.Column, from, to int) int {
	kind := c.Type.Kind
	size := (to - from) * max(kind.Width(), 4)
	switch {
	case kind == entry.KindAny:
		for i := from; i < to; i++ {
			size += spanSize(&c.Children[c.Tags[i]], int(c.Offsets[i]), int(c.Offsets[i])+1)
		}
		return size
	case kind.IsBinary():
		return size + int(c.Offsets[to]-c.Offsets[from])
	case c.Offsets != nil:
		from, to = int(c.Offsets[from]), int(c.Offsets[to])
	}
	for k := range c.Children {
		size += spanSize(&c.Children[k], from, to)
	}
	return size
}
