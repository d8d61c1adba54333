package arrow

import (
	"errors"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

var errNullKey = errors.New("a map has a null key, which Arrow cannot hold")

// failNullKeys fails the rows that have one, at any depth.
func failNullKeys(chunk rows.Rows, fail rows.Fail) {
	for k, f := range chunk.Schema().Fields() {
		c := chunk.Column(k)
		if !mayHaveNullKey(*c) {
			continue
		}
		for i := range c.Len {
			if hasNullKey(c, i) {
				fail(i, &rows.ValueError{Column: f.Name, Text: c.Value(i).String(), Err: errNullKey})
			}
		}
	}
}

func mayHaveNullKey(c rows.Column) bool {
	if c.Type.Kind == entry.KindMap {
		if keys := &c.Children[0]; keys.Valid != nil || keys.Type.Kind == entry.KindNull || keys.Type.Kind == entry.KindAny {
			return true
		}
	}
	return slices.ContainsFunc(c.Children, mayHaveNullKey)
}

func hasNullKey(c *rows.Column, i int) bool {
	from, to := i, i+1
	switch kind := c.Type.Kind; {
	case c.IsNull(i):
		return false
	case kind == entry.KindAny:
		return hasNullKey(&c.Children[c.Tags[i]], int(c.Offsets[i]))
	case kind == entry.KindList || kind == entry.KindMap:
		from, to = int(c.Offsets[i]), int(c.Offsets[i+1])
	}
	for k := range c.Children {
		for item := from; item < to; item++ {
			if child := &c.Children[k]; k == 0 && c.Type.Kind == entry.KindMap && child.IsNull(item) || hasNullKey(child, item) {
				return true
			}
		}
	}
	return false
}
