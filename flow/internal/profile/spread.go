package profile

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/summary"
	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/rows"
)

// familyOf names the kinds whose values lie on one axis, or returns the null kind for one that has none.
func familyOf(kind entry.Kind) entry.Kind {
	switch {
	case kind.IsNumber():
		return entry.KindFloat64
	case kind.IsTimestamp(), kind == entry.KindDate, kind == entry.KindTime, kind == entry.KindDuration:
		return kind
	}
	return entry.KindNull
}

// points returns where values lie on their axis: timestamps in microseconds, and other times in their own ticks.
func points(a *rows.Arena, values *rows.Column) []float64 {
	t := values.Type
	if t.Kind.IsNumber() {
		return rows.Values[float64](new(aggregate.NearestFloats(a, values)))
	}
	out, unit := rows.Alloc[float64](a, values.Len), 1.0
	if t.Kind == entry.KindDate {
		for i, days := range rows.Values[int32](values) {
			out[i] = float64(days)
		}
		return out
	}
	if t.Kind.IsTimestamp() {
		unit = math.Pow10(entry.Micros - int(t.Scale))
	}
	for i, ticks := range rows.Values[int64](values) {
		out[i] = float64(ticks) * unit
	}
	return out
}

// A spread holds what has been seen of the values of one family.
type spread struct {
	extent
	fractions    bool // some value may lie between two whole points
	notFinite    int64
	mean, stdDev aggregate.Accumulator
	sample       reservoir[float64]
}

func newSpread(samples *schedule) *spread {
	return &spread{mean: single(meanOf), stdDev: single(stdDevOf), sample: reservoir[float64]{schedule: samples}}
}

func (s *spread) add(v *variant) {
	t := v.values.Type
	s.extent.add(v)
	s.fractions = s.fractions || t.Kind.IsFloat() || t.Scale > 0
	s.notFinite += int64(v.notFinite)
	s.mean.Merge(nil, []int32{0}, &v.mean)
	s.stdDev.Merge(nil, []int32{0}, &v.spread)
}

func (s *spread) offer(v *variant, from, n int) {
	offered := v.points[from : from+n]
	if v.notFinite > 0 {
		offered = slices.DeleteFunc(slices.Clone(offered), func(f float64) bool { return !isFinite(f) })
	}
	s.sample.offer(len(offered), func(i int, _ float64) float64 { return offered[i] })
}

func (s *spread) summary() *summary.Spread {
	out := &summary.Spread{NotFinite: s.notFinite, Approximate: s.sample.partial()}
	if s.sample.seen == 0 {
		return out
	}
	if mean := result(s.mean); !mean.IsNull() {
		out.Mean = s.value(mean.Float())
	}
	if s.min.Kind().IsNumber() {
		out.StdDev = result(s.stdDev)
	}
	sample := rows.FixedColumn(entry.Float64Type, s.sample.items, nil)
	quantile := func(fraction float64) entry.Value {
		bound, _ := bind(argument.Quantile(fraction), entry.Float64Type)
		return s.value(result(reduce(nil, bound, make([]int32, sample.Len), &sample)).Float())
	}
	out.P05, out.P25, out.Median, out.P75, out.P95 = quantile(0.05), quantile(0.25), quantile(0.5), quantile(0.75), quantile(0.95)
	out.Histogram = s.histogram()
	return out
}

func pointOf(v entry.Value) float64 { return points(nil, new(rows.ColumnOf(nil, []entry.Value{v})))[0] }

// value returns what lies at a point.
func (s *spread) value(point float64) entry.Value {
	t := s.min.Type()
	switch {
	case t.Kind.IsNumber():
		return entry.Float("", point).Value
	case point <= pointOf(s.min):
		return s.min
	case point >= pointOf(s.max):
		return s.max
	case t.Kind.IsTimestamp():
		t.Scale = entry.Micros
	}
	return entry.Fixed(&t, uint64(int64(math.Round(point))), 0)
}

// histogram gives whole points bins of a whole width, so that no bin stands out for holding one point more.
func (s *spread) histogram() []int64 {
	const most = 10
	low, high := pointOf(s.min), pointOf(s.max)
	width, bins := high/most-low/most, most
	switch {
	case width == 0:
		return []int64{s.sample.seen}
	case !s.fractions && width < 1<<40:
		width = math.Ceil((high - low + 1) / most)
		bins = int((high-low)/width) + 1
	}
	counts := make([]int64, bins)
	for _, point := range s.sample.items {
		at := (point - low) / width
		if math.IsInf(at, 0) {
			at = point/width - low/width
		}
		counts[min(int(at), bins-1)]++
	}
	for i, n := range counts {
		counts[i] = s.sample.scale(n)
	}
	counts[0], counts[bins-1] = max(counts[0], 1), max(counts[bins-1], 1) // a sample may lack the least and the greatest
	return counts
}
