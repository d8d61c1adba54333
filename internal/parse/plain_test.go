package parse

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func TestAColumnOfLongFractionsAgreesWithExactFloat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	fields := Fields{Bounds: []int32{0}, Len: 20_000, Stride: 1}
	for range fields.Len {
		places := []int{-1, r.IntN(19)}[r.IntN(2)]
		text := strconv.AppendFloat(nil, r.NormFloat64()*math.Pow10(r.IntN(11)-2), 'f', places, 64)
		if r.IntN(20) == 0 {
			text[r.IntN(len(text))] = 'x'
		}
		fields.Data = append(fields.Data, text...)
		fields.Bounds = append(fields.Bounds, int32(len(fields.Data)))
	}
	fields.Data = rows.Clone(nil, fields.Data)
	c := fields.Column(nil, entry.Float64Type, func(int) entry.Value { return entry.Value{} })
	for i, got := range rows.Values[float64](&c) {
		if want, ok := ExactFloat(fields.At(i)); c.IsNull(i) == ok || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s gives %v, want %v, %v", fields.At(i), c.Value(i), want, ok)
		}
	}
}
