package join

import (
	"github.com/rowmill/rowmill/internal/spill"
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
