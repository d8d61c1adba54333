package keys

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/rowmill/rowmill/rows"
)

// surveyed is how many of a key's first words condense looks at.
const surveyed = 4

// A recipe says what one of a key's words adds to its condensed word.
type recipe struct {
	stretches []stretch
	same, as  uint64 // the bits in which all the keys agreed, and what they were
}

// A stretch is bits of a word, and how far to rotate them left into a condensed word.
type stretch struct {
	rotation int
	mask     uint64
}

// condense gives each key a word that holds the first bits in which the keys differ, which for a
// few small numbers is all of them. Keys with equal words agree before the depth that it returns.
func condense(a *rows.Arena, keys *rows.Column) (words []uint64, recipes []recipe, depth int) {
	words, own := rows.Zeroed[uint64](a, keys.Len), rows.Alloc[uint64](a, keys.Len)
	for free, more := 64, keys.Len > 0; more && depth == 8*len(recipes) && len(recipes) < surveyed; {
		more = load(own, keys, depth)
		var varying uint64
		for _, word := range own {
			varying |= word ^ own[0]
		}
		r, size := plan(varying, &free)
		r.as = own[0] & r.same
		r.apply(words, own)
		recipes, depth = append(recipes, r), depth+size
	}
	return words, recipes, depth
}

// Starts returns the first eight bytes of any values, with zeros after their ends, as numbers.
// Where two differ, they order as the values do.
func Starts(a *rows.Arena, values *rows.Column) []uint64 {
	words := rows.Alloc[uint64](a, values.Len)
	load(words, values, 0)
	return words
}

// leading selects the first bytes of a word.
var leading = func() (masks [9]uint64) {
	for size := range masks {
		masks[size] = ^(^uint64(0) >> (8 * size))
	}
	return masks
}()

// load reads the word at a depth of each key, with zeros after its end, and reports whether any key goes on.
func load(words []uint64, keys *rows.Column, depth int) (more bool) {
	data, last := unsafe.Pointer(unsafe.SliceData(keys.Data)), cap(keys.Data)-8
	from, ends, longest := int(keys.Offsets[0]), keys.Offsets[1:][:len(words)], 0
	i := 0
	for ; i < len(words) && from+depth <= last; i++ {
		size := int(ends[i]) - from - depth
		words[i] = binary.BigEndian.Uint64((*[8]byte)(unsafe.Add(data, from+depth))[:]) & leading[min(max(size, 0), 8)]
		from, longest = int(ends[i]), max(longest, size)
	}
	for ; i < len(words); i++ {
		key := keys.Bytes(i)
		words[i], longest = wordAt(key[min(depth, len(key)):]), max(longest, len(key)-depth)
	}
	return longest > 8
}

// plan packs a word's varying bits into those that are free, as far as they fit, and returns how many bytes that covers.
func plan(varying uint64, free *int) (r recipe, size int) {
	for ; size < 8; size++ {
		low := 56 - 8*size
		width := bits.Len8(uint8(varying >> low))
		if width > *free {
			break
		}
		*free -= width
		next := stretch{*free - low, (1<<width - 1) << low}
		r.same |= 0xFF << low &^ next.mask
		if last := len(r.stretches) - 1; last >= 0 && r.stretches[last].rotation == next.rotation {
			r.stretches[last].mask |= next.mask
		} else if width > 0 {
			r.stretches = append(r.stretches, next)
		}
	}
	return r, size
}

func (r recipe) apply(words, own []uint64) {
	for _, s := range r.stretches {
		for i, word := range own[:len(words)] {
			words[i] |= bits.RotateLeft64(word&s.mask, s.rotation)
		}
	}
}
