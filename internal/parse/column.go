package parse

import (
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Column reads a string column as a scalar type, each value as [Value] does.
// A row that cannot be read is reported to fail, unless that is nil, with a [*rows.ValueError], and is null.
func Column(a *rows.Arena, text *rows.Column, to entry.Type, fail rows.Fail) rows.Column {
	if text.Type.Kind == entry.KindNull || text.Len == 0 {
		return rows.NullColumn(a, to, text.Len)
	}
	if to.Kind == entry.KindString || to.Kind == entry.KindBytes {
		same := *text
		same.Type = to
		return same
	}
	fields := Fields{Data: text.Data, Bounds: text.Offsets, Len: text.Len, Stride: 1, Valid: text.Valid}
	goOn := true
	return fields.Column(a, to, func(row int) entry.Value {
		if !goOn || fail == nil && to.Kind.IsNumber() && !startsNumber(text.Bytes(row)) { // no error need be made
			return entry.Value{}
		}
		v, err := Value(text.Bytes(row), &to)
		if err != nil && fail != nil {
			goOn = fail(row, &rows.ValueError{Text: string(text.Bytes(row)), Err: err})
		}
		return v
	})
}

// startsNumber reports whether text starts as a number does, or as NaN or Infinity.
func startsNumber(text []byte) bool {
	return len(text) > 0 && (text[0] <= '9' || text[0]|0x20 == 'n' || text[0]|0x20 == 'i')
}

// Fields are Len pieces of one text: a string column, or one column of a delimited file.
type Fields struct {
	Data []byte
	// Field i starts at Bounds[i*Stride], and ends Gap bytes before the bound after that.
	Bounds      []int32
	Len, Stride int
	Gap         int32
	// Valid, unless nil, has a clear bit for each field that is null.
	Valid rows.Bitmap
	// EmptyIsNull makes a null of each field of no bytes, in place of Valid.
	EmptyIsNull bool
	// DecimalComma means that a number with a point is not plainly written.
	DecimalComma bool
}

// NotEmpty returns a set bit for each field that has any bytes.
func (f *Fields) NotEmpty(a *rows.Arena) rows.Bitmap {
	out := rows.Alloc[byte](a, (f.Len+7)/8)
	var last byte // the latest eight bits
	for i, s := range f.spans() {
		last = last>>1 | byte(-s.length>>63)&0x80
		out[i>>3] = last >> (^i & 7)
	}
	return out
}

// At returns field i.
func (f *Fields) At(i int) []byte { return f.Data[f.Bounds[i*f.Stride] : f.Bounds[i*f.Stride+1]-f.Gap] }

// Column reads the fields as a scalar type. It reads by itself some of those that are plainly
// written, such as 12 but not 012, and that the type gives back unchanged, offset included.
// For each other field, in order, it calls rest, which returns a value of that type, or null.
func (f *Fields) Column(a *rows.Arena, to entry.Type, rest func(row int) entry.Value) rows.Column {
	c, left := f.room(a, to)
	if f.EmptyIsNull && f.startsSparse() && !to.Kind.IsBinary() {
		c.Valid = f.NotEmpty(a)
		f.readSome(a, c.Valid.Indexes(a, f.Len), &c, left)
	} else if f.readPlain(&c, left); f.Valid != nil || left.Count(f.Len) > 0 {
		c.Valid = f.notNull(a)
	} else {
		return c
	}
	for i, valid := range c.Valid {
		left[i] &= valid
	}
	for row := range setBits(left, f.Len) {
		if v := rest(row); v.IsNull() {
			c.Valid.Clear(row)
		} else {
			store(&c, row, v)
		}
	}
	for i := 1; i < len(c.Offsets); i++ { // a null ends where the value before it does
		c.Offsets[i] = max(c.Offsets[i], c.Offsets[i-1])
	}
	if to.Kind == entry.KindNull || c.Valid.Count(f.Len) == f.Len {
		c.Valid = nil
	}
	return c
}

// room returns a column for the fields, and a clear bit for each in whole words.
func (f *Fields) room(a *rows.Arena, to entry.Type) (c rows.Column, left rows.Bitmap) {
	c = rows.Column{Type: to, Len: f.Len}
	switch {
	case to.Kind == entry.KindBool:
		c.Data = rows.NewBitmap(a, f.Len, false)
	case to.Kind.IsBinary():
		c.Offsets = rows.Zeroed[int32](a, f.Len+1)
	default:
		c.Data = rows.Alloc[byte](a, f.Len*to.Kind.Width())
	}
	return c, rows.NewBitmap(a, (f.Len+63)&^63, false)
}

// notNull returns a new bitmap of the fields that are not null before they are read.
func (f *Fields) notNull(a *rows.Arena) rows.Bitmap {
	if f.EmptyIsNull {
		return f.NotEmpty(a)
	}
	valid := rows.NewBitmap(a, f.Len, true)
	copy(valid, f.Valid)
	return valid
}

func store(c *rows.Column, row int, v entry.Value) {
	lo, hi := v.Bits()
	switch kind, width := c.Type.Kind, c.Type.Kind.Width(); {
	case kind == entry.KindBool:
		c.Data[row>>3] |= byte(lo) << (row & 7)
	case kind == entry.KindFloat32:
		rows.Values[uint32](c)[row] = math.Float32bits(float32(v.Float()))
	case kind.IsBinary():
		c.Data = append(c.Data, v.Text()...)
		c.Offsets[row+1] = int32(len(c.Data))
	default:
		var wide [16]byte
		binary.LittleEndian.PutUint64(wide[:], lo)
		binary.LittleEndian.PutUint64(wide[8:], hi)
		copy(c.Data[row*width:], wide[:width])
	}
}
