package kernel

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Choose takes each of n rows from the operand whose bit is set for it, if there is one.
// Every value keeps its type.
func Choose(a *rows.Arena, n int, operands []rows.Column, taken []rows.Bitmap) rows.Column {
	var sources []source
	valid, alike := rows.NewBitmap(a, n, false), true
	for k := range operands {
		c := &operands[k]
		present := And(a, taken[k], Present(a, c, n), n)
		if at := present.Indexes(a, n); len(at) > 0 {
			sources, valid = append(sources, source{c, at}), Or(a, valid, present, n)
			alike = alike && c.Type.Equal(sources[0].Type)
		}
	}
	switch {
	case len(sources) == 0:
		return rows.Column{Len: n}
	case len(sources) == 1:
		return Mask(a, Repeat(a, *sources[0].Column, n), valid)
	case alike && sources[0].Type.Kind.Width() == 8:
		return Mask(a, chooseWords(a, n, sources), valid)
	case alike && sources[0].Type.Kind.IsBinary():
		return Mask(a, chooseText(a, n, sources), valid)
	}
	parts := make([]Part, len(sources))
	for k, s := range sources {
		if parts[k].Rows = s.rows; s.Len == 1 {
			parts[k].Values = Repeat(a, *s.Column, len(s.rows))
		} else {
			parts[k].Values = s.Take(a, s.rows)
		}
		if parts[k].Values.Type.Kind != entry.KindAny {
			parts[k].Values.Valid = nil
		}
	}
	return Merge(a, n, parts)
}

type source struct {
	*rows.Column
	rows []int32
}

func chooseWords(a *rows.Arena, n int, sources []source) rows.Column {
	out := rows.Zeroed[uint64](a, n)
	for _, s := range sources {
		values := Read[uint64](s.Column)
		for _, row := range s.rows {
			out[row] = values.At(int(row))
		}
	}
	return rows.FixedColumn(sources[0].Type, out, nil)
}

func chooseText(a *rows.Arena, n int, sources []source) rows.Column {
	columns := []rows.Column{rows.NullColumn(a, sources[0].Type, 1)} // for the rows that no source has
	at, first := rows.Zeroed[int32](a, n), 1
	for _, s := range sources {
		columns = append(columns, *s.Column)
		for _, row := range s.rows {
			at[row] = int32(first + Row(s.Column, int(row)))
		}
		first += s.Len
	}
	all := rows.ConcatColumns(a, columns)
	all.Valid = nil
	return all.Take(a, at)
}

// Interleave makes the items of n lists, each with its row's value from every column in turn.
func Interleave(a *rows.Arena, n int, columns []rows.Column) (offsets []int32, items rows.Column) {
	offsets = rows.Zeroed[int32](a, n+1)
	at := rows.Alloc[int32](a, n*len(columns))[:0]
	for i := range n {
		for k := range columns {
			at = append(at, int32(k*n+i))
		}
		offsets[i+1] = int32(len(at))
	}
	all := rows.ConcatColumns(a, columns)
	return offsets, all.Take(a, at)
}
