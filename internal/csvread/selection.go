package csvread

import (
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// A selection is the rows of a grid whose text is needed.
type selection struct {
	rows   []int32 // or nil for all, if too few are left out to be worth it
	before []int32 // for each row, and for the end, how many selected rows come before it
	bounds []int32
}

func newSelection(scratch *rows.Arena, needed rows.Bitmap, n int) selection {
	if needed.Count(n) > n/2 {
		return selection{}
	}
	s := selection{rows: needed.Indexes(scratch, n), before: rows.Alloc[int32](scratch, n+1)}
	s.bounds = rows.Alloc[int32](scratch, 2*len(s.rows))
	count := int32(0)
	for i := range n {
		s.before[i], count = count, count+int32(needed[i>>3]>>(i&7)&1)
	}
	s.before[n] = count
	return s
}

// textColumn is like [Dialect.textColumn], and leaves the rows that are not selected empty.
func (s selection) textColumn(a *rows.Arena, d Dialect, all *parse.Fields) rows.Column {
	if s.rows == nil {
		return d.textColumn(a, all)
	}
	for i, row := range s.rows {
		at := int(row) * all.Stride
		s.bounds[2*i], s.bounds[2*i+1] = all.Bounds[at], all.Bounds[at+1]
	}
	some := d.textColumn(a, &parse.Fields{Data: all.Data, Bounds: s.bounds, Len: len(s.rows), Stride: 2, Gap: all.Gap})
	c := rows.Column{Type: some.Type, Len: all.Len, Data: some.Data, Offsets: rows.Alloc[int32](a, all.Len+1)}
	for i, count := range s.before {
		c.Offsets[i] = some.Offsets[count]
	}
	if some.Valid != nil {
		c.Valid = rows.NewBitmap(a, all.Len, false)
		for i, row := range s.rows {
			c.Valid[row>>3] |= some.Valid[i>>3] >> (i & 7) & 1 << (row & 7)
		}
	}
	return c
}
