package expr

import (
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/order"
	"github.com/rowmill/rowmill/rows"
)

// Eq is e = other. Numbers of any types compare exactly, and NaN equals NaN.
// Text beside a date, a time or a UUID is cast to that.
func (e Expr) Eq(other any) Expr { return comparison("=", equal, false).of(e, other) }

// Ne is e <> other.
func (e Expr) Ne(other any) Expr { return comparison("<>", equal, true).of(e, other) }

// Lt is e < other. Text orders by bytes, and NaN is greater than every other number.
func (e Expr) Lt(other any) Expr { return comparison("<", less, false).of(e, other) }

// Le is e <= other.
func (e Expr) Le(other any) Expr { return comparison("<=", greater, true).of(e, other) }

// Gt is e > other.
func (e Expr) Gt(other any) Expr { return comparison(">", greater, false).of(e, other) }

// Ge is e >= other.
func (e Expr) Ge(other any) Expr { return comparison(">=", less, true).of(e, other) }

const less, equal, greater = -1, 0, 1

// comparison tests whether its operands have the order want, or any other if negated.
func comparison(name string, want int, negated bool) function {
	return function{name: name, form: formInfix, result: entry.BoolType, plan: func(args []operand) (plan, error) {
		x, y, ok := comparedAs(args[0], args[1])
		if !ok {
			return plan{}, errTypes
		}
		test := comparisonKernel(x, y, want)
		return plan{[]entry.Type{x, y}, entry.BoolType, func(c *call) rows.Column {
			flags := rows.Alloc[byte](c.arena, c.n)
			if test != nil {
				test(flags, &c.args[0], &c.args[1])
			} else {
				compareValues(c, flags, want)
			}
			bits := kernel.Pack(c.arena, flags)
			if negated {
				bits = kernel.AndNot(c.arena, nil, bits, c.n)
			}
			return kernel.Bools(bits, c.n)
		}}, nil
	}}
}

// comparedAs returns the types in which two operands are compared. Neither cast rounds.
func comparedAs(x, y operand) (_, _ entry.Type, ok bool) {
	s, t := widen(x.Type), widen(y.Type)
	switch {
	case s.Kind.IsNumber() && t.Kind.IsNumber():
	case s.Kind == entry.KindString && isWrittenAsText(t.Kind):
		s = readAs(x, t)
	case t.Kind == entry.KindString && isWrittenAsText(s.Kind):
		t = readAs(y, s)
	case isMoment(s.Kind) && isMoment(t.Kind):
		s, t = alongside(s, t), alongside(t, s)
	case s.Kind.IsBinary() && t.Kind.IsBinary():
		return s, t, s.Kind == t.Kind || s.Kind != entry.KindJSON && t.Kind != entry.KindJSON
	default:
		return s, t, s.Kind == t.Kind
	}
	switch { // the kernels for one type are the fastest
	case s.Kind == t.Kind && s.Scale == t.Scale:
	case holds(s, y.constant):
		t = s
	case holds(t, x.constant):
		s = t
	}
	return s, t, true
}

// widen returns the type in which t is computed, so that kernels exist for few.
func widen(t entry.Type) entry.Type {
	switch {
	case t.Kind.IsFloat():
		return entry.Float64Type
	case isInteger(t.Kind) && t.Kind != entry.KindUint64:
		return entry.Int64Type
	}
	return t
}

func isInteger(k entry.Kind) bool { return k.IsSigned() || k.IsUnsigned() }

func isMoment(k entry.Kind) bool { return k == entry.KindDate || k.IsTimestamp() }

func isWrittenAsText(k entry.Kind) bool {
	return isMoment(k) || k == entry.KindTime || k == entry.KindDuration || k == entry.KindUUID
}

// holds reports whether v is not null and can be cast to t.
func holds(t entry.Type, v entry.Value) bool {
	_, err := cast.Value(v, t)
	return !v.IsNull() && err == nil
}

// readAs returns the type to which text is cast beside a t.
func readAs(text operand, t entry.Type) entry.Type {
	if t.Kind.IsTimestamp() {
		t.Scale = max(t.Scale, entry.Micros)
		if !text.constant.IsNull() && !holds(t, text.constant) {
			t.Scale = entry.Nanos + entry.Micros - t.Scale // one has the digits, the other the range
		}
	}
	return t
}

// alongside returns t at its own scale, with the time of day and the zone that it lacks beside other.
func alongside(t, other entry.Type) entry.Type {
	if t.Kind != entry.KindTimestamp && other.Kind != entry.KindDate {
		t.Kind, t.Zone = other.Kind, other.Zone
	}
	return t
}

// comparisonKernel returns nil for types that are compared value by value.
func comparisonKernel(x, y entry.Type, want int) kernel.Test {
	if want == greater {
		return swapped(comparisonKernel(y, x, less))
	}
	pick := func(ifLess, ifEqual kernel.Test) kernel.Test {
		if want == less {
			return ifLess
		}
		return ifEqual
	}
	switch {
	case x.Kind == entry.KindInt64 && y.Kind == entry.KindFloat64:
		return kernel.Ordered(order.IntFloat, want)
	case x.Kind == entry.KindFloat64 && y.Kind == entry.KindInt64:
		return swapped(kernel.Ordered(order.IntFloat, -want))
	case x.Kind.IsBinary():
		return pick(kernel.LessText, kernel.EqualText)
	case x.Kind == entry.KindDecimal && y.Kind == x.Kind && x.Scale != y.Scale:
		return kernel.Ordered(func(a, b decimal.Num) int {
			return decimal.Compare(entry.Dec{Unscaled: a, Scale: x.Scale}, entry.Dec{Unscaled: b, Scale: y.Scale})
		}, want)
	case x.Kind != y.Kind || x.Scale != y.Scale:
		return nil
	}
	switch x.Kind {
	case entry.KindInt64, entry.KindTime, entry.KindTimestamp, entry.KindDateTime, entry.KindDuration:
		return pick(kernel.Less[int64], kernel.Equal[int64])
	case entry.KindUint64:
		return pick(kernel.Less[uint64], kernel.Equal[uint64])
	case entry.KindFloat64:
		return pick(kernel.Less[float64], kernel.Equal[float64])
	case entry.KindDate:
		return pick(kernel.Less[int32], kernel.Equal[int32])
	case entry.KindDecimal:
		return pick(kernel.LessDecimal, kernel.EqualWide)
	case entry.KindUUID:
		return pick(nil, kernel.EqualWide)
	}
	return nil
}

func swapped(test kernel.Test) kernel.Test {
	if test == nil {
		return nil
	}
	return func(flags []byte, x, y *rows.Column) { test(flags, y, x) }
}

func compareValues(c *call, flags []byte, want int) {
	for i := range flags {
		if c.isLive(i) {
			difference, err := compare(c.value(0, i), c.value(1, i))
			if flags[i] = kernel.Bit(difference == want); err != nil {
				c.fail(i, err)
			}
		}
	}
}

func compare(v, w entry.Value) (int, error) {
	difference, ok := order.Compare(v, w)
	if !ok {
		return 0, fmt.Errorf("cannot compare %.50s with %.50s", literalText(v), literalText(w))
	}
	return difference, nil
}
