package rows

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/rowmill/rowmill/entry"
)

// Concat copies chunks into one, on the heap. Columns are united by name, and every row keeps
// its own keys and types. The result no longer knows where its rows came from.
// It refuses rows whose keys differ so much that the nulls would take gigabytes.
func Concat(chunks ...Rows) (Rows, error) { return ConcatIn(nil, chunks) }

// ConcatIn is like [Concat], in an arena.
func ConcatIn(a *Arena, chunks []Rows) (Rows, error) {
	var names nameIndex
	var sizes []int
	var shapes ShapeBuilder
	total, cells := 0, 0
	for _, chunk := range chunks {
		position := make([]int32, chunk.Schema().Len())
		for k, field := range chunk.Schema().Fields() {
			position[k] = names.add(field.Name)
			if int(position[k]) == len(sizes) {
				sizes = append(sizes, 0)
			}
			if c := chunk.Column(k); c.Type.Kind.Width() == 0 {
				if sizes[position[k]] += c.Size(); sizes[position[k]] > math.MaxInt32 {
					return Rows{}, &ValueError{Column: field.Name, Err: ErrTooLarge}
				}
			}
		}
		own := chunk.Shapes()
		ids := make([]int32, len(own.Lists))
		for s, list := range own.Lists {
			if chunk.Len() > 0 { // an unused list would make uniform rows seem to differ
				ids[s] = shapes.Intern(Gather(nil, position, list))
			}
		}
		for i := range chunk.Len() {
			shapes.Append(ids[own.At(i)])
		}
		total, cells = total+chunk.Len(), cells+chunk.Len()*len(position)
	}
	if err := checkPadding(total, len(names.names), cells); err != nil {
		return Rows{}, err
	}
	columns := make([]Column, len(names.names))
	parts := make([]Column, len(chunks))
	for k, name := range names.names {
		for i, chunk := range chunks {
			parts[i] = chunk.ColumnOrNull(name)
		}
		columns[k] = ConcatColumns(a, parts)
	}
	return New(a, total, names.names, columns).WithShapes(shapes.Shapes()), nil
}

// ConcatColumns copies columns into one, whose type is any if their values differ in type.
func ConcatColumns(a *Arena, parts []Column) Column {
	var common entry.Type
	total, mixed := 0, false
	for i := range parts {
		total += parts[i].Len
		switch t := parts[i].Type; {
		case t.Kind == entry.KindNull:
		case t.Kind != entry.KindAny && (common.Kind == entry.KindNull || sameOutline(common, t)):
			common = t
		default:
			mixed = true
		}
	}
	switch {
	case mixed:
		return concatMixed(a, parts, total)
	case common.Kind == entry.KindNull:
		return Column{Len: total}
	}
	parts = slices.Clone(parts)
	for i := range parts {
		if parts[i].Type.Kind == entry.KindNull {
			parts[i] = NullColumn(a, common, parts[i].Len)
		}
	}
	return concatAlike(a, parts, total)
}

// sameOutline reports whether t and u are the same but for the types inside them.
func sameOutline(t, u entry.Type) bool {
	if !t.Kind.IsNested() {
		return t.Equal(u)
	}
	return t.Kind == u.Kind && slices.EqualFunc(t.Fields, u.Fields, func(f, g entry.Field) bool { return f.Name == g.Name })
}

func concatAlike(a *Arena, parts []Column, total int) Column {
	out := Column{Type: parts[0].Type, Len: total}
	if slices.ContainsFunc(parts, func(c Column) bool { return c.Valid != nil }) {
		out.Valid = concatBits(a, parts, total, func(c *Column) Bitmap { return c.Valid })
	}
	kind := out.Type.Kind
	span := func(c *Column) (from, to int) { return 0, c.Len }
	switch {
	case kind == entry.KindBool:
		out.Data = concatBits(a, parts, total, func(c *Column) Bitmap { return c.Data })
		return out
	case kind.Width() == 0 && kind != entry.KindStruct:
		out.Offsets = concatOffsets(a, parts, total)
		span = func(c *Column) (from, to int) { return int(c.Offsets[0]), int(c.Offsets[c.Len]) }
		total = int(out.Offsets[total])
	}
	if !kind.IsNested() {
		width := max(kind.Width(), 1)
		out.Data = Alloc[byte](a, total*width)[:0]
		for i := range parts {
			from, to := span(&parts[i])
			out.Data = append(out.Data, parts[i].Data[from*width:to*width]...)
		}
		return out
	}
	children, pieces := make([]Column, len(out.Type.Fields)), make([]Column, len(parts))
	for k := range children {
		for i := range parts {
			from, to := span(&parts[i])
			pieces[i] = parts[i].Children[k].Slice(a, from, to)
		}
		children[k] = ConcatColumns(a, pieces)
	}
	return out.withChildren(children)
}

// concatBits takes a nil bitmap as all set.
func concatBits(a *Arena, parts []Column, total int, of func(*Column) Bitmap) Bitmap {
	out, next := NewBitmap(a, total, true), 0
	for i := range parts {
		if b := of(&parts[i]); b != nil {
			bitutil.CopyBitmap(b, 0, parts[i].Len, out, next)
		}
		next += parts[i].Len
	}
	return out
}

func concatOffsets(a *Arena, parts []Column, total int) []int32 {
	out := Alloc[int32](a, total+1)[:1]
	out[0] = 0
	for i := range parts {
		offsets := parts[i].Offsets[:parts[i].Len+1]
		shift := out[len(out)-1] - offsets[0]
		checkOffset(int(shift) + int(offsets[len(offsets)-1]))
		for _, offset := range offsets[1:] {
			out = append(out, offset+shift)
		}
	}
	return out
}

func concatMixed(a *Arena, parts []Column, total int) Column {
	groups := [][]Column{{{}}}
	tags := Alloc[int32](a, total)[:0]
	for i := range parts {
		own, variants := parts[i].Variants(a)
		renumbered := make([]int32, len(variants))
		for v, variant := range variants {
			tag := slices.IndexFunc(groups, func(g []Column) bool { return sameOutline(g[0].Type, variant.Type) })
			if tag < 0 {
				tag, groups = len(groups), append(groups, nil)
			}
			renumbered[v], groups[tag] = int32(tag), append(groups[tag], variant)
		}
		for _, tag := range own {
			tags = append(tags, renumbered[tag])
		}
	}
	variants := make([]Column, len(groups))
	for tag, group := range groups {
		variants[tag] = ConcatColumns(a, group)
	}
	return plainest(a, tags, variants)
}

// Variants takes any column apart into what [Mix] makes one from.
func (c *Column) Variants(a *Arena) (tags []int32, variants []Column) {
	if c.Type.Kind == entry.KindAny {
		return c.Tags, c.Children
	}
	tags = Zeroed[int32](a, c.Len)
	if c.Type.Kind == entry.KindNull {
		return tags, []Column{*c}
	}
	for i := range tags {
		if !c.IsNull(i) {
			tags[i] = 1
		}
	}
	values := *c
	if values.Valid = nil; c.Valid != nil {
		values = values.Take(a, c.Valid.Indexes(a, c.Len))
	}
	return tags, []Column{{Len: c.Len - values.Len}, values}
}
