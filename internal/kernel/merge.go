package kernel

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Mask returns c with nulls wherever keep is clear. A nil keep keeps all.
func Mask(a *rows.Arena, c rows.Column, keep rows.Bitmap) rows.Column {
	switch {
	case keep == nil || c.Type.Kind == entry.KindNull || keep.Count(c.Len) == c.Len:
	case c.Type.Kind == entry.KindAny:
		at := And(a, c.Valid, keep, c.Len).Indexes(a, c.Len)
		return Merge(a, c.Len, []Part{{c.Take(a, at), at}})
	default:
		c.Valid = And(a, c.Valid, keep, c.Len)
	}
	return c
}

// Repeat returns an operand as a column of n values.
func Repeat(a *rows.Arena, c rows.Column, n int) rows.Column {
	if c.Len == n {
		return c
	}
	return c.Take(a, rows.Zeroed[int32](a, n))
}

// A Part is the values for some rows of a column.
type Part struct {
	Values rows.Column
	Rows   []int32 // ascending
}

// Merge puts parts, which share no row, into a column of n values. Rows of no part are null.
// Every value keeps its type.
func Merge(a *rows.Arena, n int, parts []Part) rows.Column {
	parts = slices.DeleteFunc(parts, func(p Part) bool { return len(p.Rows) == 0 || p.Values.Type.Kind == entry.KindNull })
	if len(parts) == 0 {
		return rows.Column{Len: n}
	}
	t := parts[0].Values.Type
	alike := !slices.ContainsFunc(parts, func(p Part) bool { return !p.Values.Type.Equal(t) })
	switch {
	case len(parts[0].Rows) == n:
		return parts[0].Values
	case alike && scatterers[t.Kind.Width()] != nil:
		return withNulls(a, scatterers[t.Kind.Width()](a, n, parts), parts)
	case alike && t.Kind == entry.KindBool:
		return withNulls(a, Bools(scatterBits(a, n, parts, func(c *rows.Column) rows.Bitmap { return c.Data }), n), parts)
	case !alike && areVariants(parts):
		return mix(a, n, parts)
	}
	at, columns, next := rows.Alloc[int32](a, n), make([]rows.Column, len(parts)), int32(0)
	for i := range at {
		at[i] = -1
	}
	for k, p := range parts {
		columns[k] = p.Values
		for _, row := range p.Rows {
			at[row] = next
			next++
		}
	}
	all := rows.ConcatColumns(a, columns)
	if int(next) == n {
		return all.Take(a, at)
	}
	return all.TakeOrNull(a, at)
}

var scatterers = [17]func(*rows.Arena, int, []Part) rows.Column{4: scatter[uint32], 8: scatter[uint64], 16: scatter[[2]uint64]}

func scatter[T any](a *rows.Arena, n int, parts []Part) rows.Column {
	out := rows.Zeroed[T](a, n)
	for _, p := range parts {
		for i, v := range rows.Values[T](&p.Values) {
			out[p.Rows[i]] = v
		}
	}
	return rows.FixedColumn(parts[0].Values.Type, out, nil)
}

// scatterBits takes a nil bitmap as all set.
func scatterBits(a *rows.Arena, n int, parts []Part, of func(*rows.Column) rows.Bitmap) rows.Bitmap {
	flags := rows.Zeroed[byte](a, n)
	for _, p := range parts {
		bits := of(&p.Values)
		for i, row := range p.Rows {
			flags[row] = Bit(bits == nil || bits.Get(i))
		}
	}
	return Pack(a, flags)
}

func withNulls(a *rows.Arena, c rows.Column, parts []Part) rows.Column {
	present := 0
	for _, p := range parts {
		if p.Values.Valid == nil {
			present += len(p.Rows)
		}
	}
	if present == c.Len {
		return c
	}
	return Mask(a, c, scatterBits(a, c.Len, parts, func(c *rows.Column) rows.Bitmap { return c.Valid }))
}

// areVariants reports whether the parts are fit for [rows.Mix] as they are.
func areVariants(parts []Part) bool {
	for k, p := range parts {
		t := p.Values.Type
		if p.Values.Valid != nil || t.Kind == entry.KindAny || t.Kind.IsNested() ||
			slices.ContainsFunc(parts[:k], func(q Part) bool { return q.Values.Type.Equal(t) }) {
			return false
		}
	}
	return true
}

func mix(a *rows.Arena, n int, parts []Part) rows.Column {
	tags, variants := rows.Zeroed[int32](a, n), []rows.Column{{Len: n}}
	for k, p := range parts {
		variants = append(variants, p.Values)
		variants[0].Len -= len(p.Rows)
		for _, row := range p.Rows {
			tags[row] = int32(k + 1)
		}
	}
	return rows.Mix(a, tags, variants)
}

// Split divides rows, which ascend, by their tags in a column of type any.
// Element t of the result has those of variant t.
func Split(a *rows.Arena, c *rows.Column, at []int32) [][]int32 {
	groups, next := make([][]int32, len(c.Children)), make([]int32, len(c.Children))
	size := 0
	for tag := range next {
		next[tag] = int32(size)
		size += min(c.Children[tag].Len, len(at))
	}
	sorted, starts := rows.Alloc[int32](a, size), slices.Clone(next)
	for _, row := range at {
		tag := c.Tags[row]
		sorted[next[tag]] = row
		next[tag]++
	}
	for tag := range groups {
		groups[tag] = sorted[starts[tag]:next[tag]]
	}
	return groups
}

// Select returns an operand's values for some rows, which ascend. If the operand has type any,
// they must be of one variant. A lone value stays one.
func Select(a *rows.Arena, c *rows.Column, at []int32) rows.Column {
	if c.Type.Kind != entry.KindAny {
		if c.Len == 1 || c.Len == len(at) {
			return *c
		}
		return c.Take(a, at)
	}
	variant := &c.Children[c.Tags[at[0]]]
	if variant.Len == len(at) {
		return *variant
	}
	inner := rows.Alloc[int32](a, len(at))
	for i, row := range at {
		inner[i] = c.Offsets[row]
	}
	return variant.Take(a, inner)
}

// EachVariant applies f to each variant of a column of type any, with the rows that it has, and
// puts the results in those rows.
func EachVariant(a *rows.Arena, c *rows.Column, f func(variant *rows.Column, at []int32) rows.Column) rows.Column {
	var parts []Part
	for _, at := range Split(a, c, Present(a, c, c.Len).Indexes(a, c.Len)) {
		if len(at) > 0 {
			parts = append(parts, Part{f(new(Select(a, c, at)), at), at})
		}
	}
	return Merge(a, c.Len, parts)
}
