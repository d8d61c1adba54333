package format

import (
	"encoding/binary"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// CSV is a way to write CSV. A null is an empty field, and the empty string is "".
type CSV struct {
	// Separator is an ASCII character other than a quote or a line break.
	Separator byte
	// LineEnd is "\n" or "\r\n".
	LineEnd string
	// Disarm puts an apostrophe before text that a spreadsheet would take for a formula.
	Disarm bool
}

// Records returns n lines, with a field from each of the columns. In a lone column any of the usual
// separators has quotes around it, so that a reader cannot take that one for the file's.
func (f CSV) Records(a *rows.Arena, n int, columns []rows.Column) []byte {
	specials := "\"\r\n" + string(f.Separator)
	q := csvQuoter{f, newByteSet(0, specials).next}
	if len(columns) == 1 { // too many for a byteSet
		var special [256]bool
		for _, c := range []byte(specials + parse.UsualSeparators) {
			special[c] = true
		}
		q.nextSpecial = func(data []byte, from int) int {
			for from < len(data) && !special[data[from]] {
				from++
			}
			return from
		}
	}
	threads, all := make([]thread, len(columns)), make([]int32, len(columns))
	for k := range columns {
		threads[k], all[k] = newThread(nil, q.cells(a, &columns[k]), string(f.Separator)), int32(k)
	}
	return weave(a, n, threads, rows.Shapes{Lists: [][]int32{all}}, frame{close: f.LineEnd}, nil).data
}

// Header returns the line that names the columns. Each is quoted as in a lone column.
func (f CSV) Header(names []string) []byte {
	fields := make([]string, len(names))
	for k, name := range names {
		alone := CSV{Separator: f.Separator, Disarm: f.Disarm}
		if len(names) == 1 && strings.HasPrefix(strings.ToLower(name), "sep=") { // bare, it would name the separator
			alone.Separator = '='
		} else if strings.Trim(name, " ") != name { // bare, it would be trimmed
			alone.Separator = ' '
		}
		fields[k] = string(alone.Records(nil, 1, []rows.Column{rows.ColumnOf(nil, []entry.Value{entry.Binary(entry.KindString, name)})}))
	}
	return []byte(strings.Join(fields, string(f.Separator)) + f.LineEnd)
}

type csvQuoter struct {
	CSV
	nextSpecial func(data []byte, from int) int
}

func (q csvQuoter) cells(a *rows.Arena, c *rows.Column) cells {
	kind := c.Type.Kind
	if kind == entry.KindAny {
		return mixedCells(a, c, q.cells)
	}
	text := textCells(a, c)
	// No number or time has one of the usual separators in it.
	if kind == entry.KindNull || !kind.IsBinary() && !kind.IsNested() && strings.IndexByte(parse.UsualSeparators, q.Separator) >= 0 {
		return text
	}
	disarm := q.Disarm && (kind == entry.KindString || kind == entry.KindBytes)
	special := q.nextSpecial(text.data, int(text.offsets[0]))
	if !disarm && special == len(text.data) && readsBack(text, c.Valid) {
		return text
	}
	return q.quote(a, text, c.Valid, special, disarm)
}

// readsBack reports whether the nulls are empty and no other cell would be misread.
func readsBack(text cells, valid rows.Bitmap) bool {
	from := int(text.offsets[0])
	for i, end := range text.offsets[1:] {
		if valid != nil && !valid.Get(i) {
			if int(end) != from {
				return false
			}
		} else if misread(text.data, from, int(end)) {
			return false
		}
		from = int(end)
	}
	return true
}

// A misreading holds the texts of one length that need quotes, and the mask that cuts four bytes to them.
type misreading struct{ mask, first, second, third uint32 }

// misreadings is by length. They are what a reader takes for null, or for a byte-order mark.
var misreadings = func() (table [8]misreading) {
	const mark, none = 0xBFBBEF, 1<<32 - 1 // no UTF-8 text starts with the bytes of none
	for size := range table {
		table[size] = misreading{1<<(8*min(size, 3)) - 1, none, none, mark}
	}
	for _, null := range parse.NullWords { // at most two of a length, and none over four bytes
		m := &table[len(null)]
		m.mask, m.first, m.second = 1<<(8*len(null))-1, uint32(word(null)), m.first
	}
	return table
}()

// misread reports whether data[from:to] needs quotes even if it has no special byte.
func misread(data []byte, from, to int) bool {
	m := &misreadings[min(uint(to-from), 7)]
	w := binary.LittleEndian.Uint32(data[from:from+4]) & m.mask
	return w == m.first || w == m.second || w<<8 == m.third<<8
}

// quote writes text, whose first special byte is at special, with quotes where they are needed.
func (q csvQuoter) quote(a *rows.Arena, text cells, valid rows.Bitmap, special int, disarm bool) cells {
	n, src := text.len(), text.data
	const perCell = len(`"'"`)
	spare := text.size() / 8
	out := newCells(a, n, text.size()+n*perCell+spare)
	dst, at, from := out.data[:cap(out.data)], 0, int(text.offsets[0])
	for i, end := range text.offsets[1:] {
		to := int(end)
		if valid == nil || valid.Get(i) {
			quoted := special < to || misread(src, from, to)
			if quoted {
				dst[at] = '"'
				at++
			}
			if disarm && from < to && strings.IndexByte("=+-@\t\r", src[from]) >= 0 {
				dst[at] = '\''
				at++
			}
			for ; special < to; special = q.nextSpecial(src, special+1) {
				if src[special] != '"' {
					continue
				}
				if spare--; spare < 0 {
					spare = len(src) - special
					dst = grow(a, dst[:at], len(src)-from+(n-i)*perCell+spare)
					dst = dst[:cap(dst)]
				}
				at, from = put(dst, at, src, from, special+1), special // so the quote is copied twice
			}
			at = put(dst, at, src, from, to)
			if quoted {
				dst[at] = '"'
				at++
			}
		} else if special < to {
			special = q.nextSpecial(src, to)
		}
		out.offsets[i+1], from = int32(at), to
	}
	out.data = dst[:at]
	return out
}
