package loader

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// markup is what the syntaxes share that write a table for people to read, a row to a line.
type markup struct {
	// A line is start, its cells with between among them, and end. No cell holds between or a line feed.
	start, between, end string
	null                string // the cell
	cell                func(out []byte, text string, number bool) []byte
}

func (markup) extender(rows.Schema) storage.Extend { return nil }

func (m markup) line(out []byte, width int, cell func(out []byte, k int) []byte) []byte {
	out = append(out, m.start...)
	for k := range width {
		if k > 0 {
			out = append(out, m.between...)
		}
		out = cell(out, k)
	}
	return append(out, m.end...)
}

func (m markup) encode(chunk rows.Rows, columns rows.Schema, scratch *rows.Arena, _ rows.Fail) ([]byte, int) {
	values, texts := make([]rows.Column, columns.Len()), make([]rows.Column, columns.Len())
	for k, field := range columns.Fields() {
		values[k] = chunk.ColumnOrNull(field.Name)
		texts[k] = format.Text(scratch, &values[k])
	}
	out := rows.Alloc[byte](scratch, 2*chunk.Size())[:0]
	for row := range chunk.Len() {
		out = m.line(out, len(values), func(out []byte, k int) []byte {
			if texts[k].IsNull(row) {
				return append(out, m.null...)
			}
			return m.cell(out, texts[k].Text(row), isNumber(&values[k], row))
		})
	}
	return out, chunk.Len()
}

func isNumber(c *rows.Column, row int) bool {
	return c.Type.Kind.IsNumber() || c.Type.Kind == entry.KindAny && c.Value(row).Kind().IsNumber()
}

// holdsNumbers reports whether a schema knows so of a column.
func holdsNumbers(schema rows.Schema, name string) bool {
	t, _ := schema.Type(name)
	return t.Kind.IsNumber()
}

// appendMarkup appends a byte of text so that it stays text in HTML, and in the HTML that Markdown becomes.
func appendMarkup(out []byte, c byte) []byte {
	switch {
	case c == '\n':
		return append(out, "<br>"...)
	case c == '&':
		return append(out, "&amp;"...)
	case c == '<':
		return append(out, "&lt;"...)
	case c == '>':
		return append(out, "&gt;"...)
	case c < ' ' || c == 0x7f:
		return append(strconv.AppendInt(append(out, "&#"...), int64(c), 10), ';')
	}
	return append(out, c)
}

func (m markup) rearrange(out *bufio.Writer, places []int, width int) io.Writer {
	sources := slices.Repeat([]int{-1}, width)
	for i, place := range places {
		sources[place] = i
	}
	return &markupRearranger{markup: m, out: out, sources: sources}
}

type markupRearranger struct {
	markup
	out     *bufio.Writer
	sources []int // of each new cell, or -1
	pending []byte
}

func (r *markupRearranger) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if r.pending = append(r.pending, piece...); piece[len(piece)-1] != '\n' {
			break
		}
		cells := bytes.Split(r.pending[len(r.start):len(r.pending)-len(r.end)], []byte(r.between))
		_, err := r.out.Write(r.line(r.out.AvailableBuffer(), len(r.sources), func(out []byte, k int) []byte {
			if r.sources[k] < 0 {
				return append(out, r.null...)
			}
			return append(out, cells[r.sources[k]]...)
		}))
		if r.pending = r.pending[:0]; err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
