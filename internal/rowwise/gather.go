package rowwise

import (
	"math"
	"unsafe"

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
	ahead   = 24   // runs of rows that are asked of memory before the first of them is needed
	fetched = 2048 // bytes of each; the processor follows a longer one by itself
)

// Gather copies packed rows from far apart into one block.
func Gather(a *rows.Arena, blocks [][]byte, refs []Ref) rows.Column {
	offsets, size := rows.Alloc[int32](a, len(refs)+1), 0
	for i, r := range refs {
		size += int(r.Size)
		offsets[i+1] = int32(size)
	}
	out, starts := newBlock(a, offsets, size), runStarts(a, refs)
	run := func(k int) []byte {
		first := refs[starts[k]]
		return blocks[first.Block][first.Start:][:offsets[starts[k+1]]-offsets[starts[k]]]
	}
	for k := range len(starts) - 1 {
		if k+ahead < len(starts)-1 {
			next := run(k + ahead)
			grow.Fetch(next[:min(len(next), fetched)])
		}
		copy(out.Data[offsets[starts[k]]:], run(k))
	}
	return out
}

// newBlock makes room for rows that end at offsets[1:], and take size bytes in all.
func newBlock(a *rows.Arena, offsets []int32, size int) rows.Column {
	if size > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	offsets[0] = 0
	return rows.Column{Type: entry.BytesType, Len: len(offsets) - 1, Data: rows.Alloc[byte](a, size), Offsets: offsets}
}

// runStarts lists the rows that do not lie right behind the one before, and then the number of rows.
func runStarts(a *rows.Arena, refs []Ref) []int32 {
	starts, n, before := rows.Alloc[int32](a, len(refs)+1), 0, Ref{Block: -1}
	for i, r := range refs {
		apart := (r.Block ^ before.Block) | (r.Start ^ (before.Start + before.Size))
		starts[n], before = int32(i), r
		n += int(uint32(apart|-apart) >> 31)
	}
	return append(starts[:n], int32(len(refs)))
}

// Take copies rows from all over one block that [Layout.Pack] made.
func Take(a *rows.Arena, packed *rows.Column, at []int32) rows.Column {
	starts, offsets, size := rows.Alloc[int32](a, len(at)), rows.Alloc[int32](a, len(at)+1), 0
	for from, to := range grow.Ahead(packed.Offsets, at, 2) {
		for i := from; i < to; i++ {
			bounds := (*[2]int32)(packed.Offsets[at[i]:])
			size += int(bounds[1] - bounds[0])
			starts[i], offsets[i+1] = bounds[0], int32(size)
		}
	}
	out := newBlock(a, offsets, size)
	for from, to := range grow.Ahead(packed.Data, starts, grow.Block) {
		moveRows(out.Data, offsets[from:to+1], packed.Data, starts[from:to])
	}
	return out
}

func moveRows(to []byte, offsets []int32, from []byte, starts []int32) {
	for i, at := range starts {
		if size := offsets[i+1] - offsets[i]; size <= grow.Block {
			grow.MoveBlock(unsafe.Add(start(to), offsets[i]), unsafe.Add(start(from), at), grow.Block)
		} else {
			copy(to[offsets[i]:], from[at:at+size])
		}
	}
}
