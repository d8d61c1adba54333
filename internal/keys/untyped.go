package keys

import (
	"encoding/binary"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// encodeUntyped gives what encodeValues does, and is fast on the types that documents have most.
func encodeUntyped(a *rows.Arena, c *rows.Column) rows.Column {
	switch kind := c.Type.Kind; {
	case c.Len == 0:
	case kind == entry.KindAny:
		return encodeVariants(a, c)
	case kind.IsBinary() && plain(c):
		return encodeText(a, c, byte(kind))
	case kind == entry.KindFloat64:
		return encodeFloats(a, c.Valid, rows.Values[float64](c))
	case kind == entry.KindInt64 && areExact(rows.Values[int64](c)):
		return encodeFloats(a, c.Valid, rows.Values[int64](c))
	}
	return encodeValues(a, c)
}

func areExact(ints []int64) bool {
	var bits uint64
	for _, n := range ints {
		bits |= uint64(n + exactIntegers)
	}
	return bits < 2*exactIntegers
}

// encodeFloats takes numbers that a float holds exactly.
func encodeFloats[T int64 | float64](a *rows.Arena, valid rows.Bitmap, numbers []T) rows.Column {
	const size = 11
	out, at := newKeys(a, len(numbers), size*len(numbers)), 0
	data, ends := out.Data, out.Offsets[1:][:len(numbers)]
	for i, n := range numbers {
		if key := (*[size]byte)(data[at:]); valid != nil && !valid.Get(i) {
			key[0] = nullLast
			at++
		} else {
			key[0], key[1], key[10] = present, byte(entry.KindInt64), equal
			binary.BigEndian.PutUint64(key[2:], floatOrder(float64(n)))
			at += size
		}
		ends[i] = int32(at)
	}
	out.Data = data[:at]
	return out
}

func encodeVariants(a *rows.Arena, c *rows.Column) rows.Column {
	variants, size := make([]rows.Column, len(c.Children)), 0
	for tag := range variants {
		variants[tag] = encodeUntyped(a, &c.Children[tag])
		size += len(variants[tag].Data)
	}
	out, at := newKeys(a, c.Len, size), 0
	for i := range c.Len {
		at += put(out.Data[at:], variants[c.Tags[i]].Bytes(int(c.Offsets[i])))
		out.Offsets[i+1] = int32(at)
	}
	out.Data = out.Data[:at]
	return out
}
