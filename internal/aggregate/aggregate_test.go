package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

func TestMergingStatesIsLikeAddingTheirValues(t *testing.T) {
	const groups, n = 5, 60
	v := expr.Col("v")
	aggregates := []expr.Aggregate{
		expr.Count(), v.Count(), v.CountDistinct(), v.Sum(), v.Mean(), v.Min(), v.Max(), v.First(), v.Last(),
		v.Collect(), v.CollectDistinct(), v.Variance(), v.StdDev(), v.Quantile(0.3),
	}
	cents := entry.DecimalType(entry.MaxPrecision, 2)
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		values, ids := make([]entry.Value, n), make([]int32, n)
		for i := range values {
			x := r.Int64N(9)
			kinds := []entry.Value{entry.Int("", x).Value, entry.Float("", float64(x)/4).Value, entry.Fixed(&cents, uint64(25*x), 0)}
			if ids[i] = r.Int32N(groups - 1); r.IntN(4) > 0 {
				values[i] = kinds[[]int{0, 1, 2, r.IntN(3)}[seed%4]]
			}
		}
		chunk := rows.New(nil, n, []string{"v"}, []rows.Column{rows.ColumnOf(nil, values)})
		for _, a := range aggregates {
			b, err := Bind(a, chunk.Schema())
			if err != nil {
				t.Fatal(err)
			}
			over := func(from, to int) Accumulator {
				states := b.New()
				states.Grow(groups)
				states.Add(nil, ids[from:to], new(b.Values(chunk.Slice(from, to), nil)))
				return states
			}
			cut := 1 + r.IntN(n-1)
			merged := over(0, cut)
			merged.Merge(nil, []int32{0, 1, 2, 3, 4}, new(over(cut, n).States(0, groups)))
			got, want := merged.Finish(0, groups, nil), over(0, n).Finish(0, groups, nil)
			for i := range groups {
				if g, w := got.Value(i), want.Value(i); !g.Equal(w) && (w.Kind() != entry.KindFloat64 || !(math.Abs(g.Float()-w.Float()) < 1e-12)) {
					t.Fatalf("seed %d: %v of group %d is %v, want %v", seed, a, i, g, w)
				}
			}
		}
	}
}

func TestNthAgreesWithASort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		values := make([]float64, 1+r.IntN(50))
		for i := range values {
			values[i] = float64(r.IntN(20))
		}
		k, sorted := r.IntN(len(values)), slices.Sorted(slices.Values(values))
		if got := nth(values, k); got != sorted[k] || slices.Min(values[k:]) != got {
			t.Fatalf("rank %d of %v is %v", k, values, got)
		}
	}
}
