package keys

import (
	"encoding/binary"
	"math/bits"

	"github.com/rowmill/rowmill/rows"
)

// surveyed is how many of a key's first words condense looks at.
const surveyed = 4

// A stretch is bits of one of a key's words, and how far to rotate them left into a condensed word.
type stretch struct {
	word, rotation int
	mask           uint64
}

// condense gives each key an item whose word holds the first bits in which the keys differ, which
// for a few small numbers is all of them. Keys with equal words agree before the depth that it returns.
func condense(keys *rows.Column, items []item) (depth int) {
	if len(items) == 0 {
		return 0
	}
	var first, own, varying [surveyed]uint64
	load(&first, keys.Bytes(0))
	for i := range items {
		load(&own, keys.Bytes(i))
		for w := range varying {
			varying[w] |= own[w] ^ first[w]
		}
	}
	stretches, depth := plan(varying)
	for i := range items {
		load(&own, keys.Bytes(i))
		var word uint64
		for _, s := range stretches {
			word |= bits.RotateLeft64(own[s.word%surveyed]&s.mask, s.rotation)
		}
		items[i] = item{word, int32(i)}
	}
	return depth
}

// load reads the start of a key, with zeros after its end.
func load(words *[surveyed]uint64, key []byte) {
	size := len(key)
	if cap(key) < 8*surveyed {
		key = append(make([]byte, 0, 8*surveyed), key...)
	}
	padded := (*[8 * surveyed]byte)(key[:8*surveyed])
	for w := range words {
		words[w] = binary.BigEndian.Uint64(padded[8*w:]) &^ (^uint64(0) >> uint(8*max(size-8*w, 0)))
	}
}

// plan packs the varying bits into one word, as far as they fit, and returns how many bytes that covers.
func plan(varying [surveyed]uint64) (stretches []stretch, depth int) {
	free := 64
	for ; depth < 8*surveyed; depth++ {
		word, low := depth/8, 56-8*(depth%8)
		width := bits.Len8(uint8(varying[word] >> low))
		if width > free {
			break
		} else if width == 0 {
			continue
		}
		free -= width
		next := stretch{word, free - low, (1<<width - 1) << low}
		if last := len(stretches) - 1; last >= 0 && stretches[last].word == word && stretches[last].rotation == next.rotation {
			stretches[last].mask |= next.mask
		} else {
			stretches = append(stretches, next)
		}
	}
	return stretches, depth
}
