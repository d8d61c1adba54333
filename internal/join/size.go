package join

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

type size struct{ rows, bytes int64 }

func sizeOf(piles []spill.Pile) (total size) {
	for _, pile := range piles {
		total = size{total.rows + pile.Rows, total.bytes + pile.Bytes}
	}
	return total
}

const (
	indexPerRow = 96
	perDocument = 8  // for each key of the side, since a table has a slot for it in every row,
	packedSlots = 32 // unless that makes more than so many for each value, and it is packed
	// A table is one chunk, whose offsets have 32 bits.
	maxTableBytes, maxTableRows = 1 << 30, 1 << 26
)

// load returns how many times the table of some of the side's rows would fill the memory.
// While it is built, the rows are there twice.
func (s *side) load(of size, memory int64) float64 {
	slots := min(int64(len(s.Names)), packedSlots*int64(s.Entries)/max(sizeOf(s.Piles).rows, 1))
	need := 2*of.bytes + of.rows*(indexPerRow+perDocument*slots)
	return max(float64(need)/float64(max(memory, 1)), float64(of.bytes)/maxTableBytes, float64(of.rows)/maxTableRows)
}

// widths returns about the bytes of each row.
func widths(a *rows.Arena, chunk rows.Rows) []int {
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
				each[row] += width(c, row, row+1)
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

// width returns about the bytes of a column's values from up to to.
func width(c *rows.Column, from, to int) int {
	total := (to - from) * max(c.Type.Kind.Width(), 4)
	switch kind := c.Type.Kind; {
	case kind.IsBinary():
		return total + int(c.Offsets[to]-c.Offsets[from])
	case kind == entry.KindAny:
		for row := from; row < to; row++ {
			total += width(&c.Children[c.Tags[row]], int(c.Offsets[row]), int(c.Offsets[row])+1)
		}
		return total
	case c.Offsets != nil:
		from, to = int(c.Offsets[from]), int(c.Offsets[to])
	}
	for k := range c.Children {
		total += width(&c.Children[k], from, to)
	}
	return total
}
