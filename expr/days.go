package expr

import (
	"math"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// safeDays is how far from 1970 the start of a day's year fits a timestamp of any scale.
const safeDays = 100_000

// byDay marks a function that depends only on the day of its first operand, and cannot fail within
// safeDays. Where a chunk has many rows to a day, it is computed once for each day.
func (fn function) byDay() function {
	return fn.amended(func(p *plan, _ []operand) error {
		if !p.in[0].Kind.IsTimestamp() || kernel.Location(p.in[0]) != time.UTC {
			return nil
		}
		byRow := p.run
		p.run = func(c *call) rows.Column {
			midnights, at, ok := c.days()
			if !ok {
				return byRow(c)
			}
			daily := *c
			daily.n, daily.live, daily.args = midnights.Len, nil, slices.Concat([]rows.Column{midnights}, c.args[1:])
			return new(byRow(&daily)).Take(c.arena, at)
		}
		return nil
	})
}

// days returns the midnights that the live rows of the first operand span, if they are few, and each row's among them.
func (c *call) days() (midnights rows.Column, at []int32, ok bool) {
	times := &c.args[0]
	ticks, perDay := rows.Values[int64](times), kernel.TicksPerSecond(times.Type.Scale)*kernel.SecondsPerDay
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for i, t := range ticks {
		if c.isLive(i) {
			least, most = min(least, t), max(most, t)
		}
	}
	first, _ := kernel.FloorDiv(least, perDay)
	last, _ := kernel.FloorDiv(most, perDay)
	if least > most || first < -safeDays || last > safeDays || last-first >= int64(c.n/4) {
		return midnights, nil, false
	}
	starts := rows.Alloc[int64](c.arena, int(last-first)+1)
	for k := range starts {
		starts[k] = (first + int64(k)) * perDay
	}
	at = rows.Alloc[int32](c.arena, c.n)
	for i, t := range ticks {
		at[i] = int32(uint64(min(max(t, least), most)-starts[0]) / uint64(perDay))
	}
	return rows.FixedColumn(times.Type, starts, nil), at, true
}
