package profile

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNthAgreesWithASort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		hashes, shift := make([]uint64, 1+r.IntN(600)), r.IntN(64)
		for i := range hashes {
			hashes[i] = r.Uint64() >> shift
		}
		sorted := slices.Compact(slices.Sorted(slices.Values(hashes)))
		counts, k := tallies{all: countHashes(nil, hashes)}, r.IntN(len(sorted))
		if got := counts.nth(k, slices.Max(hashes)); got != sorted[k] {
			t.Fatalf("hash %d of %d is %d, want %d", k, len(sorted), got, sorted[k])
		}
	}
}
