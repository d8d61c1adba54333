package transformer

import (
	"context"
	"errors"
	"fmt"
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

// unconfirmed returns the names that have to be read just to see that they exist.
func unconfirmed(in rows.Schema, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return in.Index(name) >= 0 })
}

// Select keeps the named columns, in that order.
func Select(names ...string) Transformer {
	names = slices.Clone(names)
	return described{call("Select", names...), func(in rows.Schema) (Operator, error) {
		fields, err := fieldsOf(in, names)
		if err != nil {
			return Operator{}, err
		}
		if len(names) == 0 {
			return Operator{}, errors.New("no column is named")
		}
		out := rows.NewSchema(fields...)
		for i, name := range names {
			if out.Index(name) != i {
				return Operator{}, fmt.Errorf("column %q is named twice", name)
			}
		}
		op := reshape(out, func(chunk rows.Rows) rows.Rows { return chunk.Select(names...) })
		op.Reads = unconfirmed(in, names)
		op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet {
			return rows.Only(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wanted.Has(name) })...)
		}
		return op, nil
	}}
}

// Drop removes the named columns. As anywhere, a name that no row has is an error:
// a misspelling must not let a private column through.
func Drop(names ...string) Transformer {
	names = slices.Clone(names)
	return described{call("Drop", names...), func(in rows.Schema) (Operator, error) {
		if _, err := fieldsOf(in, names); err != nil {
			return Operator{}, err
		}
		kept := rows.ColumnSet{}.Without(names...)
		fields := slices.DeleteFunc(slices.Clone(in.Fields()), func(f entry.Field) bool { return !kept.Has(f.Name) })
		op := reshape(in.WithFields(fields...), func(chunk rows.Rows) rows.Rows { return chunk.Keep(kept.Has) })
		op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet { return wanted.Without(names...) }
		op.Reads = unconfirmed(in, names)
		return op, nil
	}}
}

// Rename gives a column another name, which no column may have.
func Rename(from, to string) Transformer {
	return described{call("Rename", from, to), func(in rows.Schema) (Operator, error) {
		t, err := in.Type(from)
		if err != nil {
			return Operator{}, err
		}
		if from != to && in.Index(to) >= 0 {
			return Operator{}, fmt.Errorf("there is a column %q already", to)
		}
		rename := func(name string) string {
			if name == from {
				return to
			}
			return name
		}
		return Operator{
			Schema: renamed(in.With(from, t), rename), Parallel: true, Pure: true, OneToOne: true, Reads: []string{from},
			Passes: func(wanted rows.ColumnSet) rows.ColumnSet {
				if in.IsOpen() { // a clash must show, whatever is wanted
					return wanted.Without(from).With(to)
				}
				return wanted.Without(from, to)
			},
			Apply: func(ctx context.Context, in rows.Rows, out Output) error { return emitRenamed(ctx, in, rename, out) },
		}, nil
	}}
}

func renamed(in rows.Schema, rename func(string) string) rows.Schema {
	fields := slices.Clone(in.Fields())
	for i := range fields {
		fields[i].Name = rename(fields[i].Name)
	}
	return in.WithFields(fields...)
}

// emitRenamed fails the rows in which two keys would get one name.
func emitRenamed(ctx context.Context, in rows.Rows, rename func(string) string, out Output) error {
	schema := renamed(in.Schema(), rename)
	clash := false
	for k, f := range schema.Fields() {
		clash = clash || schema.Index(f.Name) != k
	}
	if !clash {
		return out.Emit(in.WithNames(schema.Names()))
	}
	return emitMapped(ctx, in, out, func(row rows.Row) (rows.Row, error) {
		entries := row.Entries()
		for i := range entries {
			name := rename(entries[i].Name)
			if slices.ContainsFunc(entries[:i], func(e entry.Entry) bool { return e.Name == name }) {
				return row, &rows.ValueError{Column: name, Err: errors.New("the row would have two keys of this name")}
			}
			entries[i].Name = name
		}
		return rows.NewRow(entries...), nil
	})
}
