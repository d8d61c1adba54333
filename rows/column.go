package rows

import (
	"math"
	"unsafe"

	"github.com/rowmill/rowmill/entry"
)

// A Column is Len values of one type in Arrow's memory layout. Once built it is never changed.
// Kernels and adapters work on columns; other code is better served by [Row].
//
//	kind             buffers
//	null             none
//	bool             Data, a bitmap
//	fixed width      Data; see [Values]. A null's slot holds anything
//	string, bytes,   value i is Data[Offsets[i]:Offsets[i+1]]; Offsets[0] need not be 0.
//	  json           JSON has no white space between its tokens
//	list, map        value i is rows Offsets[i] to Offsets[i+1] of Children: the items, or the keys and the values
//	struct           Children, one for each field, each of length Len
//	any              value i is row Offsets[i] of Children[Tags[i]]; see [Mix]
type Column struct {
	Type entry.Type
	Len  int
	// Valid has a set bit for each value that is not null. It is nil if there are no nulls,
	// and in a column of the null type.
	Valid    Bitmap
	Data     []byte
	Offsets  []int32
	Tags     []int32
	Children []Column
}

// Values views a fixed-width column. T must have the kind's width: int32 for a date, int64 for the
// other kinds of time, decimal128.Num for a decimal and [16]byte for a UUID.
func Values[T any](c *Column) []T { return reinterpret[T](c.Data)[:c.Len] }

// FixedColumn makes a column of fixed-width values without copying them.
func FixedColumn[T any](t entry.Type, values []T, valid Bitmap) Column {
	return Column{Type: t, Len: len(values), Valid: valid, Data: reinterpret[byte](values)}
}

// NullColumn returns n nulls of type t.
func NullColumn(a *Arena, t entry.Type, n int) Column {
	if t.Kind == entry.KindNull || t.Kind == entry.KindAny {
		return Column{Len: n}
	}
	c := Column{Type: t, Len: n, Valid: NewBitmap(a, n, false)}
	switch {
	case t.Kind == entry.KindBool:
		c.Data = c.Valid
	case t.Kind.Width() > 0:
		c.Data = Zeroed[byte](a, n*t.Kind.Width())
	case t.Kind != entry.KindStruct:
		c.Offsets, n = Zeroed[int32](a, n+1), 0
	}
	for _, field := range t.Fields {
		c.Children = append(c.Children, NullColumn(a, field.Type, n))
	}
	return c
}

// Mix makes a column whose values differ in type. Row i is the next unused row of
// variants[tags[i]]. Variant 0 has the null type and stands for every null; the others
// have distinct types, none of them any, and no nulls.
func Mix(a *Arena, tags []int32, variants []Column) Column {
	c := Column{Type: entry.AnyType, Len: len(tags), Tags: tags, Children: variants, Offsets: Alloc[int32](a, len(tags))}
	next := make([]int32, len(variants))
	for i, tag := range tags {
		c.Offsets[i] = next[tag]
		next[tag]++
	}
	if next[0] > 0 {
		c.Valid = NewBitmap(a, c.Len, true)
		for i, tag := range tags {
			if tag == 0 {
				c.Valid.Clear(i)
			}
		}
	}
	return c
}

// IsNull reports whether value i is null.
func (c *Column) IsNull(i int) bool {
	if c.Valid == nil {
		return c.Type.Kind == entry.KindNull
	}
	return !c.Valid.Get(i)
}

// Bytes returns value i of a string, bytes or JSON column. The caller must not change it.
func (c *Column) Bytes(i int) []byte { return c.Data[c.Offsets[i]:c.Offsets[i+1]] }

// Text is like [Column.Bytes]. The string shares the column's memory.
func (c *Column) Text(i int) string {
	b := c.Bytes(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Value returns value i. Its text shares the column's memory.
func (c *Column) Value(i int) entry.Value {
	if c.IsNull(i) {
		return entry.Value{}
	}
	var lo, hi uint64
	switch kind := c.Type.Kind; kind {
	case entry.KindString, entry.KindBytes, entry.KindJSON:
		return entry.Binary(kind, c.Text(i))
	case entry.KindList, entry.KindMap, entry.KindStruct:
		return c.nestedValue(i)
	case entry.KindAny:
		return c.Children[c.Tags[i]].Value(int(c.Offsets[i]))
	case entry.KindBool:
		lo = uint64(c.Data[i>>3] >> (i & 7) & 1)
	case entry.KindInt8:
		lo = uint64(load[int8](c, i))
	case entry.KindInt16:
		lo = uint64(load[int16](c, i))
	case entry.KindInt32, entry.KindDate:
		lo = uint64(load[int32](c, i))
	case entry.KindUint8:
		lo = uint64(load[uint8](c, i))
	case entry.KindUint16:
		lo = uint64(load[uint16](c, i))
	case entry.KindUint32:
		lo = uint64(load[uint32](c, i))
	case entry.KindFloat32:
		lo = math.Float64bits(float64(load[float32](c, i)))
	case entry.KindDecimal, entry.KindUUID:
		lo, hi = load[uint64](c, 2*i), load[uint64](c, 2*i+1)
	default:
		lo = load[uint64](c, i)
	}
	return entry.Fixed(&c.Type, lo, hi)
}

func load[T any](c *Column, i int) (v T) {
	return *(*T)(unsafe.Pointer(&c.Data[i*int(unsafe.Sizeof(v))]))
}

func (c *Column) nestedValue(i int) entry.Value {
	var names []string
	from, to := i, i+1
	if c.Type.Kind == entry.KindStruct {
		names = fieldNames(c.Type.Fields)
	} else {
		from, to = int(c.Offsets[i]), int(c.Offsets[i+1])
	}
	items := make([]entry.Value, 0, (to-from)*len(c.Children))
	for row := from; row < to; row++ {
		for k := range c.Children {
			items = append(items, c.Children[k].Value(row))
		}
	}
	return entry.Nested(c.Type.Kind, names, items)
}

// Size is about the bytes that the values take.
func (c *Column) Size() int {
	size := len(c.Valid) + 4*(len(c.Offsets)+len(c.Tags))
	if c.Type.Kind.IsBinary() {
		return size + int(c.Offsets[c.Len]-c.Offsets[0])
	}
	for k := range c.Children {
		size += c.Children[k].Size()
	}
	return size + len(c.Data)
}

// withChildren sets the children of a nested column, and its fields' types to theirs.
func (c Column) withChildren(children []Column) Column {
	fields := make([]entry.Field, len(children))
	for k := range children {
		fields[k] = entry.Field{Name: c.Type.Fields[k].Name, Type: children[k].Type}
	}
	c.Type.Fields, c.Children = fields, children
	return c
}
