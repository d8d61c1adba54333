package csvread

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// textColumn copies fields into a string column. An empty field is null, and "" is empty unless the dialect has QuotedNulls.
func (d Dialect) textColumn(a *rows.Arena, f *parse.Fields) rows.Column {
	size, empty := measure(f)
	c := rows.Column{Type: entry.StringType, Len: f.Len, Offsets: rows.Alloc[int32](a, f.Len+1), Data: rows.Alloc[byte](a, size)}
	c.Offsets[0] = 0
	for row := 0; row < f.Len; row++ {
		if row = copyPlain(c.Data, c.Offsets, f, row); row == f.Len {
			break
		}
		out := c.Data[:c.Offsets[row]]
		if content, quoted := d.unwrap(f.At(row)); quoted {
			out = appendUndoubled(out, content)
		} else {
			out = append(out, content...)
		}
		c.Offsets[row+1] = int32(len(out))
	}
	switch c.Data = c.Data[:c.Offsets[f.Len]]; {
	case d.QuotedNulls:
		c.Valid = (&parse.Fields{Data: c.Data, Bounds: c.Offsets, Len: c.Len, Stride: 1}).NotEmpty(a)
	case empty:
		c.Valid = f.NotEmpty(a)
	}
	return c
}

// measure returns the bytes in the fields, and whether any has none.
func measure(f *parse.Fields) (size int, empty bool) {
	var signs int32
	bounds, stride, gap := f.Bounds, f.Stride, f.Gap
	for at := 0; at < f.Len*stride; at += stride {
		length := bounds[at+1] - gap - bounds[at]
		size, signs = size+int(length), signs|(length-1)
	}
	return size, signs < 0
}

// copyPlain copies fields from row on, and returns the first that is long or starts with a quote.
// It copies more bytes than a field has, since a fixed number is quicker, and both sides have [rows.Slack].
func copyPlain(out []byte, offsets []int32, f *parse.Fields, row int) int {
	text, bounds, stride, gap := f.Data, f.Bounds, f.Stride, f.Gap
	end := int(offsets[row])
	for offsets = offsets[1:]; row < len(offsets); row++ {
		start := int(bounds[row*stride])
		length := int(bounds[row*stride+1]-gap) - start
		from, to := (*[rows.Slack]byte)(text[start:start+rows.Slack]), (*[rows.Slack]byte)(out[end:end+rows.Slack])
		if length > rows.Slack || from[0] == quote {
			break
		}
		*(*[16]byte)(to[0:]) = [16]byte(from[0:])
		*(*[16]byte)(to[16:]) = [16]byte(from[16:])
		*(*[16]byte)(to[32:]) = [16]byte(from[32:])
		*(*[16]byte)(to[48:]) = [16]byte(from[48:])
		end += length
		offsets[row] = int32(end)
	}
	return row
}
