//go:build !purego

package jsonread

import (
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/rows"
)

func TestWithoutVectors(t *testing.T) {
	defer func(was bool) { vectors = was }(vectors)
	vectors = false
	t.Run("documents", TestDocumentsAgreeWithEncodingJSON)
	t.Run("lines", TestLinesAgreeWithEncodingJSON)
	t.Run("layouts", TestOtherLayoutsAgreeWithEncodingJSON)
}

func TestBalancedAgreesWithItsTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		text := rows.Alloc[byte](nil, r.IntN(300))
		alphabet := []string{`{[}]"\x`, `{}"\\\\\xx`, `{[]}"xxxxxxxxxxxxxxxxxxxxxxxxxxxxx`}[r.IntN(3)]
		for i := range text[:cap(text)] {
			text[:cap(text)][i] = alphabet[r.IntN(len(alphabet))]
		}
		copy(text, "[[[")
		if got, want := balanced(text), balancedPortable(text); got != want {
			t.Fatalf("%q: got %d, want %d", text, got, want)
		}
	}
}
