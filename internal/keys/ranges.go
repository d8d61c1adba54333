package keys

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/rowmill/rowmill/rows"
)

// Ranges divides all keys by some bounds. Range 2i has the keys between bound i-1 and bound i,
// and range 2i+1 those that equal bound i.
type Ranges struct {
	bounds  [][]byte
	recipes []recipe
	words   []uint64 // the bounds condensed, and then the largest word up to a power of two
	ties    []int    // for each word, the end of the bounds that have it
}

// NewRanges takes bounds that ascend, and keeps them.
func NewRanges(bounds [][]byte) *Ranges {
	column := rows.Column{Len: len(bounds), Offsets: make([]int32, 1, len(bounds)+1)}
	for _, bound := range bounds {
		column.Data = append(column.Data, bound[:min(len(bound), 8*surveyed)]...)
		column.Offsets = append(column.Offsets, int32(len(column.Data)))
	}
	r := &Ranges{bounds: bounds}
	r.words, r.recipes, _ = condense(nil, &column)
	r.words = append(r.words, slices.Repeat([]uint64{math.MaxUint64}, 1<<bits.Len(uint(len(bounds)))-len(bounds))...)
	r.ties = make([]int, len(r.words))
	for i := len(r.ties) - 1; i >= 0; i-- {
		if r.ties[i] = min(i+1, len(bounds)); i+1 < len(r.ties) && r.words[i+1] == r.words[i] {
			r.ties[i] = r.ties[i+1]
		}
	}
	return r
}

// Len returns the number of ranges.
func (r *Ranges) Len() int { return 2*len(r.bounds) + 1 }

// Find sets ids[i] to the range of key i. Calls may overlap.
func (r *Ranges) Find(a *rows.Arena, keys *rows.Column, ids []int32) {
	n := keys.Len
	words, own, unlike := rows.Zeroed[uint64](a, n), rows.Alloc[uint64](a, n), rows.Zeroed[uint64](a, n)
	for k, recipe := range r.recipes {
		load(own, keys, 8*k)
		recipe.apply(words, own)
		for i, word := range own {
			unlike[i] |= word&recipe.same ^ recipe.as
		}
	}
	below := rows.Alloc[int32](a, n)
	r.countBelow(words, below)
	for i, word := range words {
		from, to := int(below[i]), len(r.bounds)
		switch {
		case unlike[i] != 0: // its word says nothing of its order
			from = 0
		case r.words[from] == word:
			to = r.ties[from]
		default:
			ids[i] = 2 * int32(from)
			continue
		}
		at, found := slices.BinarySearchFunc(r.bounds[from:to], keys.Bytes(i), bytes.Compare)
		if ids[i] = 2 * int32(from+at); found {
			ids[i]++
		}
	}
}

// countBelow counts the bounds below each word. Four searches go in step and have no branch, so that they overlap.
// The last may run into the slack behind the slices.
func (r *Ranges) countBelow(words []uint64, counts []int32) {
	bounds := unsafe.Pointer(&r.words[0])
	step := func(count, half uintptr, word uint64) uintptr {
		_, below := bits.Sub64(*(*uint64)(unsafe.Add(bounds, (count+half-1)*8)), word, 0)
		return count + half&-uintptr(below)
	}
	for i := 0; i < len(words); i += 4 {
		own := (*[4]uint64)(words[i : i+4])
		var a, b, c, d uintptr
		for half := uintptr(len(r.words) / 2); half > 0; half /= 2 {
			a, b, c, d = step(a, half, own[0]), step(b, half, own[1]), step(c, half, own[2]), step(d, half, own[3])
		}
		counts := (*[4]int32)(counts[i : i+4])
		counts[0], counts[1], counts[2], counts[3] = int32(a), int32(b), int32(c), int32(d)
	}
}
