package kernel_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
)

func TestContainsAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		letters := "ab\x00é"[:1+random.IntN(5)]
		some := func(n int) string {
			text := make([]byte, random.IntN(n))
			for i := range text {
				text[i] = letters[random.IntN(len(letters))]
			}
			return string(text)
		}
		part, texts := some(1<<random.IntN(8)), kernel.NewText(nil, 0, 0)
		for range 2 + random.IntN(600) {
			texts.Add(some(30) + part[:min(len(part), random.IntN(2*len(part)+1))] + some(30))
		}
		c := texts.Column(entry.StringType)
		c = c.Slice(nil, random.IntN(2), c.Len-random.IntN(2))
		got := kernel.Contains(nil, &c, part)
		for i := range c.Len {
			if want := strings.Contains(c.Text(i), part); got.Get(i) != want {
				t.Fatalf("%q in %q: got %t", part, c.Text(i), !want)
			}
		}
	}
}
