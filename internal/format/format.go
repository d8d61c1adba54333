// Package format turns columns into text, CSV and JSON.
//
// Each column is first formatted whole, in one tight loop, into cells. A string column that needs
// no escapes is its own cells. Rows are then woven from the cells and the constant text between them.
package format

import (
	"encoding/base64"
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Text returns c as strings, with its nulls kept. Nested values are in JSON.
func Text(a *rows.Arena, c *rows.Column) rows.Column {
	switch c.Type.Kind {
	case entry.KindNull:
		return rows.NullColumn(a, entry.StringType, c.Len)
	case entry.KindString, entry.KindJSON:
		text := *c
		text.Type = entry.StringType
		return text
	}
	return textCells(a, c).column(entry.StringType, c.Valid)
}

// cells are the texts of a column's values. There is [rows.Slack] behind the last.
type cells struct {
	offsets []int32
	data    []byte
	// bare means that each cell still needs the quotes of a JSON string.
	bare bool
	// notJSON marks the cells that hold a NaN or an infinity, and is nil if none does.
	notJSON rows.Bitmap
}

func newCells(a *rows.Arena, n, size int) cells {
	c := cells{offsets: rows.Alloc[int32](a, n+1), data: rows.Alloc[byte](a, checkSize(size))[:0]}
	c.offsets[0] = 0
	return c
}

func checkSize(size int) int {
	if size > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	return size
}

// ownCells returns the values of a string, bytes or JSON column. A null's cell holds anything.
func ownCells(a *rows.Arena, c *rows.Column) cells {
	from, to := c.Offsets[0], c.Offsets[c.Len]
	if cap(c.Data)-int(to) >= rows.Slack {
		return cells{offsets: c.Offsets[:c.Len+1], data: c.Data[:to]}
	}
	out := newCells(a, c.Len, int(to-from))
	out.data = append(out.data, c.Data[from:to]...)
	for i := range out.offsets {
		out.offsets[i] = c.Offsets[i] - from
	}
	return out
}

func (c *cells) len() int  { return len(c.offsets) - 1 }
func (c *cells) size() int { return int(c.offsets[c.len()] - c.offsets[0]) }

// fullSize is the size of cells from up to to, with the quotes of bare ones.
func (c *cells) fullSize(from, to int) int {
	size := int(c.offsets[to] - c.offsets[from])
	if c.bare {
		return size + 2*(to-from)
	}
	return size
}

// appendTo appends cell i, with its quotes.
func (c *cells) appendTo(dst []byte, i int) []byte {
	text := c.data[c.offsets[i]:c.offsets[i+1]]
	if c.bare {
		return append(append(append(dst, '"'), text...), '"')
	}
	return append(dst, text...)
}

// take appends cell i of from as a part of cell row.
func (c *cells) take(a *rows.Arena, row int, from *cells, i int) {
	c.data = from.appendTo(c.data, i)
	if from.notJSON != nil && from.notJSON.Get(i) {
		c.markNotJSON(a, row)
	}
}

// end ends cell i where the data ends.
func (c *cells) end(i int) { c.offsets[i+1] = int32(len(c.data)) }

func (c *cells) markNotJSON(a *rows.Arena, i int) {
	if c.notJSON == nil {
		c.notJSON = rows.NewBitmap(a, c.len(), false)
	}
	c.notJSON.Set(i)
}

func (c cells) column(t entry.Type, valid rows.Bitmap) rows.Column {
	return rows.Column{Type: t, Len: c.len(), Valid: valid, Offsets: c.offsets, Data: c.data}
}

// grow returns data with room for more bytes.
func grow(a *rows.Arena, data []byte, more int) []byte {
	return append(rows.Alloc[byte](a, checkSize(len(data)+more))[:0], data...)
}

// textCells returns the plain text of each value. Only a string's or raw JSON's nulls may not be empty.
func textCells(a *rows.Arena, c *rows.Column) cells {
	switch kind := c.Type.Kind; {
	case kind == entry.KindBytes:
		return base64Cells(a, c)
	case kind.IsBinary():
		return ownCells(a, c)
	case kind.IsNested():
		return nestedCells(a, c, "")
	case kind == entry.KindAny:
		return mixedCells(a, c, textCells)
	}
	return scalarCells(a, c, "")
}

func base64Cells(a *rows.Arena, c *rows.Column) cells {
	out := newCells(a, c.Len, int(c.Offsets[c.Len]-c.Offsets[0])/3*4+4*c.Len)
	for i := range c.Len {
		if !c.IsNull(i) {
			out.data = base64.StdEncoding.AppendEncode(out.data, c.Bytes(i))
		}
		out.end(i)
	}
	return out
}

// mixedCells formats each variant of a column of type any, and puts the cells in row order.
func mixedCells(a *rows.Arena, c *rows.Column, format func(*rows.Arena, *rows.Column) cells) cells {
	variants, size := make([]cells, len(c.Children)), 0
	for k := range variants {
		variants[k] = format(a, &c.Children[k])
	}
	for i, tag := range c.Tags[:c.Len] {
		size += variants[tag].fullSize(int(c.Offsets[i]), int(c.Offsets[i])+1)
	}
	out := newCells(a, c.Len, size)
	for i, tag := range c.Tags[:c.Len] {
		out.take(a, i, &variants[tag], int(c.Offsets[i]))
		out.end(i)
	}
	return out
}
