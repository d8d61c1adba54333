package expr

import (
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// The causes of a failed computation, for [errors.Is].
var (
	ErrOverflow       = kernel.ErrOverflow
	ErrDivisionByZero = kernel.ErrDivisionByZero
)

// Add is e + other. Integers give an int64, decimals stay exact, and a float makes the result a
// float, except that a float literal beside a decimal is the decimal that it spells.
// It also adds days to a date, and a duration to a date, a time, a timestamp or a duration.
func (e Expr) Add(other any) Expr { return addition.of(e, other) }

// Sub is e - other, with the types of [Expr.Add]. Two dates give days, and two times or
// timestamps a duration.
func (e Expr) Sub(other any) Expr { return subtraction.of(e, other) }

// Mul is e × other, with the types of [Expr.Add]. It also multiplies a duration by an integer.
func (e Expr) Mul(other any) Expr { return multiplication.of(e, other) }

// Div is e / other. Integers give a float, and so do two durations.
// Decimals give a decimal, rounded to 16 places or to e's, if those are more.
func (e Expr) Div(other any) Expr { return division.of(e, other) }

// Mod is the remainder of e / other, with the sign of e.
func (e Expr) Mod(other any) Expr { return remainder.of(e, other) }

// Neg is -e, for a number or a duration.
func (e Expr) Neg() Expr { return function{name: "-", form: formPrefix, plan: planSign(false)}.of(e) }

// An operator is one operation of arithmetic on each family of numbers.
type operator struct {
	symbol   string
	ints     kernel.Arithmetic[int64] // nil if integers are computed as floats
	floats   kernel.Arithmetic[float64]
	decimals func(x, y entry.Type) (plan, error)
}

var (
	addition = operator{"+", kernel.AddInts, kernel.AddFloats, aligned(false, decimal.Add)}

	subtraction = operator{"-", kernel.SubInts, kernel.SubFloats, aligned(false, func(x, y decimal.Num) (decimal.Num, bool) {
		return decimal.Add(x, y.Negate())
	})}

	multiplication = operator{"*", kernel.MulInts, kernel.MulFloats, multiplyDecimals}

	division = operator{"/", nil, kernel.DivFloats, divideDecimals}

	remainder = operator{"%", kernel.ModInts, kernel.ModFloats, aligned(true, func(x, y decimal.Num) (decimal.Num, bool) {
		return decimal.Mod(x, y), true
	})}
)

func (op operator) of(x, y any) Expr {
	return function{name: op.symbol, form: formInfix, plan: op.plan}.of(x, y)
}

func (op operator) plan(args []operand) (plan, error) {
	x, y := numberBeside(args[0], args[1].Type), numberBeside(args[1], args[0].Type)
	in := []entry.Type{x, y}
	switch {
	case !x.Kind.IsNumber() || !y.Kind.IsNumber():
		return op.planTimes(args[0], args[1])
	case x.Kind.IsFloat() || y.Kind.IsFloat() || op.ints == nil && isInteger(x.Kind) && isInteger(y.Kind):
		return plan{in, entry.Float64Type, onFloats(compute(op.floats))}, nil
	case x.Kind == entry.KindInt64 && y.Kind == entry.KindInt64:
		return plan{in, entry.Int64Type, compute(op.ints)}, nil
	}
	return op.decimals(cast.AsDecimal(x), cast.AsDecimal(y))
}

// numberBeside widens an operand, and lets a literal take the family of the other one.
func numberBeside(x operand, other entry.Type) entry.Type {
	if x.Kind.IsFloat() && other.Kind == entry.KindDecimal && !x.constant.IsNull() {
		if d, ok := decimal.OfFloat(x.constant.Float()); ok {
			return entry.DecimalType(entry.MaxPrecision, d.Scale)
		}
	}
	if x.Kind == entry.KindUint64 && holds(entry.Int64Type, x.constant) {
		return entry.Int64Type
	}
	return widen(x.Type)
}

func compute[T any](arithmetic kernel.Arithmetic[T]) func(*call) rows.Column {
	return func(c *call) rows.Column {
		out := rows.Alloc[T](c.arena, c.n)
		arithmetic(out, kernel.Read[T](&c.args[0]), kernel.Read[T](&c.args[1]), c.fail)
		return rows.FixedColumn(c.out, out, nil)
	}
}

// onFloats rounds the operands, which are widened numbers, to floats.
func onFloats(run func(*call) rows.Column) func(*call) rows.Column {
	return func(c *call) rows.Column {
		for k := range c.args {
			c.args[k] = kernel.NearestFloats(c.arena, &c.args[k])
		}
		return run(c)
	}
}

func decimalType(precision, scale uint8) entry.Type {
	return entry.DecimalType(min(precision, entry.MaxPrecision), scale)
}

// aligned plans an operation on decimals of one scale.
func aligned(divides bool, op func(x, y decimal.Num) (decimal.Num, bool)) func(x, y entry.Type) (plan, error) {
	return func(x, y entry.Type) (plan, error) {
		both, _ := cast.Common(x, y)
		return plan{[]entry.Type{both, both}, decimalType(both.Precision+1, both.Scale), compute(kernel.Decimals(divides, op))}, nil
	}
}

func multiplyDecimals(x, y entry.Type) (plan, error) {
	scale := x.Scale + y.Scale
	if scale > entry.MaxPrecision {
		return plan{}, fmt.Errorf("the product has %d decimal places, and at most %d fit; round an operand", scale, entry.MaxPrecision)
	}
	return plan{[]entry.Type{x, y}, decimalType(x.Precision+y.Precision, scale), compute(kernel.Decimals(false, decimal.Mul))}, nil
}

const quotientScale = 16

func divideDecimals(x, y entry.Type) (plan, error) {
	out := entry.DecimalType(entry.MaxPrecision, max(x.Scale, quotientScale))
	shift := int(out.Scale - x.Scale + y.Scale)
	return plan{[]entry.Type{x, y}, out, compute(kernel.Decimals(true, func(x, y decimal.Num) (decimal.Num, bool) {
		return decimal.Div(x, y, shift, decimal.HalfAway)
	}))}, nil
}
