package rows

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
)

// ColumnOf stores values as a column. Its type is theirs, or any if they differ.
func ColumnOf(a *Arena, values []entry.Value) Column {
	var kinds []*entry.Value // the first value of each type
	tags := Alloc[int32](a, len(values))
	last, nulls := 0, 0
	for i := range values {
		v := &values[i]
		if v.IsNull() {
			tags[i] = 0
			nulls++
			continue
		}
		if last == len(kinds) || !v.SameType(kinds[last]) {
			if last = slices.IndexFunc(kinds, v.SameType); last < 0 {
				last, kinds = len(kinds), append(kinds, v)
			}
		}
		tags[i] = int32(last + 1)
	}
	switch len(kinds) {
	case 0:
		return Column{Len: len(values)}
	case 1:
		return store(a, kinds[0].Type(), values, nulls > 0)
	}
	groups := make([][]entry.Value, len(kinds)+1)
	for i, tag := range tags {
		groups[tag] = append(groups[tag], values[i])
	}
	variants := []Column{{Len: nulls}}
	for k, first := range kinds {
		variants = append(variants, store(a, first.Type(), groups[k+1], false))
	}
	return Mix(a, tags, variants)
}

// store builds a column of values that are null or of type t.
func store(a *Arena, t entry.Type, values []entry.Value, hasNulls bool) Column {
	c := Column{Type: t, Len: len(values)}
	if hasNulls {
		c.Valid = bitmapOf(a, values, func(v *entry.Value) bool { return !v.IsNull() })
	}
	switch kind := t.Kind; {
	case kind == entry.KindBool:
		c.Data = bitmapOf(a, values, (*entry.Value).Bool)
	case kind == entry.KindFloat32:
		floats := Alloc[float32](a, len(values))
		for i := range values {
			floats[i] = float32(values[i].Float())
		}
		c.Data = reinterpret[byte](floats)
	case kind.Width() > 0:
		c.Data = storeFixed[kind.Width()](a, values)
	case kind.IsBinary():
		c.Offsets = offsetsOf(a, values, func(v *entry.Value) int { return len(v.Text()) })
		c.Data = Alloc[byte](a, int(c.Offsets[c.Len]))[:0]
		for i := range values {
			c.Data = append(c.Data, values[i].Text()...)
		}
	default:
		return storeNested(a, c, values)
	}
	return c
}

func storeNested(a *Arena, c Column, values []entry.Value) Column {
	width := len(c.Type.Fields)
	if c.Type.Kind != entry.KindStruct {
		c.Offsets = offsetsOf(a, values, func(v *entry.Value) int { return len(v.Items()) / width })
	}
	children := make([]Column, width)
	var items []entry.Value
	for k := range children {
		items = items[:0]
		for _, v := range values {
			if v.IsNull() && c.Type.Kind == entry.KindStruct {
				items = append(items, v)
			}
			for i := k; i < len(v.Items()); i += width {
				items = append(items, v.Items()[i])
			}
		}
		children[k] = ColumnOf(a, items)
	}
	return c.withChildren(children)
}

func bitmapOf(a *Arena, values []entry.Value, set func(*entry.Value) bool) Bitmap {
	b := NewBitmap(a, len(values), false)
	for i := range values {
		if set(&values[i]) {
			b.Set(i)
		}
	}
	return b
}

func offsetsOf(a *Arena, values []entry.Value, size func(*entry.Value) int) []int32 {
	offsets, total := Alloc[int32](a, len(values)+1), 0
	offsets[0] = 0
	for i := range values {
		total += size(&values[i])
		offsets[i+1] = int32(total)
	}
	checkOffset(total)
	return offsets
}

var storeFixed = [...]func(*Arena, []entry.Value) []byte{
	1: storeLow[uint8], 2: storeLow[uint16], 4: storeLow[uint32], 8: storeLow[uint64], 16: storeWide,
}

func storeLow[T uint8 | uint16 | uint32 | uint64](a *Arena, values []entry.Value) []byte {
	out := Alloc[T](a, len(values))
	for i := range values {
		out[i] = T(values[i].Uint())
	}
	return reinterpret[byte](out)
}

func storeWide(a *Arena, values []entry.Value) []byte {
	out := Alloc[[2]uint64](a, len(values))
	for i := range values {
		out[i][0], out[i][1] = values[i].Bits()
	}
	return reinterpret[byte](out)
}
