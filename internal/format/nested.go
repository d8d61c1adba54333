package format

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// nestedCells writes lists as JSON arrays, and maps and structs as objects, with the text null for a null.
func nestedCells(a *rows.Arena, c *rows.Column, null string) cells {
	if c.Type.Kind == entry.KindStruct {
		return structCells(a, c, null)
	}
	first, last := int(c.Offsets[0]), int(c.Offsets[c.Len])
	items := c.Children[len(c.Children)-1].Slice(a, first, last)
	values, brackets := jsonCells(a, &items), "[]"
	size := values.fullSize(0, items.Len) + 2*items.Len + len("null")*c.Len
	var keys cells
	if c.Type.Kind == entry.KindMap {
		names := c.Children[0].Slice(a, first, last)
		keys, brackets = jsonStrings(a, textCells(a, &names), names.Valid, `"null"`), "{}"
		size += keys.fullSize(0, items.Len)
	}
	out := newCells(a, c.Len, size)
	for i := range c.Len {
		if c.IsNull(i) {
			out.data = append(out.data, null...)
			out.end(i)
			continue
		}
		out.data = append(out.data, brackets[0])
		from, to := int(c.Offsets[i])-first, int(c.Offsets[i+1])-first
		for item := from; item < to; item++ {
			if item > from {
				out.data = append(out.data, ',')
			}
			if keys.offsets != nil {
				out.data = append(keys.appendTo(out.data, item), ':')
			}
			out.take(a, i, &values, item)
		}
		out.data = append(out.data, brackets[1])
		out.end(i)
	}
	return out
}

func structCells(a *rows.Arena, c *rows.Column, null string) cells {
	threads, all := make([]thread, len(c.Children)), make([]int32, len(c.Children))
	fields := make([]cells, len(c.Children))
	for k := range threads {
		fields[k] = jsonCells(a, &c.Children[k])
		threads[k], all[k] = member(a, c.Type.Fields[k].Name, fields[k]), int32(k)
	}
	out := weave(a, c.Len, threads, rows.Shapes{Lists: [][]int32{all}}, frame{open: "{", close: "}", null: null}, c.Valid)
	for _, field := range fields {
		for _, i := range field.notJSONRows(a) {
			if !c.IsNull(int(i)) {
				out.markNotJSON(a, int(i))
			}
		}
	}
	return out
}
