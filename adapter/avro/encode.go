package avro

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/scalar"
	"github.com/rowmill/rowmill/rows"
)

// blockSize is the bytes of records after which a block ends.
const blockSize = 64 << 10

// An encoder writes values of the types that [storedType] gives.
type encoder struct {
	bad error // in a value of the record in hand
}

// encodeBlocks returns the rows that Avro can hold, as whole blocks, and their number.
func encodeBlocks(a *rows.Arena, chunk rows.Rows, fields []entry.Field, codec Codec, fail rows.Fail) (out []byte, written int) {
	faults, columns := filescan.Faults{}, make([]rows.Column, len(fields))
	for k, f := range fields {
		columns[k] = chunk.ColumnOrNull(f.Name)
		if f.Type.Kind == entry.KindJSON { // a cast would read a string's content as JSON
			columns[k] = format.JSON(a, &columns[k], faults.Fail(f.Name))
		}
		columns[k] = cast.Column(a, &columns[k], storedType(f.Type), faults.Fail(f.Name))
	}

	var e encoder
	out = rows.Alloc[byte](a, chunk.Size()+blockSize/64)[:0]
	plain, count := rows.Alloc[byte](a, 2*blockSize)[:0], 0
	for row := range chunk.Len() {
		start := len(plain)
		for k := range columns {
			if plain = e.optional(plain, &columns[k], row); e.bad != nil {
				faults.Add(row, fields[k].Name, &rows.ValueError{Text: columns[k].Value(row).String(), Err: e.bad})
				e.bad = nil
			}
		}
		if len(faults) > 0 && faults[row] != nil {
			fail(row, faults[row])
			plain = plain[:start]
		} else {
			count++
		}
		if count > 0 && (len(plain) >= blockSize || row == chunk.Len()-1) {
			out = appendBytes(binary.AppendVarint(out, int64(count)), compressors[codec](a, plain))
			out = append(out, syncMarker...)
			plain, written, count = plain[:0], written+count, 0
		}
	}
	return out, written
}

func (e *encoder) optional(out []byte, c *rows.Column, i int) []byte {
	if c.Valid != nil && !c.Valid.Get(i) {
		return append(out, 0)
	}
	switch c.Type.Kind {
	case entry.KindNull:
		return out
	case entry.KindString, entry.KindBytes, entry.KindJSON:
		return appendBytes(append(out, 2), c.Bytes(i))
	case entry.KindInt64, entry.KindTimestamp, entry.KindDateTime, entry.KindDuration:
		return binary.AppendVarint(append(out, 2), int64(binary.LittleEndian.Uint64(c.Data[8*i:])))
	case entry.KindFloat64:
		return binary.LittleEndian.AppendUint64(append(out, 2), binary.LittleEndian.Uint64(c.Data[8*i:]))
	}
	return e.value(append(out, 2), c, i)
}

func (e *encoder) value(out []byte, c *rows.Column, i int) []byte {
	switch c.Type.Kind {
	case entry.KindBool:
		return append(out, c.Data[i>>3]>>(i&7)&1)
	case entry.KindInt32, entry.KindDate:
		return binary.AppendVarint(out, int64(rows.Values[int32](c)[i]))
	case entry.KindFloat32:
		return append(out, c.Data[4*i:][:4]...)
	case entry.KindTime:
		nanos := rows.Values[int64](c)[i]
		if nanos%int64(time.Microsecond) != 0 {
			e.bad = errors.New("a time of day in Avro has whole microseconds; cast it to text")
		}
		return binary.AppendVarint(out, nanos/int64(time.Microsecond))
	case entry.KindUUID:
		return scalar.UUID(binary.AppendVarint(out, 36), rows.Values[[16]byte](c)[i])
	case entry.KindDecimal:
		return appendDecimal(out, c.Data[16*i:][:16])
	case entry.KindStruct:
		for k := range c.Children {
			out = e.optional(out, &c.Children[k], i)
		}
		return out
	}
	from, to := int(c.Offsets[i]), int(c.Offsets[i+1])
	if to > from {
		out = binary.AppendVarint(out, int64(to-from))
	}
	for item := from; item < to; item++ {
		if c.Type.Kind == entry.KindMap {
			if out = appendBytes(out, c.Children[0].Bytes(item)); c.Children[0].IsNull(item) {
				e.bad = errors.New("a key of a map in Avro cannot be null")
			}
		}
		out = e.optional(out, &c.Children[len(c.Children)-1], item)
	}
	return append(out, 0)
}

// appendDecimal takes 16 bytes with the lowest first, and writes as few as it can with the highest first.
func appendDecimal(out, n []byte) []byte {
	top := 15
	for top > 0 && n[top] == byte(int8(n[top-1])>>7) {
		top--
	}
	for out = append(out, byte(2*(top+1))); top >= 0; top-- {
		out = append(out, n[top])
	}
	return out
}
