package jsonread

import (
	"math"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// A tag says what a cell's word holds. Tags are bits, so that those of a column can be united.
const (
	tagAbsent = 0
	tagNull   = 1 << (iota - 1)
	tagBool
	tagInt
	tagFloat
	tagString  // a span of the text, inside the quotes
	tagRaw     // a span of the text
	tagNumber  // an index into the scanned numbers that are neither int64 nor float64
	tagRewrite // with tagString, it has escapes; with tagRaw, white space; with tagFloat, see placesShift
)

// A long fraction may wait to be converted, which is quicker in bulk. Its word then holds its
// digits, from this bit the number of them after the point, and in the highest bit its sign.
const placesShift = 58

// cells are the values of one key, by row.
type cells struct {
	tags  []uint8
	words []uint64
}

func (c *cells) grow(a *rows.Arena, capacity int) {
	tags, words := rows.Zeroed[uint8](a, capacity), rows.Alloc[uint64](a, capacity)
	copy(tags, c.tags)
	copy(words, c.words)
	c.tags, c.words = tags, words
}

func spanWord(from, to int) uint64 { return uint64(from) | uint64(to-from)<<32 }

func spanOf(w uint64) (from, size int) { return int(uint32(w)), int(w >> 32) }

// A cellReader turns values into cells, and cells into columns.
type cellReader struct {
	scanner
	numbers []entry.Value
}

// value scans one value into a cell.
func (r *cellReader) value(c *cells, row, i int) (end int) {
	var tag uint8
	var w uint64
	var rewrite bool
	switch r.src[i] {
	case '"':
		end, rewrite = r.text(i)
		tag, w = tagString, spanWord(i+1, end-1)
	case '{', '[':
		r.spaced = false
		end = r.skip(i, 1)
		tag, w, rewrite = tagRaw, spanWord(i, end), r.spaced
	case 't':
		tag, w, end = tagBool, 1, r.literal(i, "true")
	case 'f':
		tag, end = tagBool, r.literal(i, "false")
	case 'n':
		tag, end = tagNull, r.literal(i, "null")
	default:
		if end = r.number(i); end != failed {
			if tag, w = r.convert(r.src[i:end]); tag == tagRaw {
				w = spanWord(i, end)
			}
		}
	}
	if rewrite {
		tag |= tagRewrite
	}
	c.tags[row], c.words[row] = tag, w
	return end
}

// checkedValue returns the cell of a value that is known to be valid and compact.
// What no other type holds stays raw.
func (r *cellReader) checkedValue(from, to int) (tag uint8, w uint64) {
	switch text := r.src[from:to]; {
	case len(text) == 0, text[0]|0x20 == '{': // or '['
	case text[0] == '"':
		r.flaw.err = nil
		if end, escaped := r.text(from); end == to && !escaped {
			return tagString, spanWord(from+1, to-1)
		} else if end == to && r.flaw.err == nil {
			return tagString | tagRewrite, spanWord(from+1, to-1)
		}
	case string(text) == "true":
		return tagBool, 1
	case string(text) == "false":
		return tagBool, 0
	case string(text) == "null":
		return tagNull, 0
	default:
		if tag, w = r.convert(text); tag != tagRaw {
			return tag, w
		}
	}
	return tagRaw, spanWord(from, to)
}

// convert returns the cell of a number, or tagRaw if no type holds it.
func (r *cellReader) convert(text []byte) (tag uint8, w uint64) {
	switch v, ok := parse.Number(text); {
	case !ok:
		return tagRaw, 0
	case v.Kind() == entry.KindInt64:
		return tagInt, v.Uint()
	case v.Kind() == entry.KindFloat64:
		return tagFloat, math.Float64bits(v.Float())
	default:
		r.numbers = append(r.numbers, v)
		return tagNumber, uint64(len(r.numbers) - 1)
	}
}

// convertFractions converts the fractions that wait, and reports whether all are floats.
func (r *cellReader) convertFractions(c cells) (floats bool) {
	floats = true
	for i, tag := range c.tags {
		if tag != tagFloat|tagRewrite {
			continue
		}
		w := c.words[i]
		digits, places, sign := w&(1<<placesShift-1), int(w>>placesShift&31), w&(1<<63)
		if f, ok := parse.QuickFloat(digits, places); ok {
			c.tags[i], c.words[i] = tagFloat, math.Float64bits(f)|sign
			continue
		}
		text := append(make([]byte, 0, 32), "+-"[sign>>63])
		text = strconv.AppendInt(append(strconv.AppendUint(text, digits, 10), "e-"...), int64(places), 10)
		c.tags[i], c.words[i] = r.convert(text)
		floats = floats && c.tags[i] == tagFloat
	}
	return floats
}
