package snappy_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	reference "github.com/klauspost/compress/snappy"

	"github.com/rowmill/rowmill/internal/snappy"
)

// sample mixes literals and repeats, of lengths and distances on both sides of every limit.
func sample(r *rand.Rand, size int) []byte {
	data, longest, alphabet := make([]byte, 0, size), 1<<r.IntN(9), 1<<(1+r.IntN(8))
	for len(data) < size {
		for range r.IntN(1 + longest>>r.IntN(6)) {
			data = append(data, byte(r.IntN(alphabet)))
		}
		if len(data) > 0 {
			from := len(data) - 1 - r.IntN(min(len(data), 1<<r.IntN(19)))
			for k := range 1 + r.IntN(4+longest) {
				data = append(data, data[from+k])
			}
		}
	}
	return slices.Clip(data[:size])
}

func TestBlocksAgreeWithAnotherCodec(t *testing.T) {
	var e snappy.Encoder
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		want := sample(r, r.IntN(1<<(4+r.IntN(4)*5)))
		cut := r.IntN(1 + len(want)/8)
		ours := e.Append([]byte("x"), want[:cut], want[cut:])[1:]
		if got, err := reference.DecodeStrict(nil, ours); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: the block does not hold the data: %v", seed, err)
		}
		theirs := s2.EncodeSnappyBetter(nil, want)
		if len(ours) > 2*len(theirs)+2048 {
			t.Errorf("seed %d: %d bytes, where %d would do", seed, len(ours), len(theirs))
		}
		for _, block := range [][]byte{ours, theirs} {
			got := make([]byte, len(want))
			if err := snappy.Decode(got, block); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("seed %d: decoding gave other data: %v", seed, err)
			}
		}
	}
}

func TestDamagedBlockIsRefusedOrReadAsByAnotherCodec(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 1))
		size := r.IntN(2000)
		block := s2.EncodeSnappy(nil, sample(r, size))
		if block[r.IntN(len(block))] = byte(r.Uint32()); seed%8 == 0 {
			block = block[:r.IntN(len(block))]
		}
		guarded := bytes.Repeat([]byte{0xA5}, size+256)
		got := guarded[128:][:size]
		err := snappy.Decode(got, block)
		if bytes.Count(guarded[:128], []byte{0xA5})+bytes.Count(guarded[128+size:], []byte{0xA5}) != 256 {
			t.Fatalf("seed %d: wrote outside the buffer", seed)
		}
		if stated, _ := s2.DecodedLen(block); stated != size || len(block) == 0 {
			if err == nil {
				t.Fatalf("seed %d: took %d bytes for %d", seed, stated, size)
			}
			continue
		}
		want, refusal := reference.DecodeStrict(nil, block)
		if err == nil && refusal != nil { // without assembly, s2's additions to the format are read too
			want, refusal = s2.Decode(nil, block)
		}
		if (err == nil) != (refusal == nil) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("seed %d: got %v, where the other gave %v", seed, err, refusal)
		}
	}
}
