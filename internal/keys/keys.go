// Package keys is the one key encoding of sorts, groups, joins and windows.
//
// A row's key is a run of bytes. Keys are equal where SQL's GROUP BY takes the values for equal,
// they order bytewise as ORDER BY does, and no key is the start of another.
package keys

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A Field is one part of a key.
type Field struct {
	// Type is that of the column in every chunk, unless the chunk's is null. With any, values
	// of different types compare as what they stand for: 1, 1.0 and 1.00 are one key.
	Type       entry.Type
	Descending bool
	NullsFirst bool
}

// The byte that starts each field.
const (
	nullFirst = 0x00
	present   = 0x01
	nullLast  = 0xFF
)

// Encode returns the keys of n rows, as a column of bytes with [rows.Slack] behind it.
func Encode(a *rows.Arena, n int, fields []Field, columns []rows.Column) rows.Column {
	if allWords(fields, columns) {
		return encodeAllWords(a, n, fields, columns)
	} else if len(fields) == 1 {
		return fields[0].encode(a, &columns[0])
	}
	parts, size := make([]rows.Column, len(fields)), 0
	for k, field := range fields {
		parts[k] = field.encode(a, &columns[k])
		size += len(parts[k].Data)
	}
	out := newKeys(a, n, size)
	at := 0
	for i := range n {
		for k := range parts {
			at += put(out.Data[at:], parts[k].Bytes(i))
		}
		out.Offsets[i+1] = int32(at)
	}
	return out
}

func newKeys(a *rows.Arena, n, size int) rows.Column {
	if size > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	c := rows.Column{Type: entry.BytesType, Len: n, Data: rows.Alloc[byte](a, size), Offsets: rows.Alloc[int32](a, n+1)}
	c.Offsets[0] = 0
	return c
}

// put copies a short value as one block, over whatever follows it in dst.
func put(dst, value []byte) int {
	const block = 16
	if len(value) > block || cap(value) < block {
		return copy(dst, value)
	}
	*(*[block]byte)(dst[:block]) = [block]byte(value[:block])
	return len(value)
}

func (f Field) encode(a *rows.Arena, c *rows.Column) (out rows.Column) {
	switch kind := f.Type.Kind; {
	case c.Type.Kind != kind || c.Len == 0 || kind == entry.KindAny:
		out = encodeUntyped(a, c)
	case kind.IsBinary() && plain(c):
		out = encodeText(a, c, 0)
	case kind.IsBinary():
		out = encodeEach(a, c, func(dst []byte, i int) []byte { return appendText(dst, c.Text(i)) })
	case kind == entry.KindDecimal || kind == entry.KindUUID:
		out = encodeEach(a, c, func(dst []byte, i int) []byte { return appendWide(dst, c.Value(i)) })
	case kind == entry.KindBool || kind.Width() > 0:
		out = encodeWords(a, c)
	default:
		out = encodeValues(a, c)
	}
	if f.Descending {
		for i := range out.Data {
			out.Data[i] = ^out.Data[i]
		}
	}
	if f.Descending != f.NullsFirst && (c.Valid != nil || c.Type.Kind == entry.KindNull) {
		for i := range c.Len {
			if c.IsNull(i) {
				out.Data[out.Offsets[i]] ^= nullLast ^ nullFirst
			}
		}
	}
	return out
}

const signBit = 1 << 63

// floatOrder maps floats to integers of the same order, with one zero, and one NaN above all.
func floatOrder(f float64) uint64 {
	bits := math.Float64bits(f)
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f == 0:
		return signBit
	}
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

// word maps a value of up to 64 bits to an integer of the same order.
func word(v entry.Value) uint64 {
	switch kind := v.Kind(); {
	case kind.IsFloat():
		return floatOrder(v.Float())
	case kind.IsUnsigned() || kind == entry.KindBool:
		return v.Uint()
	}
	return v.Uint() ^ signBit
}

func wordsOf(a *rows.Arena, c *rows.Column) []uint64 {
	words := rows.Alloc[uint64](a, c.Len)
	switch kind := c.Type.Kind; {
	case kind == entry.KindFloat64:
		for i, f := range rows.Values[float64](c) {
			words[i] = floatOrder(f)
		}
	case kind.Width() == 8 && kind != entry.KindUint64:
		for i, n := range rows.Values[uint64](c) {
			words[i] = n ^ signBit
		}
	case kind == entry.KindInt32 || kind == entry.KindDate:
		for i, n := range rows.Values[int32](c) {
			words[i] = uint64(n) ^ signBit
		}
	default:
		for i := range words {
			words[i] = word(c.Value(i))
		}
	}
	return words
}

func encodeWords(a *rows.Arena, c *rows.Column) rows.Column {
	out, at := newKeys(a, c.Len, 9*c.Len), 0
	for i, w := range wordsOf(a, c) {
		if c.Valid != nil && !c.Valid.Get(i) {
			out.Data[at] = nullLast
			at++
		} else {
			out.Data[at] = present
			binary.BigEndian.PutUint64(out.Data[at+1:], w)
			at += 9
		}
		out.Offsets[i+1] = int32(at)
	}
	out.Data = out.Data[:at]
	return out
}

// plain reports whether no value has a byte that appendText would escape.
func plain(c *rows.Column) bool {
	data := c.Data[c.Offsets[0]:c.Offsets[c.Len]]
	return bytes.IndexByte(data, textEnd) < 0 && bytes.IndexByte(data, textEscape) < 0
}

// encodeText takes plain text, and the byte of its family, or 0 if the field has only one.
func encodeText(a *rows.Arena, c *rows.Column, family byte) rows.Column {
	head := 1 + int(min(family, 1))
	out, at := newKeys(a, c.Len, int(c.Offsets[c.Len]-c.Offsets[0])+(head+1)*c.Len), 0
	for i := range c.Len {
		if c.Valid != nil && !c.Valid.Get(i) {
			out.Data[at] = nullLast
		} else {
			out.Data[at], out.Data[at+1] = present, family
			at += head + put(out.Data[at+head:], c.Bytes(i))
			out.Data[at] = textEnd
		}
		at++
		out.Offsets[i+1] = int32(at)
	}
	out.Data = out.Data[:at]
	return out
}

func encodeEach(a *rows.Arena, c *rows.Column, appendRow func(dst []byte, i int) []byte) rows.Column {
	out := newKeys(a, c.Len, c.Size()+12*c.Len)
	data := out.Data[:0]
	for i := range c.Len {
		if c.IsNull(i) {
			data = append(data, nullLast)
		} else {
			data = appendRow(append(data, present), i)
		}
		out.Offsets[i+1] = int32(len(data))
	}
	out.Data = append(data, make([]byte, rows.Slack)...)[:len(data)]
	return out
}

func encodeValues(a *rows.Arena, c *rows.Column) rows.Column {
	return encodeEach(a, c, func(dst []byte, i int) []byte { return appendValue(dst, c.Value(i)) })
}
