package hashtable

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/rows"
)

const odd1, odd2, odd3 = 0xA0761D6478BD642F, 0xE7037ED1A0B428DB, 0x9E3779B97F4A7C15

// Hashes is the part of a table's work that needs no table. A key has the same hash in every
// process. A table uses the low half; the high half is free to pick a partition.
func Hashes(a *rows.Arena, keys *rows.Column) []uint64 {
	hashes, data := rows.Alloc[uint64](a, keys.Len), padded(keys)
	for i := 0; ; i++ {
		if i += hashShort(data, keys.Offsets[i:], hashes[i:]); i == len(hashes) {
			return hashes
		}
		hashes[i] = xxh3.Hash(keys.Bytes(i))
	}
}

// hashShort goes on while keys are short, and returns how many it hashed.
// It makes no call, which keeps the loop in registers.
func hashShort(data unsafe.Pointer, offsets []int32, hashes []uint64) int {
	from := offsets[0]
	for i, to := range offsets[1:][:len(hashes)] {
		size := uint32(to - from)
		if size > short {
			return i
		}
		key, mask := unsafe.Add(data, from), &masks[size]
		front := mix(word(key, 0)&mask[0]^odd1, word(key, 1)&mask[1]^odd2)
		back := mix(word(key, 2)&mask[2]^odd3, word(key, 3)&mask[3]^odd1)
		hashes[i], from = mix(front+back+uint64(size), odd3), to
	}
	return len(hashes)
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// short is the size up to which a key is read as four words, with no branch on its length.
const short = 32

// masks select the bytes of a key of each size from its words.
var masks = func() (masks [short + 1][short / 8]uint64) {
	for size := range masks {
		for k := range masks[size] {
			masks[size][k] = 1<<(8*max(size-8*k, 0)) - 1
		}
	}
	return masks
}()

func word(key unsafe.Pointer, k int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(key, 8*k))[:])
}

// padded returns the start of a column's bytes, or of a copy, with room for a short key behind them.
func padded(c *rows.Column) unsafe.Pointer {
	return unsafe.Pointer(unsafe.SliceData(slices.Grow(c.Data[:c.Offsets[c.Len]], short)))
}
