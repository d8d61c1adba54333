// Package entry defines Rowmill's types, and the named, typed value that rows are made of.
//
// Constructors never fail on the spot. One that cannot hold its argument exactly returns an
// entry whose [Value.Err] says why, and the row that carries it fails with that error.
package entry

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// An Entry is a value with a name.
type Entry struct {
	Name string
	Value
}

// Equal reports whether e and f have the same name and [Value.Equal] values.
func (e Entry) Equal(f Entry) bool { return e.Name == f.Name && e.Value.Equal(f.Value) }

// Null is the absence of a value.
func Null(name string) Entry { return Entry{Name: name} }

// Bool is true or false.
func Bool(name string, b bool) Entry {
	v := Value{kind: KindBool}
	if b {
		v.lo = 1
	}
	return Entry{name, v}
}

// Int is a 64-bit signed integer.
func Int[T ~int | ~int8 | ~int16 | ~int32 | ~int64](name string, n T) Entry {
	return Entry{name, Value{kind: KindInt64, lo: uint64(n)}}
}

// Uint is a 64-bit unsigned integer.
func Uint[T ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](name string, n T) Entry {
	return Entry{name, Value{kind: KindUint64, lo: uint64(n)}}
}

// Float is a 64-bit floating-point number.
func Float(name string, f float64) Entry {
	return Entry{name, Value{kind: KindFloat64, lo: math.Float64bits(f)}}
}

// Decimal is an exact number of at most [MaxPrecision] digits.
func Decimal(name string, d Dec) Entry {
	if d.Scale > MaxPrecision || !d.Unscaled.FitsInPrecision(MaxPrecision) {
		return Entry{name, refuse(fmt.Sprintf("a decimal holds at most %d digits", MaxPrecision))}
	}
	return Entry{name, Value{kind: KindDecimal, scale: d.Scale, lo: d.Unscaled.LowBits(), hi: uint64(d.Unscaled.HighBits())}}
}

// String is UTF-8 text.
func String(name, s string) Entry {
	if !utf8.ValidString(s) {
		return Entry{name, refuse(fmt.Sprintf("%.64q is not UTF-8 text; use entry.Bytes", s))}
	}
	return Entry{name, Binary(KindString, s)}
}

// Bytes is a copy of b.
func Bytes(name string, b []byte) Entry { return Entry{name, Binary(KindBytes, string(b))} }

// UUID is a 128-bit identifier.
func UUID(name string, id [16]byte) Entry {
	return Entry{name, Value{kind: KindUUID, lo: binary.LittleEndian.Uint64(id[:]), hi: binary.LittleEndian.Uint64(id[8:])}}
}

// JSON is one JSON value, kept as written but for the white space between its tokens.
func JSON[T ~string | ~[]byte](name string, raw T) Entry {
	compact := jsontext.Value(string(raw))
	if err := compact.Compact(jsontext.AllowInvalidUTF8(false)); err != nil {
		return Entry{name, refuse(fmt.Sprintf("%.64q is not JSON: %v", raw, err))}
	}
	return Entry{name, Binary(KindJSON, string(compact))}
}

// List holds items in order.
func List(name string, items ...Value) Entry {
	return Entry{name, Nested(KindList, nil, slices.Clone(items))}
}

// Map holds each pair's value under its name, in order.
func Map(name string, pairs ...Entry) Entry {
	items := make([]Value, 0, 2*len(pairs))
	for _, pair := range pairs {
		items = append(items, String("", pair.Name).Value, pair.Value)
	}
	return Entry{name, Nested(KindMap, nil, items)}
}

// Struct holds named fields in order.
func Struct(name string, fields ...Entry) Entry {
	names, items := make([]string, len(fields)), make([]Value, len(fields))
	for i, field := range fields {
		if slices.Contains(names[:i], field.Name) {
			return Entry{name, refuse(fmt.Sprintf("a struct has two fields named %q", field.Name))}
		}
		names[i], items[i] = field.Name, field.Value
	}
	return Entry{name, Nested(KindStruct, names, items)}
}
