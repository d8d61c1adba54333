package decimal

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestScaleFloatAgreesWithSpelling(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		f := float64(r.Int64()>>r.IntN(63)*int64(1-2*r.IntN(2))) / math.Pow10(r.IntN(20))
		f = []float64{f, f, f, math.Nextafter(f, 0), math.Float64frombits(r.Uint64()), math.NaN(), math.Inf(1)}[r.IntN(7)]
		scale := uint8(r.IntN(30))
		d, spelt := OfFloat(f)
		want, whole := Shift(d.Unscaled, int(scale)-int(d.Scale), Exact)
		if got, ok := ScaleFloat(f, scale); ok != (spelt && whole) || ok && got != want {
			t.Fatalf("%v at scale %d: got %v, %v; want %v, %v", f, scale, got, ok, want, spelt && whole)
		}
	}
}
