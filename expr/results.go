package expr

import (
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

type result[T any] struct {
	typ   entry.Type
	build func(c *call, compute func(row int) (T, error)) rows.Column
}

func resultOf[T any]() result[T] { return results[(*T)(nil)].(result[T]) }

var results = map[any]any{
	(*bool)(nil):          result[bool]{entry.BoolType, buildBools},
	(*int64)(nil):         result[int64]{entry.Int64Type, buildFixed[int64]},
	(*float64)(nil):       result[float64]{entry.Float64Type, buildFixed[float64]},
	(*time.Duration)(nil): result[time.Duration]{entry.DurationType, buildFixed[time.Duration]},
	(*[16]byte)(nil):      result[[16]byte]{entry.UUIDType, buildFixed[[16]byte]},
	(*time.Time)(nil):     result[time.Time]{utcType, buildMoments},
	(*string)(nil):        result[string]{entry.StringType, buildText},
	(*[]string)(nil):      result[[]string]{entry.ListType(entry.StringType), buildTextLists},
	(*entry.Value)(nil):   result[entry.Value]{entry.AnyType, buildValues},
}

// settle deals with the error that computing row i gave.
func (c *call) settle(i int, err error) {
	if err == errNull { //nolint:errorlint // it is never wrapped
		c.null(i)
	} else {
		c.fail(i, err)
	}
}

// computed returns the result for row i, or a zero if it has none.
func computed[T any](c *call, i int, compute func(int) (T, error)) (zero T) {
	if !c.isLive(i) {
		return zero
	}
	v, err := compute(i)
	if err != nil {
		c.settle(i, err)
		return zero
	}
	return v
}

func buildFixed[T any](c *call, compute func(int) (T, error)) rows.Column {
	out := rows.Zeroed[T](c.arena, c.n)
	for i := range out {
		if c.isLive(i) {
			var err error
			if out[i], err = compute(i); err != nil {
				c.settle(i, err)
			}
		}
	}
	return rows.FixedColumn(c.out, out, nil)
}

func buildBools(c *call, compute func(int) (bool, error)) rows.Column {
	return kernel.Bools(kernel.Pack(c.arena, buildFixed(c, compute).Data), c.n)
}

// buildMoments stores dates or timestamps. A type with no zone gets what the clock reads.
func buildMoments(c *call, compute func(int) (time.Time, error)) rows.Column {
	if c.out.Kind == entry.KindDate {
		return buildFixed(c, converted(compute, kernel.Days))
	}
	return buildFixed(c, converted(compute, func(t time.Time) (int64, bool) {
		if c.out.Kind == entry.KindDateTime {
			t = kernel.Wall(t)
		}
		return kernel.Ticks(t, c.out.Scale)
	}))
}

func converted[From, To any](compute func(int) (From, error), convert func(From) (To, bool)) func(int) (To, error) {
	return func(i int) (To, error) {
		v, err := compute(i)
		out, ok := convert(v)
		if err == nil && !ok {
			err = ErrOverflow
		}
		return out, err
	}
}

// newText makes room for about as much text as the operands have.
func newText(a *rows.Arena, n int, operands []rows.Column) kernel.Text {
	size := 0
	for k := range operands {
		size += operands[k].Size() * (n / operands[k].Len)
	}
	return kernel.NewText(a, n, min(size, 1<<20+64*n))
}

func buildText(c *call, compute func(int) (string, error)) rows.Column {
	out := newText(c.arena, c.n, c.args)
	for i := range c.n {
		out.Add(computed(c, i, compute))
	}
	return out.Column(c.out)
}

func buildTextLists(c *call, compute func(int) ([]string, error)) rows.Column {
	items, offsets := newText(c.arena, c.n, c.args), rows.Zeroed[int32](c.arena, c.n+1)
	for i := range c.n {
		texts := computed(c, i, compute)
		for _, text := range texts {
			items.Add(text)
		}
		offsets[i+1] = offsets[i] + int32(len(texts))
	}
	return listColumn(offsets, nil, items.Column(entry.StringType))
}

func buildValues(c *call, compute func(int) (entry.Value, error)) rows.Column {
	values := make([]entry.Value, c.n)
	for i := range values {
		values[i] = computed(c, i, compute)
	}
	return cast.Column(c.arena, new(rows.ColumnOf(c.arena, values)), c.out, c.failing)
}
