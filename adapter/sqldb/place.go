package sqldb

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A table refuses a row long after its chunk has gone, so staged rows take their places with them.
// No table has columns with such names.
var placeColumns = [...]string{"\x00source", "\x00line", "\x00key", "\x00raw"}

// withPlaces adds what an error needs of each row's place or, if whole, what a reject does.
func withPlaces(chunk rows.Rows, whole bool) rows.Rows {
	n := chunk.Len()
	lines := rows.Column{Type: entry.Int64Type, Len: n, Data: rows.Alloc[byte](nil, 8*n)}
	var texts [3]rows.Column
	for k := range texts {
		texts[k] = rows.Column{Type: entry.BytesType, Len: n, Offsets: make([]int32, n+1)}
	}
	for i := range n {
		p := chunk.Place(i)
		if !whole && p.Line > 0 {
			p.Key = ""
		}
		if !whole {
			p.Raw = ""
		}
		rows.Values[int64](&lines)[i] = p.Line
		for k, text := range [...]string{p.Source, p.Key, p.Raw} {
			texts[k].Data = append(texts[k].Data, text...)
			texts[k].Offsets[i+1] = int32(len(texts[k].Data))
		}
	}
	for k := range texts {
		texts[k].Data = rows.Clone(nil, texts[k].Data) // for the slack
	}
	for k, c := range [...]rows.Column{texts[0], lines, texts[1], texts[2]} {
		chunk = chunk.With(placeColumns[k], c)
	}
	return chunk
}

// placeOf returns where a staged row came from, or the zero Place if that did not go with it.
func placeOf(row rows.Row) rows.Place {
	var v [len(placeColumns)]entry.Value
	for k, name := range placeColumns {
		value, _ := row.Get(name)
		v[k] = value.Clone()
	}
	return rows.Place{Source: v[0].Text(), Line: v[1].Int(), Key: v[2].Text(), Raw: v[3].Text()}
}
