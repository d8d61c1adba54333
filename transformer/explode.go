package transformer

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

// An Exploder makes a row of each item of a list. See [Explode].
type Exploder struct {
	column    string
	keepEmpty bool
}

// Explode repeats a row for each item of a list or a raw JSON array, with the item in the list's
// place. A null or empty list gives no row, and a value that is no list fails its row.
func Explode(column string) Exploder { return Exploder{column: column} }

// KeepEmpty makes a null or empty list give one row, whose item is null.
func (e Exploder) KeepEmpty() Exploder {
	e.keepEmpty = true
	return e
}

func (e Exploder) String() string {
	if e.keepEmpty {
		return call("Explode", e.column) + ".KeepEmpty()"
	}
	return call("Explode", e.column)
}

// Bind implements [Transformer].
func (e Exploder) Bind(in rows.Schema) (Operator, error) {
	e.column = in.Resolve(e.column)
	t, err := in.Type(e.column)
	if err != nil {
		return Operator{}, err
	}
	item := entry.AnyType
	switch t.Kind {
	case entry.KindList:
		item = t.Fields[0].Type
	case entry.KindJSON, entry.KindAny, entry.KindNull:
	default:
		return Operator{}, fmt.Errorf("column %q is of type %s, not a list", e.column, t)
	}
	out := in
	if in.Index(e.column) >= 0 {
		out = in.With(e.column, item)
	}
	return Operator{Schema: out, Parallel: true, Pure: true, Reads: []string{e.column}, Passes: unchanged, Apply: e.apply}, nil
}

var errNotList = errors.New("the value is not a list")

func isList(c *rows.Column, i int) bool {
	return c.Type.Kind == entry.KindList || c.Type.Kind == entry.KindJSON && rawjson.IsArray(c.Text(i))
}

func (e Exploder) apply(_ context.Context, in rows.Rows, out Output) error {
	c := in.ColumnOrNull(e.column)
	lists := valuesWhere(in.Arena(), &c, isList)
	in = in.With(e.column, kernel.Mask(in.Arena(), c, lists))
	list := cast.Named(in, e.column, entry.ListType(entry.AnyType), out.Fail)
	r := repeater{rest: in.With(e.column, rows.Column{Len: in.Len()}), out: out, attach: func(copies rows.Rows, items []int32) rows.Rows {
		a, all := copies.Arena(), &list.Children[0]
		switch {
		case e.keepEmpty:
			return copies.With(e.column, all.TakeOrNull(a, items))
		case len(items) == all.Len && a == in.Arena(): // none is left out, and they rise
			return copies.With(e.column, *all)
		}
		return copies.With(e.column, all.Take(a, items))
	}}
	for i := range in.Len() {
		from, to := list.Offsets[i], list.Offsets[i+1]
		switch {
		case !lists.Get(i) && !isNull(&c, i):
			if !out.Fail(i, valueError(e.column, &c, i, errNotList)) {
				return r.finish()
			}
			continue
		case !list.IsNull(i) && from < to:
		case e.keepEmpty:
			from, to = -1, 0
		default:
			continue
		}
		if err := r.add(i, from, to); err != nil {
			return err
		}
	}
	return r.finish()
}
