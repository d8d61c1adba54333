package rows_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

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

func TestStructsLeaveNoTraceInReusedMemory(t *testing.T) {
	type item struct {
		Name  *string
		Count *int64
		Done  bool
		At    *time.Time
	}
	full := item{new("a"), new(int64(7)), true, new(time.Unix(5, 0).UTC())}
	var a rows.Arena
	dirt := rows.Alloc[byte](&a, 10_000)
	copy(dirt, bytes.Repeat([]byte{0xFF}, len(dirt)))
	a.Reset()
	want := []item{{}, full, {}}
	chunk, err := rows.FromStructsIn(&a, want)
	if err != nil {
		t.Fatal(err)
	}
	decoder, err := rows.NewStructDecoder[item](chunk.Schema())
	if err != nil {
		t.Fatal(err)
	}
	if got := decoder.DecodeInto([]item{full, {}, full, full}, chunk, nil); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
