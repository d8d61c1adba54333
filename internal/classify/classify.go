// Package classify finds bytes in text 64 at a time, as bitmasks with the first byte in the lowest bit.
package classify

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// Width is the bytes that one mask covers.
const Width = 64

// Words is the number of masks that cover n bytes.
func Words(n int) int { return (n + Width - 1) / Width }

// Match sets masks[i][k] to the places of set[k], which must not be zero, in word i of text.
// It reports whether text is all ASCII.
func Match(masks [][4]uint64, text []byte, set [4]byte) (ascii bool) {
	whole := len(text) / Width
	ascii = match(masks[:whole], text, set)
	if rest := text[whole*Width:]; len(rest) > 0 {
		var last [Width]byte
		copy(last[:], rest)
		ascii = match(masks[whole:whole+1], last[:], set) && ascii
	}
	return ascii
}

func matchPortable(masks [][4]uint64, text []byte, set [4]byte) (ascii bool) {
	const eachByte, low, high = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F, 0x8080808080808080
	var all uint64
	for i := range masks {
		word := (*[Width]byte)(text[i*Width:])
		for k, c := range set {
			var mask uint64
			for at := 0; at < Width; at += 8 {
				eight := binary.LittleEndian.Uint64(word[at:])
				all |= eight
				differs := eight ^ uint64(c)*eachByte
				same := ^(differs&low + low | differs) & high
				mask = mask>>8 | same*0x0002040810204081&(0xFF<<56) // gathers the high bits in the top byte
			}
			masks[i][k] = mask
		}
	}
	return all&high == 0
}

// Either yields the position of each a and b in text, neither of which may be zero.
func Either(text []byte, a, b byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		var masks [128][4]uint64
		for from := 0; from < len(text); from += len(masks) * Width {
			batch := text[from:min(from+len(masks)*Width, len(text))]
			Match(masks[:], batch, [4]byte{a, b, a, b})
			for w := range Words(len(batch)) {
				for found := masks[w][0] | masks[w][1]; found != 0; found &= found - 1 {
					if !yield(from + w*Width + bits.TrailingZeros64(found)) {
						return
					}
				}
			}
		}
	}
}

// PrefixXor sets each bit that has an odd number of set bits at or below it.
func PrefixXor(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}

// Spare is how many values past its result [Positions] may overwrite.
const Spare = 8

// Positions fills out with first plus the position of each set bit. Its length must be
// the number of those bits, and its capacity [Spare] more.
func Positions(out []int32, masks []uint64, first int32) {
	positions(out[:len(out)+Spare], masks, first)
}

func positionsPortable(out []int32, masks []uint64, first int32) {
	n := 0
	for _, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			out[n] = first + int32(bits.TrailingZeros64(mask))
			n++
		}
		first += Width
	}
}
