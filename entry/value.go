package entry

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A Value is one immutable value of any type. The zero Value is null.
//
// An accessor such as [Value.Int] is meaningful only for the kinds that it names.
type Value struct {
	kind    Kind
	scale   uint8
	refused bool   // text says why the Go value cannot be held
	lo, hi  uint64 // as a column stores it, little end first; a float is always 64 bits
	text    string // the bytes of a binary kind, or a timestamp's zone
	nested  *nested
}

type nested struct {
	names []string
	items []Value
}

// Fixed returns the bool or fixed-width value whose stored form is lo and hi; see [Value.Bits].
func Fixed(t *Type, lo, hi uint64) Value {
	return Value{kind: t.Kind, scale: t.Scale, text: t.Zone, lo: lo, hi: hi}
}

// Binary returns a string, bytes or raw JSON value. The caller vouches that data is valid for kind.
func Binary(kind Kind, data string) Value { return Value{kind: kind, text: data} }

// Nested returns a list, a map or a struct that keeps names and items; see [Value.Items].
func Nested(kind Kind, names []string, items []Value) Value {
	for _, item := range items {
		if item.refused {
			return item
		}
	}
	return Value{kind: kind, nested: &nested{names, items}}
}

func refuse(why string) Value { return Value{refused: true, text: why} }

// Err says why a constructor could not hold its argument, as with text that is not UTF-8.
// A row with such a value fails when it enters a chunk.
func (v Value) Err() error {
	if v.refused {
		return errors.New(v.text)
	}
	return nil
}

// Kind returns the value's kind. A null has KindNull, whatever its column.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == KindNull }

// Type returns the value's type. The parts of a nested value each have their own.
func (v Value) Type() Type {
	switch v.kind {
	case KindDecimal:
		return DecimalType(MaxPrecision, v.scale)
	case KindTimestamp:
		return TimestampType(v.scale, v.text)
	case KindList:
		return ListType(AnyType)
	case KindMap:
		return MapType(AnyType, AnyType)
	case KindStruct:
		fields := make([]Field, len(v.nested.names))
		for i, name := range v.nested.names {
			fields[i] = Field{name, AnyType}
		}
		return StructType(fields...)
	}
	return Type{Kind: v.kind, Scale: v.scale}
}

// SameType reports whether v and w have the same [Value.Type].
func (v *Value) SameType(w *Value) bool {
	return v.kind == w.kind && v.scale == w.scale && (v.kind != KindTimestamp || v.text == w.text) &&
		(v.kind != KindStruct || slices.Equal(v.nested.names, w.nested.names))
}

// Bits returns a bool or fixed-width value as a column stores it, little end first,
// except that signed integers are extended and floats widened to 64 bits.
func (v Value) Bits() (lo, hi uint64) { return v.lo, v.hi }

// Bool returns a bool.
func (v Value) Bool() bool { return v.lo != 0 }

// Int returns a signed integer, or the count of days or ticks in a date, time, timestamp or duration.
func (v Value) Int() int64 { return int64(v.lo) }

// Uint returns an unsigned integer.
func (v Value) Uint() uint64 { return v.lo }

// Float returns a float.
func (v Value) Float() float64 { return math.Float64frombits(v.lo) }

// Dec returns a decimal.
func (v Value) Dec() Dec { return Dec{decimal128.New(int64(v.hi), v.lo), v.scale} }

// Text returns the content of a string, bytes or raw JSON.
func (v Value) Text() string { return v.text }

// UUID returns a UUID.
func (v Value) UUID() (id [16]byte) {
	binary.LittleEndian.PutUint64(id[:], v.lo)
	binary.LittleEndian.PutUint64(id[8:], v.hi)
	return id
}

// Items returns a list's items, a struct's values, or a map's keys and values in turn.
// The caller must not change them.
func (v Value) Items() []Value {
	if v.nested == nil {
		return nil
	}
	return v.nested.items
}

// Names returns a struct's field names. The caller must not change them.
func (v Value) Names() []string {
	if v.nested == nil {
		return nil
	}
	return v.nested.names
}

// Equal reports whether v and w are the same value of the same kind. Unlike in SQL,
// null equals null and NaN equals NaN. A timestamp's scale does not matter; a decimal's does.
func (v Value) Equal(w Value) bool {
	switch {
	case v.kind != w.kind || v.text != w.text:
		return false
	case v.kind.IsNested():
		return slices.Equal(v.nested.names, w.nested.names) && slices.EqualFunc(v.nested.items, w.nested.items, Value.Equal)
	case v.kind.IsTimestamp():
		return v.instant().Equal(w.instant())
	case v.kind.IsFloat() && math.IsNaN(v.Float()):
		return math.IsNaN(w.Float())
	}
	return v.lo == w.lo && v.hi == w.hi && v.scale == w.scale
}

// A Dec is an exact decimal number: Unscaled / 10^Scale.
type Dec struct {
	Unscaled decimal128.Num
	Scale    uint8
}

// Clone returns the value in memory of its own.
func (v Value) Clone() Value {
	switch kind := v.Kind(); {
	case kind.IsBinary():
		return Binary(kind, strings.Clone(v.Text()))
	case kind.IsNested():
		items := make([]Value, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = item.Clone()
		}
		return Nested(kind, v.Names(), items)
	}
	return v
}
