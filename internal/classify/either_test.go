package classify

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEitherFindsBothBytesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 63, 64, 65, 8191, 8192, 8193, 20_000} {
		text, want := make([]byte, size), []int(nil)
		for i := range text {
			if text[i] = "abcd\x00"[random.IntN(5)]; text[i] == 'a' || text[i] == 'b' {
				want = append(want, i)
			}
		}
		if got := slices.Collect(Either(text, 'a', 'b')); !slices.Equal(got, want) {
			t.Errorf("in %d bytes: got %d positions, want %d", size, len(got), len(want))
		}
	}
}
