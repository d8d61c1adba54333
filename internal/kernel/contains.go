package kernel

import (
	"math/bits"
	"strings"

	"github.com/rowmill/rowmill/internal/classify"
	"github.com/rowmill/rowmill/rows"
)

// Contains returns a set bit for each value of a string column that has part in it.
// It searches only the values in which three of part's bytes lie as they do in part.
func Contains(a *rows.Arena, c *rows.Column, part string) rows.Bitmap {
	found := rows.NewBitmap(a, c.Len, part == "")
	if part == "" {
		return found
	}
	last := min(len(part), classify.Width) - 1
	middle := last / 2
	first := int(c.Offsets[0])
	text := c.Data[first:c.Offsets[c.Len]]

	const batchWords = 128
	var masks [batchWords + 1][4]uint64
	next := 0 // the first row that is not settled
	for from := 0; from < len(text); from += batchWords * classify.Width {
		batch := text[from:min(from+len(masks)*classify.Width, len(text))]
		classify.Match(masks[:], batch, [4]byte{part[0], part[middle], part[last], part[0]})
		for w := range min(batchWords, classify.Words(len(batch))) {
			here, after := &masks[w], &masks[w+1] // what lies past the text can only add places to search
			places := here[0] & (here[1]>>middle | after[1]<<(64-middle)) & (here[2]>>last | after[2]<<(64-last))
			for ; places != 0; places &= places - 1 {
				at := int32(first + from + w*classify.Width + bits.TrailingZeros64(places))
				for next < c.Len && c.Offsets[next] <= at {
					if c.Offsets[next+1] > at && strings.Contains(c.Text(next)[at-c.Offsets[next]:], part) {
						found.Set(next)
					}
					next++
				}
			}
		}
	}
	return found
}
