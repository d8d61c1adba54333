package aggregate

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// meanScale is the least scale of a mean of decimals, as it is of their quotient.
const meanScale = 16

// planSum returns the type and the accumulators of a sum or a mean of values of type t.
func planSum(t entry.Type, mean bool) (entry.Type, func() Accumulator) {
	switch t = wide(t); t.Kind {
	case entry.KindFloat64:
		return t, func() Accumulator { return &floatSum{mean: mean} }
	case entry.KindInt64, entry.KindDuration, entry.KindDecimal:
		return exactType(t, mean), func() Accumulator { return &exactSum{of: t, mean: mean} }
	}
	return entry.AnyType, func() Accumulator { return &mixedSum{mean: mean} }
}

func exactType(of entry.Type, mean bool) entry.Type {
	switch {
	case mean && of.Kind == entry.KindInt64:
		return entry.Float64Type
	case mean && of.Kind == entry.KindDecimal:
		of.Scale = max(of.Scale, meanScale)
	}
	return of
}

// A floatTotal keeps NaN and the infinities apart, so that an overflow of the others shows.
// Four fit a cache line.
type floatTotal struct {
	tally  uint64 // the number of values, and above that which infinities there were
	finite float64
}

// NaN counts as both infinities, whose sum it is.
const (
	sawAbove = 1 << 63
	sawBelow = 1 << 62
	sawBoth  = sawAbove | sawBelow
)

func infinities(f float64) uint64 {
	switch {
	case f > 0:
		return sawAbove
	case f < 0:
		return sawBelow
	}
	return sawBoth
}

func (t floatTotal) count() int64 { return int64(t.tally &^ sawBoth) }

func (t floatTotal) plus(u floatTotal) floatTotal {
	return floatTotal{(t.tally + uint64(u.count())) | u.tally&sawBoth, t.finite + u.finite}
}

func (t floatTotal) result(mean bool) (float64, bool) {
	switch t.tally & sawBoth {
	case sawAbove:
		return math.Inf(1), true
	case sawBelow:
		return math.Inf(-1), true
	case sawBoth:
		return math.NaN(), true
	}
	sum := t.finite
	if mean {
		sum /= float64(max(t.tally, 1))
	}
	return sum, isFinite(sum)
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

type floatSum struct {
	fixed[floatTotal]
	mean bool
}

func (s *floatSum) Add(a *rows.Arena, ids []int32, values *rows.Column) {
	ids, values = present(a, ids, values)
	floats := rows.Values[float64](widened(a, values))
	if len(s.states) == 1 && s.states[0].addFinite(floats) {
		return
	}
	for from, to := range grow.Ahead(s.states, ids, 1) {
		addFloats(s.states, ids[from:to], floats[from:to])
	}
}

func addFloats(totals []floatTotal, ids []int32, floats []float64) {
	for i, f := range floats[:len(ids)] {
		t := &totals[ids[i]]
		if t.tally++; isFinite(f) {
			t.finite += f
		} else {
			t.tally |= infinities(f)
		}
	}
}

func (s *floatSum) Merge(_ *rows.Arena, ids []int32, states *rows.Column) {
	for i, u := range s.read(states) {
		s.states[ids[i]] = s.states[ids[i]].plus(u)
	}
}

func (s *floatSum) Finish(from, to int, fail rows.Fail) rows.Column {
	return results(entry.Float64Type, to-from, func(i int) (float64, bool) {
		f, fits := s.states[from+i].result(s.mean)
		return f, s.states[from+i].tally > 0 && check(fits, i, fail)
	})
}

func check(fits bool, group int, fail rows.Fail) bool {
	if !fits {
		fail(group, kernel.ErrOverflow)
	}
	return fits
}

// An exactTotal has 192 bits, which no number of 128-bit values can overflow.
type exactTotal struct {
	n              int64
	low, mid, high uint64
}

func (t *exactTotal) add(n int64, low, mid, high uint64) {
	low, carry := bits.Add64(t.low, low, 0)
	mid, carry = bits.Add64(t.mid, mid, carry)
	t.n, t.low, t.mid, t.high = t.n+n, low, mid, t.high+high+carry
}

func (t exactTotal) int64() (int64, bool) {
	sign := uint64(int64(t.low) >> 63)
	return int64(t.low), t.mid == sign && t.high == sign
}

func (t exactTotal) big() *big.Int {
	n := big.NewInt(int64(t.high))
	for _, word := range [...]uint64{t.mid, t.low} {
		n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(word))
	}
	return n
}

// float returns the float nearest to the total divided by n.
func (t exactTotal) float(n int64) float64 {
	if sum, ok := t.int64(); ok && -1<<53 <= sum && sum <= 1<<53 {
		return float64(sum) / float64(n)
	}
	f, _ := new(big.Rat).SetFrac(t.big(), big.NewInt(n)).Float64()
	return f
}

// quotient returns the total × 10^shift / n, rounded.
func (t exactTotal) quotient(shift int, n int64) (decimal.Num, bool) {
	sum := decimal128.New(int64(t.mid), t.low)
	if t.high != uint64(int64(t.mid)>>63) || !decimal.Fits(sum, entry.MaxPrecision) {
		return bigQuotient(t.big(), shift, n)
	} else if shift == 0 && n == 1 {
		return sum, true
	}
	return decimal.Div(sum, decimal128.FromI64(n), shift, decimal.HalfAway)
}

func bigQuotient(sum *big.Int, shift int, n int64) (decimal.Num, bool) {
	q := shifted(sum, shift)
	q.Quo(q.Add(q, big.NewInt(n/2*int64(sum.Sign()))), big.NewInt(n))
	if q.BitLen() > 127 {
		return decimal.Num{}, false
	}
	out := decimal128.FromBigInt(q)
	return out, decimal.Fits(out, entry.MaxPrecision)
}

func shifted(n *big.Int, digits int) *big.Int {
	return new(big.Int).Mul(n, decimal128.GetScaleMultiplier(digits).BigInt())
}

func divisor(n int64, mean bool) int64 {
	if mean {
		return max(n, 1)
	}
	return 1
}

// exactSum adds integers, durations or decimals of one scale.
type exactSum struct {
	fixed[exactTotal]
	of   entry.Type
	mean bool
}

func (s *exactSum) Add(a *rows.Arena, ids []int32, values *rows.Column) {
	ids, values = present(a, ids, values)
	totals := s.states
	if values = widened(a, values); values.Type.Kind == entry.KindDecimal {
		for i, d := range rows.Values[decimal.Num](values) {
			totals[ids[i]].add(1, d.LowBits(), uint64(d.HighBits()), uint64(d.HighBits()>>63))
		}
		return
	}
	integers := rows.Values[int64](values)
	if len(totals) == 1 {
		totals[0].addAll(integers)
		return
	}
	for from, to := range grow.Ahead(totals, ids, 1) {
		for i, n := range integers[from:to] {
			totals[ids[from+i]].add(1, uint64(n), uint64(n>>63), uint64(n>>63))
		}
	}
}

func (s *exactSum) Merge(_ *rows.Arena, ids []int32, states *rows.Column) {
	for i, u := range s.read(states) {
		s.states[ids[i]].add(u.n, u.low, u.mid, u.high)
	}
}

func (s *exactSum) Finish(from, to int, fail rows.Fail) rows.Column {
	totals, out := s.states[from:to], exactType(s.of, s.mean)
	quotient := func(i int) (decimal.Num, bool) {
		return totals[i].quotient(int(out.Scale-s.of.Scale), divisor(totals[i].n, s.mean))
	}
	switch out.Kind {
	case entry.KindFloat64:
		return results(out, len(totals), func(i int) (float64, bool) {
			return totals[i].float(divisor(totals[i].n, true)), totals[i].n > 0
		})
	case entry.KindDecimal:
		return results(out, len(totals), func(i int) (decimal.Num, bool) {
			d, fits := quotient(i)
			return d, totals[i].n > 0 && check(fits, i, fail)
		})
	}
	return results(out, len(totals), func(i int) (int64, bool) {
		n, fits := totals[i].int64()
		if s.mean {
			d, _ := quotient(i)
			n, fits = decimal.Int64(d)
		}
		return n, totals[i].n > 0 && check(fits, i, fail)
	})
}
