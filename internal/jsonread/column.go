package jsonread

import (
	"math"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

const typeTags = 0xFF &^ (tagNull | tagRewrite)

// column stores the first n cells, and uses them up. Their capacity is a multiple of 8, and the rest are absent.
func (r *cellReader) column(a *rows.Arena, c cells, n int) rows.Column {
	valid, seen, count := survey(a, c.tags, n)
	if seen&tagFloat != 0 && seen&tagRewrite != 0 && !r.convertFractions(cells{c.tags[:n], c.words[:n]}) {
		valid, seen, count = survey(a, c.tags, n)
	}
	c = cells{c.tags[:n], c.words[:n]}
	switch types := seen & typeTags; {
	case types == 0:
		return rows.Column{Len: n}
	case types&(types-1) != 0 || types == tagNumber:
		return r.mixed(a, c, seen)
	case count == n:
		return r.plain(a, c, seen)
	}
	for i, tag := range c.tags {
		c.words[i] &= uint64(-int64(tag&typeTags) >> 63)
	}
	out := r.plain(a, c, seen)
	out.Valid = valid
	return out
}

// survey finds which of n cells are not null, how many those are, and the union of the tags.
func survey(a *rows.Arena, tags []uint8, n int) (valid rows.Bitmap, seen uint8, count int) {
	valid = rows.Alloc[byte](a, (n+7)/8)
	var union uint64
	for i := range valid {
		w := word(tags, 8*i)
		union |= w
		valid[i] = byte((w&(typeTags*ones) + 0x7F*ones) & highs * 0x0002040810204081 >> 56) // gathers the high bits
	}
	for ; union != 0; union >>= 8 {
		seen |= uint8(union)
	}
	return valid, seen, valid.Count(n)
}

// plain stores cells of one type, in which a null's word is 0.
func (r *cellReader) plain(a *rows.Arena, c cells, seen uint8) rows.Column {
	n := len(c.words)
	switch seen & typeTags {
	case tagString:
		return r.binary(a, entry.StringType, c)
	case tagRaw:
		return r.binary(a, entry.JSONType, c)
	case tagInt:
		return rows.FixedColumn(entry.Int64Type, append(rows.Alloc[uint64](a, n)[:0], c.words...), nil)
	case tagFloat:
		return rows.FixedColumn(entry.Float64Type, append(rows.Alloc[uint64](a, n)[:0], c.words...), nil)
	}
	truth := rows.NewBitmap(a, n, false)
	for i := 0; i < n; i += 8 {
		var b uint64
		for j, w := range c.words[i:min(i+8, n)] {
			b |= w << (j & 7)
		}
		truth[i/8] = byte(b)
	}
	return rows.Column{Type: entry.BoolType, Len: n, Data: truth}
}

func (r *cellReader) binary(a *rows.Arena, t entry.Type, c cells) rows.Column {
	total := 0
	for _, w := range c.words {
		total += int(w >> 32)
	}
	if total > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	data, offsets := rows.Alloc[byte](a, total)[:total+rows.Slack], rows.Alloc[int32](a, len(c.words)+1)
	offsets[0] = 0
	for row := 0; row < len(c.words); row++ {
		if row += copySpans(data, offsets[row:], r.src, c.tags[row:], c.words[row:]); row == len(c.words) {
			break
		}
		from, size := spanOf(c.words[row])
		if dst := data[offsets[row]:]; t.Kind == entry.KindString {
			size = unescape(dst, r.src[from:])
		} else {
			size = compact(dst, r.src[from:], size)
		}
		offsets[row+1] = offsets[row] + int32(size)
	}
	return rows.Column{Type: t, Len: len(c.words), Data: data[:offsets[len(c.words)]], Offsets: offsets}
}

// copySpansPortable appends cells to a binary column whose next value starts at offsets[0].
// It stops at one that must be rewritten, and returns how many it took.
func copySpansPortable(data []byte, offsets []int32, src, tags []byte, words []uint64) int {
	for i, w := range words {
		if tags[i]&tagRewrite != 0 {
			return i
		}
		from, size := spanOf(w)
		offsets[i+1] = offsets[i] + int32(copy(data[offsets[i]:], src[from:from+size]))
	}
	return len(words)
}

// mixed stores cells that may differ in type.
func (r *cellReader) mixed(a *rows.Arena, c cells, seen uint8) rows.Column {
	n := len(c.tags)
	part := cells{rows.Alloc[uint8](a, n+1), rows.Alloc[uint64](a, n+1)}
	variants := []rows.Column{{Len: n}}
	var variantOf [9]int32 // by the position of the type's bit
	for types := seen & typeTags &^ tagNumber; types != 0; types &= types - 1 {
		bit, count := bits.TrailingZeros8(types), 0
		for i, tag := range c.tags {
			part.tags[count], part.words[count] = tag, c.words[i]
			count += int(tag >> (bit & 7) & 1)
		}
		variantOf[bit] = int32(len(variants))
		variants = append(variants, r.plain(a, cells{part.tags[:count], part.words[:count]}, 1<<bit))
	}
	tags := rows.Alloc[int32](a, n)
	for i, tag := range c.tags {
		tags[i] = variantOf[bits.TrailingZeros8(tag&typeTags)]
	}
	if seen&tagNumber != 0 {
		variants = r.addNumbers(a, c, tags, variants)
	}
	for _, variant := range variants[1:] {
		variants[0].Len -= variant.Len
	}
	out := rows.Mix(a, tags, variants)
	if len(variants) == 2 {
		return variants[1].Spread(a, out.Valid, n)
	}
	return out
}

// addNumbers adds a variant for each type among the cells tagged as numbers.
func (r *cellReader) addNumbers(a *rows.Arena, c cells, tags []int32, variants []rows.Column) []rows.Column {
	var groups [][]entry.Value
	for i, tag := range c.tags {
		if tag != tagNumber {
			continue
		}
		v := &r.numbers[c.words[i]]
		g := slices.IndexFunc(groups, func(group []entry.Value) bool { return v.SameType(&group[0]) })
		if g < 0 {
			g, groups = len(groups), append(groups, nil)
		}
		groups[g], tags[i] = append(groups[g], *v), int32(len(variants)+g)
	}
	for _, group := range groups {
		variants = append(variants, rows.ColumnOf(a, group))
	}
	return variants
}
