package rows

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// A Bitmap holds one bit a row, lowest bit first, as Arrow does.
// The bits past the last row are unspecified.
type Bitmap []byte

// NewBitmap returns n bits that are all set or all clear.
func NewBitmap(a *Arena, n int, set bool) Bitmap {
	b := Alloc[byte](a, (n+7)/8)
	bitutil.SetBitsTo(b, 0, int64(len(b))*8, set)
	return b
}

// Get returns bit i.
func (b Bitmap) Get(i int) bool { return b[i>>3]>>(i&7)&1 != 0 }

// Set sets bit i.
func (b Bitmap) Set(i int) { b[i>>3] |= 1 << (i & 7) }

// Clear clears bit i.
func (b Bitmap) Clear(i int) { b[i>>3] &^= 1 << (i & 7) }

// Count returns how many of the first n bits are set.
func (b Bitmap) Count(n int) int { return bitutil.CountSetBits(b, 0, n) }

// Indexes returns the positions of the set bits among the first n.
func (b Bitmap) Indexes(a *Arena, n int) []int32 {
	out := Alloc[int32](a, b.Count(n))
	next, i := 0, 0
	for ; i+64 <= n; i += 64 {
		for word := binary.LittleEndian.Uint64(b[i>>3:]); word != 0; word &= word - 1 {
			out[next] = int32(i + bits.TrailingZeros64(word))
			next++
		}
	}
	for ; i < n; i++ {
		if b.Get(i) {
			out[next] = int32(i)
			next++
		}
	}
	return out
}

func (b Bitmap) slice(a *Arena, from, to int) Bitmap {
	if b == nil {
		return nil
	}
	if from%8 == 0 {
		return b[from/8 : (to+7)/8]
	}
	out := NewBitmap(a, to-from, false)
	bitutil.CopyBitmap(b, from, to-from, out, 0)
	return out
}

func (b Bitmap) take(a *Arena, at []int32) Bitmap {
	if b == nil {
		return nil
	}
	out := NewBitmap(a, len(at), false)
	for i, row := range at {
		out[i>>3] |= b[row>>3] >> (row & 7) & 1 << (i & 7)
	}
	return out
}
