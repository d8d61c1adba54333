package aggregate

import (
	"unsafe"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// fixed holds states of one size that have no pointers. As a column, each is its bytes.
type fixed[S any] struct{ states []S }

func (f *fixed[S]) Grow(groups int) { f.states = grow.To(f.states, groups) }

func (f *fixed[S]) Size() int { return grow.Size(f.states) }

func (f *fixed[S]) States(from, to int) rows.Column {
	c := rows.FixedColumn(entry.BytesType, f.states[from:to], nil)
	c.Offsets = make([]int32, c.Len+1)
	for i := range c.Offsets {
		c.Offsets[i] = int32(i) * int32(unsafe.Sizeof(*new(S)))
	}
	return c
}

// read views a column from [fixed.States].
func (*fixed[S]) read(c *rows.Column) []S {
	return rows.Values[S](&rows.Column{Len: c.Len, Data: c.Data[c.Offsets[0]:]})
}

// present leaves out the nulls.
func present(a *rows.Arena, ids []int32, values *rows.Column) ([]int32, *rows.Column) {
	if values.Type.Kind == entry.KindNull {
		return nil, &rows.Column{}
	}
	if values.Valid == nil {
		return ids, values
	}
	at, all := values.Valid.Indexes(a, values.Len), *values
	all.Valid = nil
	return rows.Gather(a, ids, at), new(all.Take(a, at))
}

// results makes a column of the values of n groups, which are null where result says false.
func results[T any](t entry.Type, n int, result func(i int) (T, bool)) rows.Column {
	values, valid := rows.Alloc[T](nil, n), rows.Alloc[byte](nil, n)
	for i := range values {
		value, ok := result(i)
		values[i], valid[i] = value, kernel.Bit(ok)
	}
	return kernel.Mask(nil, rows.FixedColumn(t, values, nil), kernel.Pack(nil, valid))
}

// widened returns numbers as int64, float64 or decimals, and a duration as it is.
func widened(a *rows.Arena, c *rows.Column) *rows.Column {
	if t := wide(c.Type); t.Kind != c.Type.Kind {
		return new(convert(a, c, t))
	}
	return c
}

func wide(t entry.Type) entry.Type {
	switch kind := t.Kind; {
	case kind == entry.KindUint64 || kind == entry.KindDecimal:
		return entry.DecimalType(entry.MaxPrecision, t.Scale)
	case kind.IsFloat():
		return entry.Float64Type
	case kind.IsNumber():
		return entry.Int64Type
	}
	return t
}

// NearestFloats rounds numbers of any types to floats.
func NearestFloats(a *rows.Arena, c *rows.Column) rows.Column {
	if c.Type.Kind != entry.KindAny {
		out := kernel.NearestFloats(a, widened(a, c))
		out.Valid = c.Valid
		return out
	}
	variants := make([][]float64, len(c.Children))
	for tag := range variants {
		if variant := &c.Children[tag]; variant.Type.Kind.IsNumber() {
			variants[tag] = rows.Values[float64](new(NearestFloats(a, variant)))
		} else {
			variants[tag] = rows.Zeroed[float64](a, variant.Len)
		}
	}
	floats := rows.Alloc[float64](a, c.Len)
	for i := range floats {
		floats[i] = variants[c.Tags[i]][c.Offsets[i]]
	}
	return rows.FixedColumn(entry.Float64Type, floats, c.Valid)
}
