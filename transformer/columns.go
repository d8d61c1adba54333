package transformer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// described is a transformer made of its text and its binder.
type described struct {
	text string
	bind func(in rows.Schema) (Operator, error)
}

func (d described) Bind(in rows.Schema) (Operator, error) { return d.bind(in) }

func (d described) String() string { return d.text }

// naming is a transformer whose binder gets the columns under the names that they have in its input.
func naming(name string, columns []string, bind func(in rows.Schema, columns []string) (Operator, error)) Transformer {
	columns = slices.Clone(columns)
	return described{call(name, columns...), func(in rows.Schema) (Operator, error) { return bind(in, in.ResolveAll(columns)) }}
}

// resolveKeys is [rows.Schema.Resolve] for the keys of a map.
func resolveKeys[M ~map[string]V, V any](in rows.Schema, asked M) (M, error) {
	own := make(M, len(asked))
	for name, v := range asked {
		own[in.Resolve(name)] = v
	}
	if len(own) < len(asked) {
		return nil, checkNames(in.ResolveAll(slices.Sorted(maps.Keys(asked))))
	}
	return own, nil
}

func call(name string, arguments ...string) string {
	quoted := make([]string, len(arguments))
	for i, argument := range arguments {
		quoted[i] = strconv.Quote(argument)
	}
	return name + "(" + strings.Join(quoted, ", ") + ")"
}

// reshape is an operator that changes only which columns a chunk has.
func reshape(out rows.Schema, f func(rows.Rows) rows.Rows) Operator {
	return Operator{
		Schema: out, Parallel: true, Pure: true, OneToOne: true,
		Apply: func(_ context.Context, in rows.Rows, out Output) error { return out.Emit(f(in)) },
	}
}

func unchanged(wanted rows.ColumnSet) rows.ColumnSet { return wanted }

func carrying(columns rows.ColumnSet) func(string) (string, bool) {
	return func(column string) (string, bool) { return column, columns.Has(column) }
}

func fieldsOf(in rows.Schema, names []string) ([]entry.Field, error) {
	fields := make([]entry.Field, len(names))
	for i, name := range names {
		t, err := in.Type(name)
		if err != nil {
			return nil, err
		}
		fields[i] = entry.Field{Name: name, Type: t}
	}
	return fields, nil
}

func checkNames(names []string) error {
	if len(names) == 0 {
		return errors.New("no column is named")
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("column %q is named twice", name)
		}
	}
	return nil
}

// unconfirmed returns the names that have to be read just to see that they exist.
func unconfirmed(in rows.Schema, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return in.Index(name) >= 0 })
}

// Select keeps the named columns, in that order and spelt as they are here.
func Select(names ...string) Transformer {
	names = slices.Clone(names)
	return naming("Select", names, func(in rows.Schema, own []string) (Operator, error) {
		fields, err := fieldsOf(in, own)
		if err != nil {
			return Operator{}, err
		}
		if err := checkNames(own); err != nil {
			return Operator{}, err
		}
		for k := range fields {
			fields[k].Name = names[k]
		}
		op := reshape(rows.NewSchema(fields...), func(chunk rows.Rows) rows.Rows { return chunk.Select(own...).WithNames(names) })
		op.Reads = unconfirmed(in, own)
		op.Carries = func(column string) (string, bool) { return in.Resolve(column), slices.Contains(names, column) }
		op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet {
			return rows.Only(in.ResolveAll(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wanted.Has(name) }))...)
		}
		return op, nil
	})
}

// Drop removes the named columns. As anywhere, a name that no row has is an error:
// a misspelling must not let a private column through.
func Drop(names ...string) Transformer {
	return naming("Drop", names, func(in rows.Schema, names []string) (Operator, error) {
		if _, err := fieldsOf(in, names); err != nil {
			return Operator{}, err
		}
		kept := rows.ColumnSet{}.Without(names...)
		op := reshape(in.Keep(kept.Has), func(chunk rows.Rows) rows.Rows { return chunk.Keep(kept.Has) })
		op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet { return wanted.Without(names...) }
		op.Reads, op.Carries = unconfirmed(in, names), carrying(kept)
		return op, nil
	})
}

// Reorder moves the named columns to the front, in that order. The others keep theirs.
func Reorder(names ...string) Transformer { return naming("Reorder", names, bindReorder) }

func bindReorder(in rows.Schema, names []string) (Operator, error) {
	rank := func(name string) uint { return uint(slices.Index(names, name)) } // -1 ranks last
	byRank := func(a, b string) int { return cmp.Compare(rank(a), rank(b)) }
	reorder := func(chunk rows.Rows) rows.Rows {
		old, shapes := chunk.Schema().Names(), chunk.Shapes()
		order := slices.SortedStableFunc(slices.Values(old), byRank)
		chunk = chunk.Select(order...)
		lists := make([][]int32, len(shapes.Lists))
		for i, list := range shapes.Lists {
			for _, k := range list {
				lists[i] = append(lists[i], int32(chunk.Schema().Index(old[k])))
			}
			slices.SortStableFunc(lists[i], func(a, b int32) int { return byRank(order[a], order[b]) })
		}
		return chunk.WithShapes(rows.Shapes{Lists: lists, Of: shapes.Of})
	}
	listed, err := listing(in, names)
	fields := slices.SortedStableFunc(slices.Values(listed.Fields()), func(a, b entry.Field) int { return byRank(a.Name, b.Name) })
	op := reshape(in.WithFields(fields...), reorder)
	op.Reads, op.Passes, op.Carries = unconfirmed(in, names), unchanged, carrying(rows.ColumnSet{})
	return op, cmp.Or(err, checkNames(names))
}
