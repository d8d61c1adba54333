package aggregate

import (
	"math"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

func TestVarianceTellsAnOverflowFromAValueThatIsNotFinite(t *testing.T) {
	b, err := Bind(expr.Col("v").Variance(), rows.NewSchema(entry.Field{Name: "v", Type: entry.Float64Type}))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		values    []float64
		overflows bool
	}{
		{[]float64{1e308, -1e308, 0, 1}, true},
		{[]float64{1, 2, -1e308, 1e308, 1e308}, true},
		{[]float64{1e308, -1e308, math.Inf(1), 0}, false},
		{[]float64{math.NaN(), 1e308, -1e308}, false},
	} {
		for cut := range c.values {
			all := single(b)
			for _, part := range [][]float64{c.values[:cut], c.values[cut:]} {
				own := single(b)
				own.Add(nil, make([]int32, len(part)), new(rows.FixedColumn(entry.Float64Type, part, nil)))
				all.Merge(nil, []int32{0}, new(own.States(0, 1)))
			}
			failed := false
			got := all.Finish(0, 1, func(int, error) bool { failed = true; return true })
			if failed != c.overflows || !failed && !math.IsNaN(got.Value(0).Float()) {
				t.Errorf("%v, cut at %d: got %v, and failed is %v", c.values, cut, got.Value(0), failed)
			}
		}
	}
}

func single(b Bound) Accumulator {
	a := b.New()
	a.Grow(1)
	return a
}
