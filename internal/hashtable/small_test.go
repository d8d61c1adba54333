package hashtable_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/internal/hashtable"
)

func TestSmallNumbersWordsUntilItIsFull(t *testing.T) {
	var table hashtable.Small
	for _, most := range []int{0, 1, 100, 32768, 1 << 20} {
		table.Reset(most)
		r, want, id := rand.New(rand.NewPCG(1, 0)), map[uint64]int32{}, make([]int32, 1)
		for word := uint64(0); ; word = r.Uint64N(uint64(2*len(want))) << r.IntN(2) << 40 {
			added, ok := hashtable.InsertSmall(nil, &table, []uint64{word}, id)
			if !ok {
				break
			}
			_, known := want[word]
			if !known {
				want[word] = int32(len(want))
			}
			if id[0] != want[word] || known != (len(added) == 0) {
				t.Fatalf("%d has the number %d, want %d; added %v", word, id[0], want[word], added)
			}
		}
		if len(want) < min(most, 32768) {
			t.Errorf("with room for %d, it took %d", most, len(want))
		}
	}
}
