package transformer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

// Unpivot makes a row of each of the columns: the other columns, then its name under name and its
// value under value. The values get the type that holds them all, or keep their own if none does.
// A null gives a row, and a key that a document lacks gives none.
func Unpivot(name, value string, columns ...string) Transformer {
	return described{call("Unpivot", slices.Concat([]string{name, value}, columns)...), unpivot{name: name, value: value, columns: slices.Clone(columns)}.bind}
}

type unpivot struct {
	name, value string
	columns     []string
	valueType   entry.Type
	open        bool
}

func (u unpivot) bind(in rows.Schema) (Operator, error) {
	u.columns = in.ResolveAll(u.columns)
	fields, err := fieldsOf(in, u.columns)
	if err := cmp.Or(err, checkNames(u.columns), checkNames([]string{u.name, u.value})); err != nil {
		return Operator{}, err
	}
	for _, f := range fields {
		var ok bool
		if u.valueType, ok = cast.Common(u.valueType, f.Type); !ok {
			u.valueType = entry.AnyType
		}
	}
	u.open = in.IsOpen()
	out, err := adding(in.Keep(u.keeps), entry.Field{Name: u.name, Type: entry.StringType}, entry.Field{Name: u.value, Type: u.valueType})
	return Operator{
		Schema: out, Parallel: true, Pure: true, Reads: u.columns, Apply: u.apply,
		Passes: func(wanted rows.ColumnSet) rows.ColumnSet { // a clash must show, whatever is wanted
			return wanted.With(u.name, u.value).Without(u.columns...)
		},
	}, err
}

// adding returns in with new columns at its end.
func adding(in rows.Schema, fields ...entry.Field) (rows.Schema, error) {
	for _, f := range fields {
		if in.Index(f.Name) >= 0 {
			return in, fmt.Errorf("there is a column %q already", f.Name)
		}
	}
	return in.WithFields(slices.Concat(in.Fields(), fields)...), nil
}

func (u unpivot) keeps(column string) bool { return !slices.Contains(u.columns, column) }

func (u unpivot) apply(_ context.Context, in rows.Rows, out Output) error {
	failed := make([]bool, in.Len())
	fail := func(row int, err error) bool {
		failed[row] = true
		return out.Fail(row, err)
	}
	rest := in.Keep(u.keeps)
	failWithKey(rest, u.name, fail)
	failWithKey(rest, u.value, fail)
	var names []entry.Value
	var columns []rows.Column
	var has []func(int) bool
	for _, name := range u.columns {
		names, columns = append(names, entry.String("", name).Value), append(columns, cast.Named(in, name, u.valueType, fail))
		has = append(has, hasKey(in, name))
	}
	// Item k*n+i is row i of column k.
	labels, values, n := rows.ColumnOf(nil, names), rows.ConcatColumns(in.Arena(), columns), int32(in.Len())
	r := repeater{rest: rest, out: out, attach: func(copies rows.Rows, items []int32) rows.Rows {
		of := rows.Alloc[int32](copies.Arena(), len(items))
		for i, item := range items {
			of[i] = item / n
		}
		return copies.With(u.name, labels.Take(copies.Arena(), of)).With(u.value, values.Take(copies.Arena(), items))
	}}
	for i := range in.Len() {
		for k := range columns {
			if failed[i] || u.open && !has[k](i) {
				continue
			}
			item := int32(k)*n + int32(i)
			if err := r.add(i, item, item+1); err != nil {
				return err
			}
		}
	}
	return r.finish()
}
