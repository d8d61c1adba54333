package expr

import (
	"errors"
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

var errDomain = errors.New("the result is not a real number")

// Abs is a number or a duration without its sign.
func (e Expr) Abs() Expr { return function{name: "abs", plan: planSign(true)}.of(e) }

// Sign is -1, 0 or 1. NaN gives 0.
func (e Expr) Sign() Expr {
	return map1("sign", func(f float64) int64 { return int64(kernel.Bit(f > 0)) - int64(kernel.Bit(f < 0)) }).of(e)
}

// IntDiv is e / other for whole numbers, cut toward zero.
func (e Expr) IntDiv(other any) Expr {
	whole := paramOf[int64]().accept
	return planned("int_div", []acceptor{whole, whole}, entry.Int64Type, compute(kernel.DivInts)).of(e, other)
}

// Pow is e to a power, as a float.
func (e Expr) Pow(exponent any) Expr {
	return try2("pow", func(x, y float64) (float64, error) {
		if x == 0 && y < 0 {
			return 0, ErrDivisionByZero
		}
		return checkFloat(math.Pow(x, y), x, y)
	}).of(e, exponent)
}

// Sqrt is the square root.
func (e Expr) Sqrt() Expr { return floatFunction("sqrt", math.Sqrt, e) }

// Exp is Euler's number to the power e.
func (e Expr) Exp() Expr { return floatFunction("exp", math.Exp, e) }

// Ln is the natural logarithm.
func (e Expr) Ln() Expr { return floatFunction("ln", math.Log, e) }

// Log10 is the logarithm to the base ten.
func (e Expr) Log10() Expr {
	return floatFunction("log10", func(f float64) float64 {
		near := math.Log10(f)
		if whole := math.Round(near); math.Abs(whole) < 400 && math.Pow10(int(whole)) == f && f != 0 {
			return whole // math.Log10 is a little off for some powers of ten
		}
		return near
	}, e)
}

func floatFunction(name string, f func(float64) float64, e Expr) Expr {
	return planned(name, []acceptor{paramOf[float64]().accept}, entry.Float64Type, onFloats(func(c *call) rows.Column {
		out := rows.Alloc[float64](c.arena, c.n)
		for i, x := range rows.Values[float64](&c.args[0]) {
			if out[i] = f(x); math.Abs(out[i]) <= math.MaxFloat64 {
				continue
			}
			if _, err := checkFloat(out[i], x, 0); err != nil {
				c.fail(i, err)
			}
		}
		return rows.FixedColumn(c.out, out, nil)
	})).of(e)
}

// checkFloat refuses a NaN or an infinity that did not come from the operands.
func checkFloat(out, x, y float64) (float64, error) {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
	case math.IsNaN(out):
		return 0, errDomain
	case math.IsInf(out, 0) && !math.IsInf(x, 0) && !math.IsInf(y, 0):
		return 0, ErrOverflow
	}
	return out, nil
}

// planSign negates every value, or only those below zero.
//
//go:noinline
func planSign(onlyNegative bool) planner {
	return func(args []operand) (plan, error) {
		t := widen(args[0].Type)
		switch t.Kind {
		case entry.KindInt64, entry.KindDuration:
			return mapFixed(t, t, func(n int64) (int64, bool) {
				if onlyNegative && n >= 0 {
					return n, true
				}
				return -n, n != math.MinInt64
			}), nil
		case entry.KindFloat64:
			return mapFixed(t, t, func(f float64) (float64, bool) {
				if onlyNegative {
					return math.Abs(f), true
				}
				return -f, true
			}), nil
		case entry.KindUint64, entry.KindDecimal:
			t = cast.AsDecimal(t)
			return mapFixed(t, t, func(n decimal.Num) (decimal.Num, bool) {
				if onlyNegative {
					return n.Abs(), true
				}
				return n.Negate(), true
			}), nil
		}
		return plan{}, errTypes
	}
}

// mapFixed plans a function from one fixed-width type to another. What is not ok has overflowed.
func mapFixed[From, To any](from, to entry.Type, f func(From) (To, bool)) plan {
	return plan{[]entry.Type{from}, to, func(c *call) rows.Column {
		out := rows.Alloc[To](c.arena, c.n)
		for i, v := range rows.Values[From](&c.args[0]) {
			var ok bool
			if out[i], ok = f(v); !ok {
				c.fail(i, ErrOverflow)
			}
		}
		return rows.FixedColumn(to, out, nil)
	}}
}
