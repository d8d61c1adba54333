package expr

import (
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/rows"
)

// planSign negates every value, or only those below zero.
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
