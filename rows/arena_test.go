package rows_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/rows"
)

func TestArenaGivesNoByteTwice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var a rows.Arena
	for range 200 {
		given := make([][]byte, r.IntN(20))
		for k := range given {
			room := rows.Alloc[byte](&a, r.IntN(1<<r.IntN(17)))
			given[k] = append(room[:0], bytes.Repeat([]byte{byte(k)}, cap(room))...)
		}
		for k, room := range given {
			if bytes.Count(room, []byte{byte(k)}) != len(room) {
				t.Fatalf("slice %d of %d was overwritten", k, len(given))
			}
		}
		a.Reset()
	}
}

func TestArenaAllocatesNothingForAChunkLikeTheLast(t *testing.T) {
	var a rows.Arena
	allocations := testing.AllocsPerRun(5, func() {
		for _, size := range []int{500_000, 100, 40_000, 40_000, 200_000} {
			rows.Alloc[byte](&a, size)
		}
		a.Reset()
	})
	if allocations != 0 {
		t.Errorf("got %v allocations a chunk, want none", allocations)
	}
}
