package kernel

import (
	"encoding/binary"
	"unsafe"

	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/rows"
)

// A Test sets a flag, 0 or 1, for each row of two operands.
type Test func(flags []byte, x, y *rows.Column)

type number interface {
	int32 | int64 | uint64 | float64
}

// Less is x < y, where NaN is greatest.
func Less[T number](flags []byte, x, y *rows.Column) {
	xs, ys := Read[T](x), Read[T](y)
	done := 0
	if y.Len == 1 && !isNaN(ys.At(0)) {
		done = below(flags, rows.Values[T](x), ys.At(0))
	} else if x.Len == 1 && !isNaN(xs.At(0)) {
		done = above(flags, rows.Values[T](y), xs.At(0))
	}
	for i := done; i < len(flags); i++ {
		a, b := xs.At(i), ys.At(i)
		flags[i] = Bit(!isNaN(a)) &^ Bit(a >= b)
	}
}

// below and above compare with a bound that is not NaN, four rows a turn. They return how many they did.
func below[T number](flags []byte, values []T, bound T) (done int) {
	for ; done+4 <= len(values); done += 4 {
		f, v := (*[4]byte)(flags[done:done+4]), (*[4]T)(values[done:done+4])
		f[0], f[1], f[2], f[3] = Bit(v[0] < bound), Bit(v[1] < bound), Bit(v[2] < bound), Bit(v[3] < bound)
	}
	return done
}

func above[T number](flags []byte, values []T, bound T) (done int) {
	for ; done+4 <= len(values); done += 4 {
		f, v := (*[4]byte)(flags[done:done+4]), (*[4]T)(values[done:done+4])
		f[0], f[1], f[2], f[3] = Bit(v[0] <= bound)^1, Bit(v[1] <= bound)^1, Bit(v[2] <= bound)^1, Bit(v[3] <= bound)^1
	}
	return done
}

// Equal is x = y, where NaN equals NaN.
func Equal[T number](flags []byte, x, y *rows.Column) {
	xs, ys := Read[T](x), Read[T](y)
	for i := range flags {
		a, b := xs.At(i), ys.At(i)
		flags[i] = Bit(a == b) | Bit(isNaN(a))&Bit(isNaN(b))
	}
}

func isNaN[T number](v T) bool { return v != v } //nolint:gocritic // true of NaN only, and free for integers

// LessDecimal is x < y at one scale.
func LessDecimal(flags []byte, x, y *rows.Column) {
	xs, ys := Read[decimal.Num](x), Read[decimal.Num](y)
	for i := range flags {
		a, b := xs.At(i), ys.At(i)
		flags[i] = Bit(a.HighBits() < b.HighBits()) | Bit(a.HighBits() == b.HighBits())&Bit(a.LowBits() < b.LowBits())
	}
}

// EqualWide is x = y for UUIDs, and for decimals of one scale.
func EqualWide(flags []byte, x, y *rows.Column) {
	xs, ys := Read[decimal.Num](x), Read[decimal.Num](y)
	for i := range flags {
		a, b := xs.At(i), ys.At(i)
		flags[i] = Bit(uint64(a.HighBits()^b.HighBits())|(a.LowBits()^b.LowBits()) == 0)
	}
}

// LessText is x < y, by bytes.
func LessText(flags []byte, x, y *rows.Column) {
	for i := range flags {
		flags[i] = Bit(x.Text(Row(x, i)) < y.Text(Row(y, i)))
	}
}

// EqualText is x = y, by bytes.
func EqualText(flags []byte, x, y *rows.Column) {
	if x.Len == 1 {
		x, y = y, x
	}
	done := 0
	if y.Len == 1 && len(y.Bytes(0)) <= 8 {
		done = equalWord(flags, x, y.Bytes(0))
	}
	for i := done; i < len(flags); i++ {
		flags[i] = Bit(x.Text(Row(x, i)) == y.Text(Row(y, i)))
	}
}

// equalWord compares with a short text in one load a row. It returns how many rows it could do.
func equalWord(flags []byte, x *rows.Column, text []byte) int {
	var padded [8]byte
	copy(padded[:], text)
	want, mask, size := binary.LittleEndian.Uint64(padded[:]), uint64(1)<<(8*len(text))-1, int32(len(text))
	n := x.Len
	for n > 0 && int(x.Offsets[n-1])+8 > cap(x.Data) {
		n--
	}
	data, from, flags := unsafe.Pointer(unsafe.SliceData(x.Data)), x.Offsets[0], flags[:n]
	for i, to := range x.Offsets[1:][:n] {
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(data, from))[:])
		flags[i] = Bit((word&mask^want)|uint64(to-from-size) == 0)
		from = to
	}
	return n
}

// Ordered is the test that compare gives the result want.
//
//go:noinline
func Ordered[X, Y any](compare func(X, Y) int, want int) Test {
	return func(flags []byte, x, y *rows.Column) {
		xs, ys := Read[X](x), Read[Y](y)
		for i := range flags {
			flags[i] = Bit(compare(xs.At(i), ys.At(i)) == want)
		}
	}
}
