package expr

import (
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// planTimes plans arithmetic on dates, times, timestamps and durations.
func (op operator) planTimes(a, b operand) (plan, error) {
	x, y := numberBeside(a, b.Type), numberBeside(b, a.Type)
	if op.symbol == "-" && (isMoment(x.Kind) || x.Kind == entry.KindTime || isMoment(y.Kind)) {
		if x, y, ok := comparedAs(a, b); ok {
			return difference(x, y), nil
		}
	}
	if commutes := op.symbol == "+" || op.symbol == "*"; commutes && timeRank(x.Kind) < timeRank(y.Kind) {
		p, err := op.planTimes(b, a)
		if err != nil {
			return p, err
		}
		return plan{[]entry.Type{p.in[1], p.in[0]}, p.out, func(c *call) rows.Column {
			slices.Reverse(c.args)
			slices.Reverse(c.given)
			c.sources = []*node{c.sources[1], c.sources[0]}
			return p.run(c)
		}}, nil
	}
	in, shifts := []entry.Type{x, y}, op.symbol == "+" || op.symbol == "-"
	switch pair := [2]entry.Kind{x.Kind, y.Kind}; {
	case pair == [2]entry.Kind{entry.KindDuration, entry.KindDuration} && op.symbol == "/":
		return plan{in, entry.Float64Type, func(c *call) rows.Column {
			c.args[0].Type, c.args[1].Type = entry.Int64Type, entry.Int64Type
			return onFloats(compute(op.floats))(c)
		}}, nil
	case pair == [2]entry.Kind{entry.KindDuration, entry.KindDuration} && op.symbol != "*",
		pair == [2]entry.Kind{entry.KindDuration, entry.KindInt64} && op.symbol == "*":
		return plan{in, x, compute(op.ints)}, nil
	case pair == [2]entry.Kind{entry.KindDate, entry.KindInt64} && shifts:
		return plan{in, x, shiftDays(op.ints)}, nil
	case pair == [2]entry.Kind{entry.KindTime, entry.KindDuration} && shifts:
		return plan{in, x, shiftClock(op.ints)}, nil
	case isMoment(x.Kind) && y.Kind == entry.KindDuration && shifts:
		x = withClock(x)
		if b.constant.Duration()%time.Microsecond != 0 {
			x.Scale = entry.Nanos
		}
		return plan{[]entry.Type{x, y}, x, shiftTicks(op.ints)}, nil
	}
	return plan{}, errTypes
}

// timeRank orders the operands of a sum or a product: a point in time, a duration, a number.
func timeRank(k entry.Kind) int {
	switch {
	case isMoment(k) || k == entry.KindTime:
		return 2
	case k == entry.KindDuration:
		return 1
	}
	return 0
}

// withClock returns a date's or a timestamp's type with a time of day in microseconds or finer.
func withClock(t entry.Type) entry.Type {
	if t.Kind == entry.KindDate {
		t.Kind = entry.KindDateTime
	}
	t.Scale = max(t.Scale, entry.Micros)
	return t
}

func difference(x, y entry.Type) plan {
	in := []entry.Type{x, y}
	if x.Kind == entry.KindDate {
		return plan{in, entry.Int64Type, func(c *call) rows.Column {
			for k := range c.args {
				c.args[k] = kernel.Convert[int32, int64](c.arena, &c.args[k], entry.Int64Type)
			}
			return compute(kernel.SubInts)(c)
		}}
	}
	return plan{in, entry.DurationType, func(c *call) rows.Column {
		later, earlier, out := kernel.Times(&c.args[0]), kernel.Times(&c.args[1]), rows.Alloc[time.Duration](c.arena, c.n)
		for i := range out {
			to, from := later(i), earlier(i)
			if out[i] = to.Sub(from); !from.Add(out[i]).Equal(to) {
				c.fail(i, ErrOverflow)
			}
		}
		return rows.FixedColumn(c.out, out, nil)
	}}
}

func shiftDays(op kernel.Arithmetic[int64]) func(*call) rows.Column {
	return func(c *call) rows.Column {
		from, days := kernel.Convert[int32, int64](c.arena, &c.args[0], entry.Int64Type), rows.Alloc[int64](c.arena, c.n)
		op(days, kernel.Read[int64](&from), kernel.Read[int64](&c.args[1]), c.fail)
		out := rows.Alloc[int32](c.arena, c.n)
		for i, n := range days {
			if out[i] = int32(n); int64(out[i]) != n {
				c.fail(i, ErrOverflow)
			}
		}
		return rows.FixedColumn(c.out, out, nil)
	}
}

// shiftClock goes round midnight.
func shiftClock(op kernel.Arithmetic[int64]) func(*call) rows.Column {
	return func(c *call) rows.Column {
		out := compute(op)(c)
		nanos := rows.Values[int64](&out)
		for i, n := range nanos {
			_, nanos[i] = kernel.FloorDiv(n, int64(24*time.Hour))
		}
		return out
	}
}

func shiftTicks(op kernel.Arithmetic[int64]) func(*call) rows.Column {
	return func(c *call) rows.Column {
		tick, by := 1e9/kernel.TicksPerSecond(c.out.Scale), &c.args[1]
		ticks := rows.Alloc[int64](c.arena, by.Len)
		for i, nanos := range rows.Values[int64](by) {
			if ticks[i] = nanos / tick; nanos%tick != 0 {
				c.failOn(1, i, fmt.Errorf("the duration is too fine for %s", c.out))
			}
		}
		*by = rows.FixedColumn(entry.Int64Type, ticks, nil)
		return compute(op)(c)
	}
}
