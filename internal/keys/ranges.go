package keys

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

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
	r.countBelow(words, ids[:n])
	for i, word := range words {
		from, to := int(ids[i]), len(r.bounds)
		if unlike[i] != 0 { // its word says nothing of its order
			from = 0
		} else if r.words[from] == word {
			to = r.ties[from]
		} else {
			ids[i] *= 2
			continue
		}
		at, found := slices.BinarySearchFunc(r.bounds[from:to], keys.Bytes(i), bytes.Compare)
		if ids[i] = 2 * int32(from+at); found {
			ids[i]++
		}
	}
}

// countBelow counts the bounds below each word. The searches go in step and have no branch, so that they overlap.
func (r *Ranges) countBelow(words []uint64, counts []int32) {
	clear(counts)
	for half := int32(len(r.words) / 2); half > 0; half /= 2 {
		middles := r.words[half-1:]
		for i, word := range words[:len(counts)] {
			_, below := bits.Sub64(middles[counts[i]], word, 0)
			counts[i] += half & -int32(below)
		}
	}
}
