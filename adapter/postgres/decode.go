package postgres

import (
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

var be = binary.BigEndian

// cells are one column's values as the server sent them.
type cells struct {
	data   []byte
	starts []int32 // where each value's length is, which is negative for a null
	// unfit takes a value that the column's type has no room for.
	unfit func(i int)
}

// at returns value i, or nil for a null.
func (c *cells) at(i int) []byte {
	from := c.starts[i] + 4
	size := int32(be.Uint32(c.data[from-4:]))
	if size < 0 {
		return nil
	}
	return c.data[from : from+size : from+size]
}

// end returns where value i ends.
func (c *cells) end(i int) int32 { return c.starts[i] + 4 + int32(len(c.at(i))) }

// valid returns a column's [rows.Column.Valid].
func (c *cells) valid(a *rows.Arena) (valid rows.Bitmap) {
	for i, start := range c.starts {
		if int8(c.data[start]) < 0 {
			if valid == nil {
				valid = rows.NewBitmap(a, len(c.starts), true)
			}
			valid.Clear(i)
		}
	}
	return valid
}

// A decoder makes a column of type t, which shares no memory with the cells.
type decoder func(a *rows.Arena, c *cells, t entry.Type) rows.Column

func read16(raw []byte) (uint16, bool)     { return be.Uint16(raw), true }
func read32(raw []byte) (uint32, bool)     { return be.Uint32(raw), true }
func read64(raw []byte) (uint64, bool)     { return be.Uint64(raw), true }
func readUUID(raw []byte) ([16]byte, bool) { return [16]byte(raw), true }

func decodeFixed[T any](read func([]byte) (T, bool)) decoder {
	return func(a *rows.Arena, c *cells, t entry.Type) rows.Column {
		values := rows.Zeroed[T](a, len(c.starts))
		for i := range values {
			if raw := c.at(i); raw != nil {
				var fits bool
				if values[i], fits = read(raw); !fits {
					c.unfit(i)
				}
			}
		}
		return rows.FixedColumn(t, values, c.valid(a))
	}
}

func decodeBool(a *rows.Arena, c *cells, t entry.Type) rows.Column {
	bits := rows.NewBitmap(a, len(c.starts), false)
	for i := range c.starts {
		if raw := c.at(i); raw != nil && raw[0] != 0 {
			bits.Set(i)
		}
	}
	return rows.Column{Type: t, Len: len(c.starts), Data: bits, Valid: c.valid(a)}
}

func (c *cells) newText(a *rows.Arena) kernel.Text {
	size := 0
	for i := range c.starts {
		size += len(c.at(i))
	}
	return kernel.NewText(a, len(c.starts), size)
}

func decodeBytes(a *rows.Arena, c *cells, t entry.Type) rows.Column {
	text := c.newText(a)
	for i := range c.starts {
		text.Data = append(text.Data, c.at(i)...)
		text.End()
	}
	return kernel.Mask(a, text.Column(t), c.valid(a))
}

// decodeJSON reads JSON that follows a header of so many bytes.
func decodeJSON(header int) decoder {
	return func(a *rows.Arena, c *cells, t entry.Type) rows.Column {
		text := c.newText(a)
		for i := range c.starts {
			if raw := c.at(i); raw != nil {
				text.Data = appendCompact(text.Data, raw[header:])
			}
			text.End()
		}
		return kernel.Mask(a, text.Column(t), c.valid(a))
	}
}

// appendCompact appends JSON, which the server has checked, without the space between its tokens.
func appendCompact(dst, json []byte) []byte {
	quoted, escaped := false, false
	for _, c := range json {
		if quoted || c > ' ' {
			dst = append(dst, c)
		}
		quoted, escaped = quoted != (c == '"' && !escaped), c == '\\' && !escaped
	}
	return dst
}

const oddArray = "array_ndims(%[1]s) > 1 OR array_lower(%[1]s, 1) <> 1"

// decodeList reads arrays that have one dimension, which starts at 1.
func decodeList(item decoder) decoder {
	const lengthAt, lowerAt, itemsAt = 12, 16, 20
	return func(a *rows.Arena, c *cells, t entry.Type) rows.Column {
		items, offsets := cells{data: c.data}, rows.Zeroed[int32](a, len(c.starts)+1)
		for i, start := range c.starts {
			switch raw := c.at(i); {
			case raw == nil || be.Uint32(raw) == 0:
			case be.Uint32(raw) > 1 || be.Uint32(raw[lowerAt:]) != 1:
				c.unfit(i)
			default:
				next := start + 4 + itemsAt
				for range be.Uint32(raw[lengthAt:]) {
					items.starts = append(items.starts, next)
					next = items.end(len(items.starts) - 1)
				}
				if next != c.end(i) {
					panic("an array's items do not end with it")
				}
			}
			offsets[i+1] = int32(len(items.starts))
		}
		return rows.Column{
			Type: t, Len: len(c.starts), Valid: c.valid(a), Offsets: offsets,
			Children: []rows.Column{item(a, &items, t.Fields[0].Type)},
		}
	}
}

func decodeAnyNumeric(a *rows.Arena, c *cells, _ entry.Type) rows.Column {
	values := make([]entry.Value, len(c.starts))
	for i := range values {
		if raw := c.at(i); raw != nil {
			values[i] = numericIn(raw).value()
		}
	}
	return rows.ColumnOf(a, values)
}

// decodeAnyMoment keeps the dates or timestamps that fit their type, and spells the others.
func decodeAnyMoment(s scalar) decoder {
	return func(a *rows.Arena, c *cells, _ entry.Type) rows.Column {
		values := make([]entry.Value, len(c.starts))
		usual := s.decode(a, &cells{c.data, c.starts, func(i int) { values[i] = oddMoment(c.at(i), s.holder) }}, s.holder)
		for i := range values {
			if values[i].IsNull() {
				values[i] = usual.Value(i)
			}
		}
		return rows.ColumnOf(a, values)
	}
}

// A reading is how one column is read.
type reading struct {
	column
	holder entry.Type
	format int16
	decode decoder
	// oddTest, if set, is an SQL test for values that holder has no room for, and that have not
	// been ruled out.
	oddTest string
}

// readingOf gives a column its usual type, or else one with room for its odd values too.
func readingOf(c column, odd bool) reading {
	s, isScalar := scalars[c.oid]
	item, isArray := scalars[c.element]
	test := func(format string) string { return fmt.Sprintf(format, quote(c.name)) }
	switch {
	case c.oid == pgtype.NumericOID:
		if precision, scale, ok := c.digits(); ok && !odd && precision <= entry.MaxPrecision && 0 <= scale && scale <= precision {
			return reading{c, entry.DecimalType(uint8(precision), uint8(scale)), pgtype.BinaryFormatCode, s.decode, test(s.odd)}
		}
		return reading{c, entry.AnyType, pgtype.BinaryFormatCode, decodeAnyNumeric, ""}
	case isScalar && s.odd == "":
		return reading{c, s.holder, pgtype.BinaryFormatCode, s.decode, ""}
	case isScalar && odd:
		return reading{c, entry.AnyType, pgtype.BinaryFormatCode, decodeAnyMoment(s), ""}
	case isScalar:
		return reading{c, s.holder, pgtype.BinaryFormatCode, s.decode, test(s.odd)}
	case isArray && item.odd == "" && !odd && c.sql != "int2vector":
		return reading{c, entry.ListType(item.holder), pgtype.BinaryFormatCode, decodeList(item.decode), test(oddArray)}
	}
	return reading{c, entry.StringType, pgtype.TextFormatCode, decodeBytes, ""}
}
