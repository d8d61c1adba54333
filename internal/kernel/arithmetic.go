package kernel

import (
	"errors"
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/rows"
)

// The ways in which arithmetic fails.
var (
	ErrOverflow       = errors.New("the result is out of range")
	ErrDivisionByZero = errors.New("division by zero")
)

// An Arithmetic computes out from two operands, and calls fail for each row that has no result.
type Arithmetic[T any] func(out []T, x, y Operand[T], fail func(row int, err error))

// AddInts is x + y.
func AddInts(out []int64, x, y Operand[int64], fail func(int, error)) {
	for i := range out {
		a, b := x.At(i), y.At(i)
		if out[i] = a + b; (a^(a+b))&(b^(a+b)) < 0 {
			fail(i, ErrOverflow)
		}
	}
}

// SubInts is x - y.
func SubInts(out []int64, x, y Operand[int64], fail func(int, error)) {
	for i := range out {
		a, b := x.At(i), y.At(i)
		if out[i] = a - b; (a^b)&(a^(a-b)) < 0 {
			fail(i, ErrOverflow)
		}
	}
}

// mulInt returns a × b, if it fits.
func mulInt(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return int64(lo), int64(hi)-a>>63&b-b>>63&a == int64(lo)>>63
}

// MulInts is x × y.
func MulInts(out []int64, x, y Operand[int64], fail func(int, error)) {
	for i := range out {
		product, ok := mulInt(x.At(i), y.At(i))
		if out[i] = product; !ok {
			fail(i, ErrOverflow)
		}
	}
}

// DivInts is x / y, cut toward zero.
func DivInts(out []int64, x, y Operand[int64], fail func(int, error)) {
	for i := range out {
		switch a, b := x.At(i), y.At(i); {
		case b == 0:
			fail(i, ErrDivisionByZero)
		case b == -1 && a == math.MinInt64:
			fail(i, ErrOverflow)
		default:
			out[i] = a / b
		}
	}
}

// ModInts is the remainder of x / y, with the sign of x.
func ModInts(out []int64, x, y Operand[int64], fail func(int, error)) {
	for i := range out {
		if b := y.At(i); b != 0 {
			out[i] = x.At(i) % b
		} else {
			fail(i, ErrDivisionByZero)
		}
	}
}

func finite(f float64) bool { return f-f == 0 } // infinities and NaN give NaN

// AddFloats is x + y. Like the others on floats, it overflows only from finite operands.
func AddFloats(out []float64, x, y Operand[float64], fail func(int, error)) {
	for i := range out {
		a, b := x.At(i), y.At(i)
		if out[i] = a + b; !finite(out[i]) && finite(a) && finite(b) {
			fail(i, ErrOverflow)
		}
	}
}

// SubFloats is x - y.
func SubFloats(out []float64, x, y Operand[float64], fail func(int, error)) {
	for i := range out {
		a, b := x.At(i), y.At(i)
		if out[i] = a - b; !finite(out[i]) && finite(a) && finite(b) {
			fail(i, ErrOverflow)
		}
	}
}

// MulFloats is x × y.
func MulFloats(out []float64, x, y Operand[float64], fail func(int, error)) {
	for i := range out {
		a, b := x.At(i), y.At(i)
		if out[i] = a * b; !finite(out[i]) && finite(a) && finite(b) {
			fail(i, ErrOverflow)
		}
	}
}

// DivFloats is x / y.
func DivFloats(out []float64, x, y Operand[float64], fail func(int, error)) {
	for i := range out {
		a, b := x.At(i), y.At(i)
		switch out[i] = a / b; {
		case finite(out[i]) || isNaN(a):
		case b == 0:
			fail(i, ErrDivisionByZero)
		case finite(a) && finite(b):
			fail(i, ErrOverflow)
		}
	}
}

// ModFloats is the remainder of x / y, with the sign of x.
func ModFloats(out []float64, x, y Operand[float64], fail func(int, error)) {
	for i := range out {
		a, b := x.At(i), y.At(i)
		if out[i] = math.Mod(a, b); b == 0 && !isNaN(a) {
			fail(i, ErrDivisionByZero)
		}
	}
}

// Decimals applies op to each row. If op divides, it is never called with a zero y.
//
//go:noinline
func Decimals(divides bool, op func(x, y decimal.Num) (decimal.Num, bool)) Arithmetic[decimal.Num] {
	return func(out []decimal.Num, x, y Operand[decimal.Num], fail func(int, error)) {
		for i := range out {
			b, ok := y.At(i), false
			if divides && b == (decimal.Num{}) {
				fail(i, ErrDivisionByZero)
			} else if out[i], ok = op(x.At(i), b); !ok {
				fail(i, ErrOverflow)
			}
		}
	}
}

// NearestFloats rounds a column of int64, uint64, float64 or decimals to float64.
func NearestFloats(a *rows.Arena, c *rows.Column) rows.Column {
	switch c.Type.Kind {
	case entry.KindFloat64:
		return *c
	case entry.KindInt64:
		return Convert[int64, float64](a, c, entry.Float64Type)
	case entry.KindUint64:
		return Convert[uint64, float64](a, c, entry.Float64Type)
	}
	out := rows.Alloc[float64](a, c.Len)
	for i, n := range rows.Values[decimal.Num](c) {
		out[i] = decimal.Float(entry.Dec{Unscaled: n, Scale: c.Type.Scale})
	}
	return rows.FixedColumn(entry.Float64Type, out, c.Valid)
}

// A Primitive is a number that Go converts by itself.
type Primitive interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Convert applies Go's conversion to every value, unchecked.
func Convert[From, To Primitive](a *rows.Arena, c *rows.Column, to entry.Type) rows.Column {
	in := rows.Values[From](c)
	out := rows.Alloc[To](a, len(in))[:len(in)]
	for i, v := range in {
		out[i] = To(v)
	}
	return rows.FixedColumn(to, out, c.Valid)
}
