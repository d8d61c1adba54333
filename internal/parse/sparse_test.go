package parse_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
)

func TestMostlyEmptyFieldsAgreeWithValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"7", "-123456789012", "007", "1.5", "-133.33333333333334", "1e3", "true", "False", "2027-01-02", "x"}
	for _, to := range []entry.Type{entry.Int64Type, entry.Int16Type, entry.Float64Type, entry.DecimalType(20, 2), entry.BoolType, entry.DateType} {
		for _, oneIn := range []int{1, 3, 20, 10_000} {
			f := parse.Fields{Bounds: []int32{0}, Len: 999, Stride: 1, Gap: 1, EmptyIsNull: true}
			for range f.Len {
				if random.IntN(oneIn) == 0 {
					f.Data = append(f.Data, texts[random.IntN(len(texts))]...)
				}
				f.Data = append(f.Data, ',')
				f.Bounds = append(f.Bounds, int32(len(f.Data)))
			}
			f.Data = slices.Grow(f.Data, 64)
			want := func(row int) entry.Value {
				v, _ := parse.Value(f.At(row), &to)
				return v
			}
			c := f.Column(nil, to, want)
			for row := range f.Len {
				if got := c.Value(row); got.String() != want(row).String() {
					t.Fatalf("%q as %s: got %s, want %s", f.At(row), to, got, want(row))
				}
			}
		}
	}
}
