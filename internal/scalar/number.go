// Package scalar appends the text of one value. It is the one place that says how each is written.
//
// For speed, a function here may overwrite a few bytes of spare capacity past what it appends.
package scalar

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
)

// MaxLen is the most capacity that appending one value uses.
const MaxLen = 64

const zeros = 0x3030303030303030 // "00000000"

// digits returns the eight digits of v, which is below 1e8, one to a byte with the first lowest.
func digits(v uint64) uint64 {
	high := v * 109951163 >> 40 // v / 10000
	v = v<<32 - high*(10000<<32-1)
	high = v * 10486 >> 20 & 0x7F_0000007F // each half / 100
	v = v<<16 - high*(100<<16-1)
	high = v * 103 >> 10 & 0x000F_000F_000F_000F // each quarter / 10
	return v<<8 - high*(10<<8-1)
}

// appendWord appends the lowest n bytes of word.
func appendWord(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

// trim returns the text of eight digits less their leading zeros, and its length.
func trim(d uint64) (word uint64, n int) {
	skip := bits.TrailingZeros64(d|1<<56) & 56
	return (d | zeros) >> skip, 8 - skip>>3
}

// significant returns how many of eight digits are left without their trailing zeros.
func significant(d uint64) int { return (bits.Len64(d) + 7) >> 3 }

// Uint appends v.
func Uint(dst []byte, v uint64) []byte {
	if v < 1e8 {
		word, n := trim(digits(v))
		return appendWord(dst, word, n)
	}
	return appendWord(Uint(dst, v/1e8), digits(v%1e8)|zeros, 8)
}

// Int appends v.
func Int(dst []byte, v int64) []byte {
	if uint64(v) < 1e8 {
		word, n := trim(digits(uint64(v)))
		return appendWord(dst, word, n)
	}
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	return Uint(dst, uint64(v))
}

// SmallInts is a quicker [Int] for a run of values from 0 to 99,999,999. It writes them over dst,
// which has eight bytes for each, and sets where each ends. It gives up at any other value.
func SmallInts(dst []byte, ends []int32, values []int64) (ok bool) {
	at, ends := 0, ends[:len(values)]
	for i, v := range values {
		if uint64(v) >= 1e8 {
			return false
		}
		word, n := trim(digits(uint64(v)))
		binary.LittleEndian.PutUint64(dst[at:at+8], word)
		at += n
		ends[i] = int32(at)
	}
	return true
}

// Decimal appends the 128-bit integer hi:lo divided by 10^scale, with scale digits after the point.
func Decimal(dst []byte, hi int64, lo uint64, scale int) []byte {
	high := uint64(hi)
	if hi < 0 {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		dst, high = append(dst, '-'), -high-borrow
	}
	var space [MaxLen]byte
	text := appendUint128(space[:0], high, lo)
	if scale == 0 {
		return append(dst, text...)
	}
	if whole := len(text) - scale; whole > 0 {
		return append(append(append(dst, text[:whole]...), '.'), text[whole:]...)
	}
	dst = append(dst, "0."...)
	for range scale - len(text) {
		dst = append(dst, '0')
	}
	return append(dst, text...)
}

func appendUint128(dst []byte, hi, lo uint64) []byte {
	if hi == 0 {
		return Uint(dst, lo)
	}
	quotient, rest := bits.Div64(hi%1e8, lo, 1e8)
	return appendWord(appendUint128(dst, hi/1e8, quotient), digits(rest)|zeros, 8)
}

// UUID appends id in lower case, with hyphens.
func UUID(dst []byte, id [16]byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for i := 4; i < 10; i += 2 {
		dst = hex.AppendEncode(append(dst, '-'), id[i:i+2])
	}
	return hex.AppendEncode(append(dst, '-'), id[10:])
}
