//go:build !purego

package utf8check

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/cpu"
)

const (
	stride   = 64
	lookBack = utf8.UTFMax - 1
)

// validPrefix checks the first n bytes, after which a character starts.
func validPrefix(text []byte) (n int, ok bool) {
	if !cpu.X86.HasAVX2 || len(text) < 2*stride {
		return 0, true
	}
	var first [lookBack + stride]byte
	copy(first[lookBack:], text)
	n = len(text) &^ (stride - 1)
	ok = validAVX2(&first[lookBack], stride, &faults) && validAVX2(&text[stride], n-stride, &faults)
	for n--; ok && !utf8.RuneStart(text[n]); { // the last character may be cut short
		n--
	}
	return n, ok
}

// validAVX2 checks each of n bytes against the three before it. n is a positive multiple of the stride.
//
//go:noescape
func validAVX2(text *byte, n int, faults *[3][16]byte) bool

// faults finds the pairs of bytes that cannot be neighbours, after Keiser and Lemire, "Validating
// UTF-8 in less than one instruction per byte". Each bit is one kind of pair, and is set in
// all three tables at the pair's first three half-bytes.
var faults = func() (tables [3][16]byte) {
	const anything, continuation, leader = "0123456789abcdef", "89ab", "cdef"
	for bit, nibbles := range [8][3]string{
		{leader, anything, "01234567" + leader}, // cut short
		{"01234567", anything, continuation},    // no leader
		{"c", "01", continuation},               // two bytes where one would do
		{"e", "0", "89"},                        // three where two would
		{"e", "d", "ab"},                        // a surrogate
		{"f", "056789abcdef", "8"},              // four where three would, or too large
		{"f", "456789abcdef", "9ab"},            // too large
		{continuation, anything, continuation},  // wrong unless a leader further back asks for it
	} {
		for i, set := range nibbles {
			for _, digit := range set {
				tables[i][strings.IndexRune(anything, digit)] |= 1 << bit
			}
		}
	}
	return tables
}()
