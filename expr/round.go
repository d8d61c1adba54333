package expr

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/decimal"
)

// Round rounds to a number of decimal places, or to tens, hundreds and so on if that is negative.
// A half goes away from zero. A float rounds as the decimal that it spells, so 2.675 gives 2.68.
func (e Expr) Round(places int) Expr { return rounding("round", decimal.HalfAway, e, places) }

// Trunc is like [Expr.Round], toward zero.
func (e Expr) Trunc(places int) Expr { return rounding("trunc", decimal.Trunc, e, places) }

// Floor is the greatest whole number that is not above e, in e's family of types.
func (e Expr) Floor() Expr { return rounder("floor", decimal.Floor, 0).of(e) }

// Ceil is the least whole number that is not below e, in e's family of types.
func (e Expr) Ceil() Expr { return rounder("ceil", decimal.Ceil, 0).of(e) }

func rounding(name string, mode decimal.Rounding, e Expr, places int) Expr {
	return rounder(name, mode, places).of(e, places).unless(within("places", places, -entry.MaxPrecision, entry.MaxPrecision))
}

func rounder(name string, mode decimal.Rounding, places int) function {
	scale := max(places, 0)
	round := func(n decimal.Num, from int) (decimal.Num, bool) {
		n, ok := decimal.Shift(n, places-from, mode)
		n, fits := decimal.Shift(n, scale-places, decimal.Exact)
		return n, ok && fits
	}
	return function{name: name, plan: func(args []operand) (plan, error) {
		switch t := widen(args[0].Type); t.Kind {
		case entry.KindFloat64:
			if args[0].Kind == entry.KindFloat32 && places != 0 {
				wide := floatRounder(mode, places)
				return mapFixed(args[0].Type, t, func(f float32) (float64, bool) { return wide(spelt(f)) }), nil
			}
			return mapFixed(t, t, floatRounder(mode, places)), nil
		case entry.KindInt64:
			return mapFixed(t, t, func(n int64) (int64, bool) {
				if places >= 0 {
					return n, true
				}
				wide, ok := round(decimal128.FromI64(n), 0)
				n, fits := decimal.Int64(wide)
				return n, ok && fits
			}), nil
		case entry.KindUint64, entry.KindDecimal:
			t = cast.AsDecimal(t)
			out := decimalType(t.Precision-t.Scale+uint8(scale)+1, uint8(scale))
			return mapFixed(t, out, func(n decimal.Num) (decimal.Num, bool) {
				n, ok := round(n, int(t.Scale))
				return n, ok && decimal.Fits(n, out.Precision)
			}), nil
		}
		return plan{}, errTypes
	}}
}

// spelt returns the float64 that is written as f is: 0.29, and not 0.28999999165534973. A whole number stays that very number.
func spelt(f float32) float64 {
	wide := float64(f)
	if wide != math.Trunc(wide) {
		var text [32]byte
		wide, _ = strconv.ParseFloat(string(strconv.AppendFloat(text[:0], wide, 'e', -1, 32)), 64)
	}
	return wide
}

var toWhole = map[decimal.Rounding]func(float64) float64{
	decimal.HalfAway: math.Round, decimal.Trunc: math.Trunc, decimal.Floor: math.Floor, decimal.Ceil: math.Ceil,
}

func floatRounder(mode decimal.Rounding, places int) func(float64) (float64, bool) {
	whole, power := toWhole[mode], math.Pow10(places)
	if places == 0 {
		return func(f float64) (float64, bool) { return whole(f), true }
	}
	exactPower, edge := 0 < places && places <= 22, 0.0
	if mode == decimal.HalfAway {
		edge = 0.5
	}
	return func(f float64) (float64, bool) {
		// Away from an edge, the error of one multiplication cannot change the outcome.
		scaled := f * power
		past := math.Abs(scaled) + edge
		if past -= math.Floor(past); exactPower && math.Abs(scaled) < 1e11 && 1e-4 < past && past < 1-1e-4 {
			return math.Copysign(math.Floor(math.Abs(scaled)+edge), f) / power, true
		}
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return f, true
		}
		digits, exponent := decimal.Spell(f)
		if exponent+places >= 0 {
			return f, true
		}
		n, _ := decimal.Shift(decimal128.FromI64(digits), exponent+places, mode)
		if places > 0 {
			return decimal.Float(entry.Dec{Unscaled: n, Scale: uint8(places)}), true
		}
		f, err := strconv.ParseFloat(fmt.Sprintf("%de%d", n.BigInt(), -places), 64)
		return f, err == nil
	}
}

// FormatNumber writes a number rounded to so many places, with the given marks for the point and
// between thousands: FormatNumber(2, ",", " ") makes "1 234,50" of 1234.5.
func (e Expr) FormatNumber(places int, point, thousands string) Expr {
	group := map1("format_number", func(digits content) string {
		unsigned, negative := strings.CutPrefix(string(digits), "-")
		whole, fraction, hasPoint := strings.Cut(unsigned, ".")
		var out strings.Builder
		if negative {
			out.WriteByte('-')
		}
		for i := range len(whole) {
			if i > 0 && (len(whole)-i)%3 == 0 {
				out.WriteString(thousands)
			}
			out.WriteByte(whole[i])
		}
		if hasPoint {
			out.WriteString(point + fraction)
		}
		return out.String()
	})
	return derived("format_number", func(x []Expr) Expr {
		return group.of(x[0].Round(places).Cast(entry.DecimalType(entry.MaxPrecision, uint8(max(places, 0)))))
	}, e, places, point, thousands)
}
