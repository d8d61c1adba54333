package extractor

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A block of regular lines is read by a quicker path than one with an odd line in it.
func TestOddCSVReadsAlikeInBlocksOfAnySize(t *testing.T) {
	headers := []string{"a\n", "a\r\n", "a,b\n", "a,b\r\n", "a,b,c\n1,2,3\n"}
	pieces := []string{"1", "2.5", "x", "é", "\xff", "NA", "#", "2024-01-02", `"`, `""`, `"y"`, " ", "\t", ",", ",", "\n", "\n", "\n", "\r\n", "\r"}
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 1))
		var text strings.Builder
		text.WriteString(headers[r.IntN(len(headers))])
		for range r.IntN(14) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		e := csvText(text.String()).Separator(',')
		e = []CSVExtractor{e, e.SkipEmptyRows(true), e.Ragged(), e.SkipPrefix("#"), e.Trim(true)}[seed%5]
		read := func(blockSize int) string {
			e.input.blockSize = blockSize
			got := readCSV(t, e, Scan{})
			return fmt.Sprint(&got, got.faults)
		}
		want := read(0)
		for _, size := range []int{1, 7} {
			if got := read(size); got != want {
				t.Fatalf("seed %d, %q in blocks of %d:\n got %s\nwant %s", seed, &text, size, got, want)
			}
		}
	}
}
