package aggregate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

func TestOneGroupIsLikeOneOfSeveral(t *testing.T) {
	v := expr.Col("v")
	anything := []expr.Aggregate{expr.Count(), v.Count(), v.Min(), v.Max(), v.First(), v.Last()}
	numeric := append([]expr.Aggregate{v.Sum(), v.Mean(), v.Variance()}, anything...)
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		kind, values := seed%4, make([]entry.Value, 2+r.IntN(12))
		for i := range values {
			choices := []entry.Entry{
				entry.Int("", []int64{0, -1, 7, 1 << 32, -1 << 40, math.MaxInt64, math.MinInt64}[r.IntN(7)]),
				entry.Float("", 1e6+r.NormFloat64()),
				entry.Float("", []float64{0, math.Copysign(0, -1), 1.5, math.MaxFloat64, math.Inf(1), math.NaN()}[r.IntN(6)]),
				entry.String("", []string{"", "\x00", "a", "a\x00", "é", "abcdefgh", "abcdefgha", "abcdefghb"}[r.IntN(8)]),
			}
			if i == 0 || r.IntN(4) > 0 {
				values[i] = choices[kind].Value
			}
		}
		chunk := rows.New(nil, len(values), []string{"v"}, []rows.Column{rows.ColumnOf(nil, values)})
		aggregates, cut := numeric, 1+r.IntN(len(values)-1)
		if kind == 3 {
			aggregates = anything
		}
		for _, a := range aggregates {
			b, err := Bind(a, chunk.Schema())
			if err != nil {
				t.Fatal(err)
			}
			among := func(groups int) entry.Value {
				states := b.New()
				states.Grow(groups)
				for _, part := range []rows.Rows{chunk.Slice(0, cut), chunk.Slice(cut, len(values))} {
					states.Add(nil, make([]int32, part.Len()), new(b.Values(part, nil)))
				}
				return new(states.Finish(0, 1, func(int, error) bool { return true })).Value(0)
			}
			got, want := among(1), among(2)
			rounded := a.String() == v.Variance().String() && got.Kind() == want.Kind() && math.Abs(got.Float()-want.Float()) <= 1e-6*want.Float()
			if got.String() != want.String() && !rounded {
				t.Fatalf("%v of %v is %v, want %v", a, values, got, want)
			}
		}
	}
}
