package parse

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// startsSparse reports whether so many of the first fields are empty that it pays to pick out the others.
func (f *Fields) startsSparse() bool {
	const glance = 32
	if f.Len < glance {
		return false
	}
	filled := 0
	for i := range glance {
		filled += min(len(f.At(i)), 1)
	}
	return filled <= glance/2
}

// readSome is like [Fields.readPlain] for the given rows alone.
func (f *Fields) readSome(a *rows.Arena, at []int32, c *rows.Column, left rows.Bitmap) {
	some := *f
	some.Bounds, some.Len, some.Stride = rows.Alloc[int32](a, 2*len(at)), len(at), 2
	for k, row := range at {
		*(*[2]int32)(some.Bounds[2*k:]) = [2]int32(f.Bounds[int(row)*f.Stride:])
	}
	values, unread := some.room(a, c.Type)
	some.readPlain(&values, unread)
	for k := range setBits(unread, len(at)) {
		left.Set(int(at[k]))
	}
	width := c.Type.Kind.Width()
	for k, row := range at {
		if c.Type.Kind == entry.KindBool {
			c.Data[row>>3] |= values.Data[k>>3] >> (k & 7) & 1 << (row & 7)
		} else {
			copy(c.Data[int(row)*width:], values.Data[k*width:][:width])
		}
	}
}
