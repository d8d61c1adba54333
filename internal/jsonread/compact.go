package jsonread

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

// Compact returns a string column as raw JSON, without white space.
// It is not ok if any value is not JSON, or is one that [Documents] would refuse.
func Compact(a *rows.Arena, c *rows.Column) (_ rows.Column, ok bool) {
	r := cellReader{scanner: joined(a, c.Len, c.Bytes)}
	if !utf8check.Valid(r.src[:r.end]) {
		return rows.Column{}, false
	}
	var values cells
	values.grow(a, (c.Len+7)&^7)
	var lone key
	lone.grow(a, 1)
	next, kept := 0, 0 // the bytes in the values that need no rewriting
	for i := range c.Len {
		r.end = next + len(c.Bytes(i))
		values.tags[i], values.words[i] = tagRaw, 0
		if !c.IsNull(i) {
			start := r.space(next)
			end := r.anyValue(&lone, start)
			if r.spaced {
				values.tags[i] |= tagRewrite
			} else {
				kept += end - start
			}
			if end == failed || r.space(end) != r.end || r.flaw.err != nil {
				return rows.Column{}, false
			}
			values.words[i] = spanWord(start, end)
		}
		next = r.end + 1
	}
	if kept == next-c.Len {
		same := *c
		same.Type = entry.JSONType
		return same, true
	}
	out := r.binary(a, entry.JSONType, cells{values.tags[:c.Len], values.words[:c.Len]})
	out.Valid = c.Valid
	return out, true
}

// anyValue is like [scanner.skip] at the top level, and sets spaced by that value alone.
// It lets [advance] try first, as for a key that predicts nothing.
func (r *cellReader) anyValue(lone *key, i int) (end int) {
	c := cursor{key: lone, at: i}
	if advance(&c, r.src); c.ended {
		r.spaced = lone.tags[0] == tagRaw|tagRewrite
		return c.at
	}
	r.spaced = false
	return r.skip(i, 0)
}
