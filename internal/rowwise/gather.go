package rowwise

import (
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// A Ref is where a row is, among blocks that [Layout.Pack] made.
type Ref struct{ Block, Start, Size int32 }

// RefTo returns the reference to a row of the block with the given number and offsets.
func RefTo(block int, offsets []int32, row int) Ref {
	return Ref{int32(block), offsets[row], offsets[row+1] - offsets[row]}
}

const (
	ahead   = 24  // rows that are asked of memory before the first of them is needed
	fetched = 512 // bytes of each; the processor follows a longer one by itself
)

// Gather copies packed rows from far apart into one block.
func Gather(a *rows.Arena, blocks [][]byte, refs []Ref) rows.Column {
	offsets, size := rows.Alloc[int32](a, len(refs)+1), 0
	offsets[0] = 0
	for i, r := range refs {
		size += int(r.Size)
		offsets[i+1] = int32(size)
	}
	if size > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	data := rows.Alloc[byte](a, size)
	for i, r := range refs {
		if i+ahead < len(refs) {
			next := refs[i+ahead]
			grow.Fetch(blocks[next.Block][next.Start:][:min(next.Size, fetched)])
		}
		copy(data[offsets[i]:], blocks[r.Block][r.Start:][:r.Size])
	}
	return rows.Column{Type: entry.BytesType, Len: len(refs), Data: data, Offsets: offsets}
}
