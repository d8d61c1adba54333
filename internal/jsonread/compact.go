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
	next := 0
	for i := range c.Len {
		r.end = next + len(c.Bytes(i))
		values.tags[i], values.words[i] = tagRaw, 0
		if !c.IsNull(i) {
			start := r.space(next)
			r.spaced = false
			end := r.skip(start, 0)
			if r.spaced {
				values.tags[i] |= tagRewrite
			}
			if end == failed || r.space(end) != r.end || r.flaw.err != nil {
				return rows.Column{}, false
			}
			values.words[i] = spanWord(start, end)
		}
		next = r.end + 1
	}
	out := r.binary(a, entry.JSONType, cells{values.tags[:c.Len], values.words[:c.Len]})
	out.Valid = c.Valid
	return out, true
}
