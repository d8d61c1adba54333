package csvread

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestUndoublingUndoesDoubling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		want, oneIn := make([]byte, random.IntN(300)), 1<<random.IntN(8)
		for i := range want {
			if want[i] = byte('a' + i%26); random.IntN(oneIn) == 0 {
				want[i] = quote
			}
		}
		doubled := strings.ReplaceAll(string(want), `"`, `""`)
		content := slices.Clip([]byte(doubled + strings.Repeat(`"`, random.IntN(70))))[:len(doubled)]
		if got := appendUndoubled([]byte("kept"), content); string(got) != "kept"+string(want) {
			t.Fatalf("%s: got %s", doubled, got)
		}
	}
}
