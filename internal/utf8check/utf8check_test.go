package utf8check

import (
	"bytes"
	"testing"
	"unicode/utf8"
)

// The bytes on either side of every edge in the definition of UTF-8.
var edges = []byte{0, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xEC, 0xED, 0xEE, 0xEF, 0xF0, 0xF1, 0xF3, 0xF4, 0xF5, 0xFF}

func TestValidAgreesWithTheStandardLibrary(t *testing.T) {
	for _, c := range []struct{ size, at int }{{128, 0}, {128, 30}, {128, 61}, {128, 63}, {128, 124}, {200, 126}, {193, 189}, {200, 190}} {
		text := bytes.Repeat([]byte("x"), c.size)
		for n := range len(edges) * len(edges) * len(edges) * len(edges) {
			for i := range 4 {
				text[c.at+i], n = edges[n%len(edges)], n/len(edges)
			}
			if got := Valid(text); got != utf8.Valid(text) {
				t.Fatalf("% x at %d of %d: got %v", text[c.at:c.at+4], c.at, c.size, got)
			}
		}
	}
}
