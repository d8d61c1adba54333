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
	// attach adds the items to the copies. What it adds must be on the heap.
	attach func(copies rows.Rows, items []int32) rows.Rows

	at, items []int32
	size      int
	rowSize   int // of the last row in at
}

func (r *repeater) add(row int, item int32) error {
	if n := len(r.at); n == 0 || r.at[n-1] != int32(row) {
		r.rowSize = rowSize(r.rest, row)
	}
	r.at, r.items = append(r.at, int32(row)), append(r.items, item)
	if r.size += r.rowSize; r.size < maxBuiltBytes && len(r.at) < maxBuiltRows {
		return nil
	}
	return r.emit()
}

func (r *repeater) emit() error {
	if len(r.at) == 0 {
		return nil
	}
	chunk := r.attach(r.rest.In(nil).Take(r.at), r.items)
	r.at, r.items, r.size = r.at[:0], r.items[:0], 0
	return r.out.Emit(chunk)
}

// rowSize is about the bytes that a copy of row i takes.
func rowSize(chunk rows.Rows, i int) (size int) {
	for k := range chunk.Schema().Len() {
		size += spanSize(chunk.Column(k), i, i+1)
	}
	return size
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
