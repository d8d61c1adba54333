package expr

import (
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
)

// These Go types stand for operands that several types of column can be.
type (
	content string        // the bytes of a string, of bytes, or of any other value's text
	list    []entry.Value // the items of a list or of a JSON array
	clock   time.Time     // a timestamp, a date or a time of day
)

// An acceptor returns the type that an operand is cast to, if it takes the operand's.
type acceptor func(entry.Type) (entry.Type, bool)

type param[T any] struct {
	accept acceptor
	read   func(c *call, k int) func(row int) T
}

func paramOf[T any]() param[T] { return params[(*T)(nil)].(param[T]) }

var params = map[any]any{
	(*string)(nil): param[string]{acceptString, readText[string]},
	(*content)(nil): param[content]{
		func(t entry.Type) (entry.Type, bool) {
			if t.Kind.IsBinary() {
				return t, true
			}
			return entry.StringType, true
		},
		readText[content],
	},
	(*int64)(nil): param[int64]{
		func(t entry.Type) (entry.Type, bool) { return entry.Int64Type, t.Kind.IsNumber() },
		func(c *call, k int) func(int) int64 { return kernel.Read[int64](&c.args[k]).At },
	},
	(*float64)(nil): param[float64]{
		func(t entry.Type) (entry.Type, bool) { return widen(t), t.Kind.IsNumber() },
		func(c *call, k int) func(int) float64 {
			return kernel.Read[float64](new(kernel.NearestFloats(c.arena, &c.args[k]))).At
		},
	},
	(*time.Time)(nil): param[time.Time]{
		acceptMoment,
		func(c *call, k int) func(int) time.Time { return kernel.Times(&c.args[k]) },
	},
	(*clock)(nil): param[clock]{
		func(t entry.Type) (entry.Type, bool) {
			if t.Kind == entry.KindTime {
				return t, true
			}
			return acceptMoment(t)
		},
		func(c *call, k int) func(int) clock {
			read := kernel.Times(&c.args[k])
			return func(i int) clock { return clock(read(i)) }
		},
	},
	(*list)(nil): param[list]{acceptList, readItems},
	(*entry.Value)(nil): param[entry.Value]{
		func(t entry.Type) (entry.Type, bool) { return t, true },
		func(c *call, k int) func(int) entry.Value { return func(i int) entry.Value { return c.value(k, i) } },
	},
}

func acceptString(t entry.Type) (entry.Type, bool) { return t, t.Kind == entry.KindString }

func acceptMoment(t entry.Type) (entry.Type, bool) {
	if t.Kind == entry.KindString {
		return utcType, true
	}
	return t, isMoment(t.Kind)
}

func acceptList(t entry.Type) (entry.Type, bool) {
	if t.Kind == entry.KindJSON {
		return entry.ListType(entry.AnyType), true
	}
	return t, t.Kind == entry.KindList
}

func acceptObject(t entry.Type) (entry.Type, bool) {
	if t.Kind == entry.KindJSON || t.Kind == entry.KindStruct {
		return entry.MapType(entry.StringType, entry.AnyType), true
	}
	return t, t.Kind == entry.KindMap
}

//go:noinline
func readText[T ~string](c *call, k int) func(int) T {
	column := &c.args[k]
	return func(i int) T { return T(column.Text(kernel.Row(column, i))) }
}

func readItems(c *call, k int) func(int) list {
	return func(i int) list { return c.value(k, i).Items() }
}
