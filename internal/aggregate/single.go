package aggregate

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/internal/opcode"
	"github.com/rowmill/rowmill/rows"
)

// These loops serve an accumulator of one group. They keep its state in registers, where
// the loops for many groups would wait at every row for the store of the row before.

// addFinite adds floats in order, unless the sum is not finite.
func (t *floatTotal) addFinite(floats []float64) (added bool) {
	sum := t.finite
	for _, f := range floats {
		sum += f
	}
	if added = isFinite(sum); added {
		t.tally, t.finite = t.tally+uint64(len(floats)), sum
	}
	return added
}

// addAll sums the integers' halves apart, which a column is too short to overflow.
func (t *exactTotal) addAll(integers []int64) {
	var high int64
	var low uint64
	for _, n := range integers {
		high, low = high+n>>32, low+uint64(uint32(n))
	}
	t.add(int64(len(integers)), low, 0, 0)
	t.add(0, uint64(high)<<32, uint64(high>>32), uint64(high>>63))
}

// addFinite finds the floats' mean and then their distances from it, and adds them unless a result is not finite.
func (m *moments) addFinite(floats []float64) (added bool) {
	if len(floats) == 0 {
		return true
	}
	origin, n := floats[0], float64(len(floats))
	var sum, squares float64
	for _, f := range floats {
		sum += f - origin
	}
	mean := sum / n
	for _, f := range floats {
		distance := f - origin - mean
		squares += distance * distance
	}
	all := m.plus(moments{n, origin + mean, squares})
	if added = isFinite(all.squares); added {
		*m = all
	}
	return added
}

// extremeNumber narrows numbers to the first that is least or greatest, if the rule wants only that one.
func extremeNumber[T int32 | int64 | float64](numbers []T, rule opcode.Aggregate) []T {
	if len(numbers) == 0 {
		return nil
	}
	at, best := 0, numbers[0]
	switch rule {
	case opcode.Min:
		for i, v := range numbers {
			if before(v, best) {
				at, best = i, v
			}
		}
	case opcode.Max:
		for i, v := range numbers {
			if before(best, v) {
				at, best = i, v
			}
		}
	default:
		return numbers
	}
	return numbers[at : at+1]
}

// extremeText returns the row of the greatest text, or the least if sign is -1, or -1 if all are null.
// The first eight bytes settle most comparisons.
func extremeText(c *rows.Column, sign int) int {
	at, flip, data, offsets := -1, uint64(int64(sign)>>1), c.Data, c.Offsets[:c.Len+1]
	var best []byte
	var bestStart uint64
	for i, end := range offsets[1:] {
		text := data[offsets[i]:end]
		start := firstWord(text) ^ flip
		if start < bestStart || c.IsNull(i) {
			continue
		}
		if at < 0 || sign*bytes.Compare(text, best) > 0 {
			at, best, bestStart = i, text, start
		}
	}
	return at
}

// firstWord is the first eight bytes of text, padded with zeros, as a number that orders as they do.
func firstWord(text []byte) uint64 {
	if cap(text) < 8 {
		text = append(make([]byte, 0, 8), text...)
	}
	return binary.BigEndian.Uint64(text[:8]) &^ (math.MaxUint64 >> (8 * uint(len(text))))
}
