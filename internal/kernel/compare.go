package kernel

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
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
func Ordered[X, Y any](compare func(X, Y) int, want int) Test {
	return func(flags []byte, x, y *rows.Column) {
		xs, ys := Read[X](x), Read[Y](y)
		for i := range flags {
			flags[i] = Bit(compare(xs.At(i), ys.At(i)) == want)
		}
	}
}

// CompareIntFloat orders n and f exactly. NaN is greatest.
func CompareIntFloat(n int64, f float64) int {
	switch near := float64(n); {
	case near > f:
		return 1
	case near != f || f >= 1<<63:
		return -1
	}
	return cmp.Compare(n, int64(f))
}

// Compare orders two values as SQL does, with null last. It is not ok if their types have no order.
func Compare(v, w entry.Value) (order int, ok bool) {
	switch a, b := v.Kind(), w.Kind(); {
	case v.IsNull() || w.IsNull():
		return int(Bit(v.IsNull())) - int(Bit(w.IsNull())), true
	case a.IsNumber() && b.IsNumber():
		return compareNumbers(v, w), true
	case a != b:
		return 0, false
	case a.IsTimestamp():
		return v.Time().Compare(w.Time()), true
	case a.IsBinary():
		return strings.Compare(v.Text(), w.Text()), true
	case a == entry.KindUUID:
		x, y := v.UUID(), w.UUID()
		return slices.Compare(x[:], y[:]), true
	case a.IsNested():
		ok = slices.Equal(v.Names(), w.Names())
		order = slices.CompareFunc(v.Items(), w.Items(), func(v, w entry.Value) int {
			order, ordered := Compare(v, w)
			ok = ok && ordered
			return order
		})
		return order, ok
	}
	return cmp.Compare(v.Int(), w.Int()), true
}

func compareNumbers(v, w entry.Value) int {
	switch a, b := v.Kind(), w.Kind(); {
	case a.IsFloat() && b.IsFloat():
		return -cmp.Compare(-v.Float(), -w.Float()) // cmp puts NaN first
	case a.IsFloat():
		return -compareNumbers(w, v)
	case !b.IsFloat():
		return decimal.Compare(exact(v), exact(w))
	case a.IsSigned():
		return CompareIntFloat(v.Int(), w.Float())
	case a.IsUnsigned() && !math.IsNaN(w.Float()):
		return new(big.Float).SetUint64(v.Uint()).Cmp(big.NewFloat(w.Float()))
	}
	return decimal.CompareFloat(exact(v), w.Float())
}

func exact(v entry.Value) entry.Dec {
	switch {
	case v.Kind().IsSigned():
		return entry.Dec{Unscaled: decimal128.FromI64(v.Int())}
	case v.Kind().IsUnsigned():
		return entry.Dec{Unscaled: decimal128.FromU64(v.Uint())}
	}
	return v.Dec()
}
