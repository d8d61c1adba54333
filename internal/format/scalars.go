package format

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/scalar"
	"github.com/rowmill/rowmill/rows"
)

// scalarCells formats a column of nulls, bools or fixed-width values, with the text null for a null.
func scalarCells(a *rows.Arena, c *rows.Column, null string) cells {
	f := filler{a, c, null}
	switch c.Type.Kind {
	case entry.KindBool:
		return f.bools()
	case entry.KindInt8:
		return fill(f, 4, appendInt[int8])
	case entry.KindInt16:
		return fill(f, 6, appendInt[int16])
	case entry.KindInt32:
		return fill(f, 8, appendInt[int32])
	case entry.KindInt64:
		return f.int64s()
	case entry.KindUint8:
		return fill(f, 4, appendInt[uint8])
	case entry.KindUint16:
		return fill(f, 6, appendInt[uint16])
	case entry.KindUint32:
		return fill(f, 8, appendInt[uint32])
	case entry.KindUint64:
		return fill(f, 8, scalar.Uint)
	case entry.KindFloat32:
		return fill(f, 10, scalar.Float32)
	case entry.KindFloat64:
		return fill(f, 10, scalar.Float64)
	case entry.KindDecimal:
		return fill(f, 10, func(dst []byte, n decimal128.Num) []byte {
			return scalar.Decimal(dst, n.HighBits(), n.LowBits(), int(c.Type.Scale))
		})
	case entry.KindDate:
		return fill(f, 10, func(dst []byte, days int32) []byte { return scalar.Date(dst, int64(days)) })
	case entry.KindTime:
		return fill(f, 8, scalar.Time)
	case entry.KindTimestamp, entry.KindDateTime:
		timestamps := scalar.NewTimestamps(c.Type.Scale, c.Type.Location())
		return fill(f, 20, timestamps.Append)
	case entry.KindDuration:
		return fill(f, 10, scalar.Duration)
	case entry.KindUUID:
		return fill(f, 36, scalar.UUID)
	}
	out := newCells(a, c.Len, c.Len*len(null))
	for i := range c.Len {
		out.data = append(out.data, null...)
		out.end(i)
	}
	return out
}

func appendInt[T int8 | int16 | int32 | uint8 | uint16 | uint32](dst []byte, v T) []byte {
	return scalar.Int(dst, int64(v))
}

type filler struct {
	arena  *rows.Arena
	column *rows.Column
	null   string
}

// fill formats values that are likely to take up to width bytes each.
func fill[T any](f filler, width int, appendValue func([]byte, T) []byte) cells {
	const room = scalar.MaxLen + rows.Slack
	values, valid := rows.Values[T](f.column), f.column.Valid
	out := newCells(f.arena, len(values), len(values)*width+room)
	data, ends, null := out.data, out.offsets[1:][:len(values)], word(f.null)
	for i, v := range values {
		if cap(data)-len(data) < room {
			data = grow(f.arena, data, (len(values)-i)*(len(data)/(i+1)+2)+room)
		}
		if valid == nil || valid.Get(i) {
			data = appendValue(data, v)
		} else {
			data = binary.LittleEndian.AppendUint64(data, null)[:len(data)+len(f.null)]
		}
		ends[i] = int32(len(data))
	}
	out.data = data
	return out
}

func (f filler) int64s() cells {
	if c := f.column; c.Valid == nil {
		out := newCells(f.arena, c.Len, 8*c.Len)
		if scalar.SmallInts(out.data[:8*c.Len], out.offsets[1:], rows.Values[int64](c)) {
			out.data = out.data[:out.offsets[c.Len]]
			return out
		}
	}
	return fill(f, 12, scalar.Int)
}

func (f filler) bools() cells {
	c := f.column
	out := newCells(f.arena, c.Len, c.Len*len("false"))
	words := [4]uint64{word(f.null), word(f.null), word("false"), word("true")}
	sizes := [4]int{len(f.null), len(f.null), len("false"), len("true")}
	data, ends, at := out.data[:cap(out.data)], out.offsets[1:], 0
	for i := range ends {
		k := c.Data[i>>3]>>(i&7)&1 | 2
		if c.Valid != nil {
			k &= c.Valid[i>>3]>>(i&7)<<1 | 1
		}
		binary.LittleEndian.PutUint64(data[at:], words[k&3])
		at += sizes[k&3]
		ends[i] = int32(at)
	}
	out.data = data[:at]
	return out
}

// word returns up to eight bytes as one number, the first lowest.
func word(s string) uint64 {
	var b [8]byte
	copy(b[:], s)
	return binary.LittleEndian.Uint64(b[:])
}
