package keys_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/rows"
)

func TestRangesAgreeWithASearch(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		n, types := 1+r.IntN(500), []entry.Type{testrows.Pick(r, testrows.Scalars...), entry.StringType}
		chunk := testrows.Random(r, n, types)
		encoded := keys.Encode(nil, n, []keys.Field{{Type: types[0], Descending: seed%2 == 0}, {Type: types[1]}}, []rows.Column{*chunk.Column(0), *chunk.Column(1)})
		bounds := make([][]byte, r.IntN(1<<r.IntN(8)))
		for i := range bounds {
			bounds[i] = encoded.Bytes(r.IntN(n))
		}
		slices.SortFunc(bounds, bytes.Compare)
		bounds = slices.CompactFunc(bounds, bytes.Equal)
		ids := make([]int32, n)
		keys.NewRanges(bounds).Find(nil, &encoded, ids)
		for i, id := range ids {
			if below, equal := slices.BinarySearchFunc(bounds, encoded.Bytes(i), bytes.Compare); int(id/2) != below || id%2 == 1 != equal {
				t.Fatalf("seed %d: key %x is in range %d of %x", seed, encoded.Bytes(i), id, bounds)
			}
		}
	}
}
