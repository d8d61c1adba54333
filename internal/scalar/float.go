package scalar

import (
	"math"
	"math/bits"
	"strconv"
)

// Float64 appends the shortest text that reads back as f and does not look like an integer:
// 2.0, 0.1, 1e+21, NaN, Infinity, -Infinity.
func Float64(dst []byte, f float64) []byte {
	abs := math.Abs(f)
	if !(abs < 1<<52 && (abs >= 1e-6 || abs == 0)) {
		return appendFloat(dst, f, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	// No two decimals of up to 15 digits give the same float, so one that gives f is the shortest.
	cents := int64(abs*100 + 0.5)
	if cents >= 1e8 || float64(cents)/100 != abs {
		return appendLong(dst, abs)
	}
	d := digits(uint64(cents))
	whole, n := trim(d << 16)
	return appendWord(appendWord(dst, whole, n), '.'|(d|zeros)>>48<<8, 2+int(d>>56+15)>>4)
}

var powersOf5 = func() (table [23]uint64) {
	table[0] = 1
	for k := 1; k < len(table); k++ {
		table[k] = 5 * table[k-1]
	}
	return table
}()

func powerOf10(k int) uint64 { return powersOf5[k] << (k & 63) }

// shortest returns the shortest decimal n / 10^places that reads back as f, and of those the nearest.
// f is from 1e-6 to below 2^52, where 128 bits make the arithmetic exact.
func shortest(f float64) (n uint64, places int) {
	mantissa, halvings := math.Float64bits(f)&(1<<52-1)|1<<52, 1075-int(math.Float64bits(f)>>52)
	// In units of 10^-places, the numbers that read back as f span from one to below ten.
	places = halvings*78913>>18 + 1
	five, shift := powersOf5[places], uint(halvings-places+1)&63
	hi, lo := bits.Mul64(2*mantissa, five)
	center, rest := hi<<(-shift&63)|lo>>shift, int64(lo&(1<<shift-1))
	below, top := center+uint64((rest-int64(five))>>shift), center+uint64((rest+int64(five))>>shift)
	n = center + (uint64(rest)+1<<(shift-1)-1+center&1)>>shift // halves round to even
	if round := top / 10 * 10; round > below {
		n = round
	}
	return n, places
}

// appendLong appends a float that [shortest] takes.
func appendLong(dst []byte, f float64) []byte {
	n, places := shortest(f)
	whole := uint64(int64(f))
	dst = append(Uint(dst, whole), '.')
	fraction, least := n-whole*powerOf10(places), 1
	if extra := places - 16; extra > 0 {
		dst = appendWord(dst, (zeros|fraction/1e16<<56)>>(64-8*extra), extra)
		fraction, least = fraction%1e16, 0
	} else {
		fraction *= powerOf10(-extra)
	}
	first, second := digits(fraction/1e8), digits(fraction%1e8)
	if second == 0 {
		return appendWord(dst, first|zeros, max(significant(first), least))
	}
	return appendWord(appendWord(dst, first|zeros, 8), second|zeros, significant(second))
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
