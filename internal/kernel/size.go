package kernel

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// RowSizes returns about the bytes of each row.
func RowSizes(a *rows.Arena, chunk rows.Rows) []int {
	each, fixed := rows.Zeroed[int](a, chunk.Len()), 1
	for k := range chunk.Schema().Len() {
		switch c := chunk.Column(k); {
		case c.Type.Kind.IsBinary():
			fixed += 4
			for row := range each {
				each[row] += int(c.Offsets[row+1] - c.Offsets[row])
			}
		case c.Children != nil:
			for row := range each {
				each[row] += spanSize(c, row, row+1)
			}
		default:
			fixed += c.Type.Kind.Width()
		}
	}
	for row := range each {
		each[row] += fixed
	}
	return each
}

// spanSize returns about the bytes of a column's values from up to to.
func spanSize(c *rows.Column, from, to int) int {
	total := (to - from) * max(c.Type.Kind.Width(), 4)
	switch kind := c.Type.Kind; {
	case kind.IsBinary():
		return total + int(c.Offsets[to]-c.Offsets[from])
	case kind == entry.KindAny:
		for row := from; row < to; row++ {
			total += spanSize(&c.Children[c.Tags[row]], int(c.Offsets[row]), int(c.Offsets[row])+1)
		}
		return total
	case c.Offsets != nil:
		from, to = int(c.Offsets[from]), int(c.Offsets[to])
	}
	for k := range c.Children {
		total += spanSize(&c.Children[k], from, to)
	}
	return total
}
