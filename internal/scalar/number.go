// Package scalar appends the text of one value. It is the one place that says how each is written.
//
// For speed, a function here may overwrite a few bytes of spare capacity past what it appends.
package scalar

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"strconv"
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

// appendTrimmed appends eight digits less their leading zeros.
func appendTrimmed(dst []byte, d uint64) []byte {
	skip := bits.TrailingZeros64(d|1<<56) & 56
	return appendWord(dst, (d|zeros)>>skip, 8-skip>>3)
}

// Uint appends v.
func Uint(dst []byte, v uint64) []byte {
	if v < 1e8 {
		return appendTrimmed(dst, digits(v))
	}
	return appendWord(Uint(dst, v/1e8), digits(v%1e8)|zeros, 8)
}

// Int appends v.
func Int(dst []byte, v int64) []byte {
	if uint64(v) < 1e8 {
		return appendTrimmed(dst, digits(uint64(v)))
	}
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	return Uint(dst, uint64(v))
}

// Float64 appends the shortest text that reads back as f and does not look like an integer:
// 2.0, 0.1, 1e+21, NaN, Infinity, -Infinity.
func Float64(dst []byte, f float64) []byte {
	// No two decimals of up to 15 digits give the same float, so one that gives f is the shortest.
	abs := math.Abs(f)
	millionths := int64(abs*1e6 + 0.5)
	if !(abs < 1e8) || float64(millionths)/1e6 != abs {
		return appendFloat(dst, f, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	dst = appendTrimmed(dst, digits(uint64(millionths)/1e6))
	fraction := digits(uint64(millionths)%1e6) >> 8 // six digits, after a byte for the point
	return appendWord(dst, (fraction|zeros)-('0'-'.'), (bits.Len64(fraction|1<<8)+7)>>3)
}

// Float32 is like [Float64].
func Float32(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) }

func appendFloat(dst []byte, f float64, size int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, size), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, size)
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
