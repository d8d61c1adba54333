package barrier

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// A packed chunk has each row's keys and values as two lists, in place of a column for each key.
const (
	packedKeys   = Hidden + "keys"
	packedValues = Hidden + "values"
)

func isHidden(name string) bool { return strings.HasPrefix(name, Hidden) }

// IsPacked reports whether [Concat] has packed a chunk, which then takes far less memory than its rows will.
func IsPacked(chunk rows.Rows) bool { return chunk.Schema().Index(packedKeys) >= 0 }

// Concat is like [rows.ConcatIn], but packs documents that have too many different keys.
// Only their [Hidden] columns can be read then, until [Results] unpacks them.
func Concat(a *rows.Arena, chunks []rows.Rows) (rows.Rows, error) {
	var density rows.Density
	if !slices.ContainsFunc(chunks, func(chunk rows.Rows) bool { return IsPacked(chunk) || !density.Add(chunk) }) {
		return rows.ConcatIn(a, chunks)
	}
	packed := slices.Clone(chunks)
	for i, chunk := range chunks {
		if !IsPacked(chunk) {
			packed[i] = pack(chunk.In(nil))
		}
	}
	return rows.ConcatIn(a, packed)
}

func pack(chunk rows.Rows) rows.Rows {
	visible := Visible(chunk)
	n, shapes, fields := chunk.Len(), visible.Shapes(), visible.Schema().Fields()
	rowsOf, ends := make([][]int32, len(fields)), make([]int32, n+1)
	for row := range n {
		list := shapes.Lists[shapes.At(row)]
		for _, k := range list {
			rowsOf[k] = append(rowsOf[k], int32(row))
		}
		ends[row+1] = ends[row] + int32(len(list))
	}
	parts, next, count := make([]rows.Column, len(fields)), make([]int32, len(fields)), 0
	for k := range parts {
		parts[k], next[k] = visible.Column(k).Take(nil, rowsOf[k]), int32(count)
		count += len(rowsOf[k])
	}
	keys, order := kernel.NewText(nil, count, 8*count), make([]int32, 0, count)
	for row := range n {
		for _, k := range shapes.Lists[shapes.At(row)] {
			keys.Add(fields[k].Name)
			order = append(order, next[k])
			next[k]++
		}
	}
	list := func(items rows.Column) rows.Column {
		return rows.Column{Type: entry.ListType(items.Type), Len: n, Offsets: ends, Children: []rows.Column{items}}
	}
	values := rows.ConcatColumns(nil, parts)
	return chunk.Keep(isHidden).With(packedKeys, list(keys.Column(entry.BytesType))).With(packedValues, list(values.Take(nil, order)))
}

// visibleChunks returns a chunk's rows without their hidden columns, in chunks that are dense enough.
func visibleChunks(chunk rows.Rows) (chunks []rows.Rows) {
	if !IsPacked(chunk) {
		return []rows.Rows{Visible(chunk)}
	}
	for from := 0; from < chunk.Len(); from += chunks[len(chunks)-1].Len() {
		chunks = append(chunks, unpackFrom(chunk, from, rows.TooSparse))
	}
	return chunks
}

// Unpack returns a few rows, which may be packed, as one chunk that is not. It keeps their hidden columns.
func Unpack(chunk rows.Rows) rows.Rows {
	if !IsPacked(chunk) {
		return chunk
	}
	out := unpackFrom(chunk, 0, func(int, int, int) bool { return false })
	for k, f := range chunk.Schema().Fields() {
		if f.Name != packedKeys && f.Name != packedValues {
			out = out.With(f.Name, *chunk.Column(k))
		}
	}
	return out
}

func unpackFrom(chunk rows.Rows, from int, full func(rows, columns, values int) bool) rows.Rows {
	keys, values := chunk.ColumnOrNull(packedKeys), chunk.ColumnOrNull(packedValues)
	var (
		names    []string
		items    [][]int32 // for each column, where each row's value is, or -1
		shapes   rows.ShapeBuilder
		list     []int32
		n, count int
	)
	positions := map[string]int32{}
	for ; from+n < chunk.Len() && !full(n, len(names), count); n++ {
		list = list[:0]
		for i := range keys.Offsets[from+n+1] - keys.Offsets[from+n] {
			name := keys.Children[0].Bytes(int(keys.Offsets[from+n] + i))
			k, known := positions[string(name)]
			if !known {
				k = int32(len(names))
				positions[string(name)], names, items = k, append(names, string(name)), append(items, nil)
			}
			items[k], list = append(padded(items[k], n), values.Offsets[from+n]+i), append(list, k)
		}
		count += len(list)
		shapes.Append(shapes.Intern(list))
	}
	columns := make([]rows.Column, len(names))
	for k := range columns {
		columns[k] = values.Children[0].TakeOrNull(chunk.Arena(), padded(items[k], n))
	}
	return rows.New(chunk.Arena(), n, names, columns).WithShapes(shapes.Shapes()).MadeFrom(chunk.Keep(noColumn).Slice(from, from+n), nil)
}

func noColumn(string) bool { return false }

func padded(at []int32, n int) []int32 {
	for len(at) < n {
		at = append(at, -1)
	}
	return at
}
