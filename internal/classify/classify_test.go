package classify

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEveryVersionAgreesWithALoop(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	set := [4]byte{'"', ',', '\n', 0xAC}
	for range 2000 {
		text, alphabet := make([]byte, r.IntN(400)), ",a\"\n-\x00\x7F\xAC\xA2"[:1+r.IntN(9)]
		want, wantASCII, wantCommas := make([][4]uint64, Words(len(text))), true, []int32{}
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
			wantASCII = wantASCII && text[i] < 0x80
			if k := slices.Index(set[:], text[i]); k >= 0 {
				want[i/Width][k] |= 1 << (i % Width)
			}
			if text[i] == ',' {
				wantCommas = append(wantCommas, int32(i+1))
			}
		}
		got := make([][4]uint64, len(want))
		if ascii := Match(got, text, set); ascii != wantASCII || !slices.Equal(got, want) {
			t.Fatalf("Match(%q) = %x, %v", text, got, ascii)
		}
		clear(got)
		if ascii := matchPortable(got, append(text, make([]byte, Width)...), set); ascii != wantASCII || !slices.Equal(got, want) {
			t.Fatalf("matchPortable(%q) = %x, %v", text, got, ascii)
		}
		var commas []uint64
		for _, masks := range want {
			commas = append(commas, masks[1])
		}
		for _, find := range []func([]int32, []uint64, int32){Positions, positionsPortable} {
			out := make([]int32, len(wantCommas), len(wantCommas)+Spare)
			if find(out, commas, 1); !slices.Equal(out, wantCommas) {
				t.Fatalf("%q: got commas before %v, want %v", text, out, wantCommas)
			}
		}
	}
}
