package hashtable

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/rows"
)

func TestDirectKnowsWhatItWasGiven(t *testing.T) {
	for _, middle := range []int64{0, -7, math.MaxInt64, math.MinInt64} {
		r, want := rand.New(rand.NewPCG(1, 0)), map[int64]int32{}
		var d Direct
		for next := range int32(200) {
			key := middle + r.Int64N(2*int64(next)+1) - int64(next)
			if _, known := want[key]; !known {
				want[key] = next
			}
			if !d.Cover(key, 1024) || d.Number(key, next) != want[key] {
				t.Fatalf("%d did not get the number %d", key, want[key])
			}
		}
		if d.Cover(middle+1<<20, 1024) || d.Cover(middle-1<<20, 1024) {
			t.Error("it grew past its limit")
		}
		keys, ids, valid := make([]int64, 4000), make([]int32, 4000), rows.NewBitmap(nil, 4000, true)
		for i := range keys {
			if keys[i] = middle + int64(i) - 2000; i%3 == 0 {
				valid.Clear(i)
			}
		}
		d.Find(keys, valid, ids)
		for i, key := range keys {
			id, known := want[key]
			if !known || !valid.Get(i) {
				id = -1
			}
			if ids[i] != id {
				t.Fatalf("%d has the number %d, want %d", key, ids[i], id)
			}
		}
	}
}
