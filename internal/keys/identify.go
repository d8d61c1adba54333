package keys

import (
	"bytes"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Identify is like [Encode] for keys that are only tested for equality. They have no order, and one
// may be the start of another, so that a lone column of text can serve as it is.
func Identify(a *rows.Arena, n int, fields []Field, columns []rows.Column) rows.Column {
	if len(fields) != 1 || !fields[0].Type.Kind.IsBinary() || n == 0 {
		return Encode(a, n, fields, columns)
	}
	c := &columns[0]
	if c.Type.Kind.IsBinary() && c.Valid == nil && bytes.IndexByte(c.Data[c.Offsets[0]:c.Offsets[n]], nullLast) < 0 {
		return rows.Column{Type: entry.BytesType, Len: n, Data: c.Data, Offsets: c.Offsets}
	}
	out := kernel.NewText(a, n, c.Size()+n)
	for i := range n {
		if c.IsNull(i) {
			out.Data = append(out.Data, nullLast)
		} else if text := c.Bytes(i); len(text) > 0 && text[0] == nullLast {
			out.Data = append(append(out.Data, nullLast), text...)
		} else {
			out.Data = append(out.Data, text...)
		}
		out.End()
	}
	return out.Column(entry.BytesType)
}
