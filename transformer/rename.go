package transformer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// Rename gives a column another name, which no column may have.
func Rename(from, to string) Transformer {
	return described{call("Rename", from, to), renames{from: to}.bind}
}

// RenameAll gives each column that is a key of names its new name, all at once, so two can swap.
func RenameAll(names map[string]string) Transformer {
	text := "RenameAll(" + listOf(names, func(to string) string { return fmt.Sprintf("%q", to) }) + ")"
	return described{text, renames(maps.Clone(names)).bind}
}

// RenameWith renames every column by a function, such as [strings.ToLower],
// which must give the same answer whenever it is asked.
func RenameWith(rename func(name string) string) Transformer {
	return described{"RenameWith(" + funcName(rename) + ")", func(in rows.Schema) (Operator, error) {
		if rename == nil {
			return Operator{}, errNilFunc
		}
		op, err := renameEvery(in, rename)
		op.Parallel = !in.IsOpen()
		return op, err
	}}
}

// RenameStyle writes every column's name in a style, such as [expr.SnakeCase].
func RenameStyle(style expr.Style) Transformer {
	return described{call("RenameStyle", string(style)), func(in rows.Schema) (Operator, error) {
		if _, err := expr.Lit("").InStyle(style).Bind(in); err != nil {
			return Operator{}, err
		}
		return renameEvery(in, style.Apply)
	}}
}

var errNilFunc = errors.New("the function is nil")

func funcName(f any) string {
	return path.Base(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name())
}

// listOf shows a map in the order of its keys.
func listOf[V any](m map[string]V, show func(V) string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		parts = append(parts, fmt.Sprintf("%q: %s", key, show(m[key])))
	}
	return strings.Join(parts, ", ")
}

// renames maps old names to new ones.
type renames map[string]string

func (r renames) apply(name string) string {
	if to, ok := r[name]; ok {
		return to
	}
	return name
}

func (r renames) bind(in rows.Schema) (Operator, error) {
	r, err := resolveKeys(in, r)
	if err != nil {
		return Operator{}, err
	}
	from := slices.Sorted(maps.Keys(r))
	listed, err := listing(in, from)
	if err != nil {
		return Operator{}, err
	}
	op, err := renaming(listed, r.apply)
	if in.IsOpen() {
		op.Reads = from
		op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet { // a clash must show, whatever is wanted
			return wanted.With(slices.Collect(maps.Values(r))...).Without(from...)
		}
		return op, err
	}
	op.Carries = func(column string) (string, bool) {
		return in.Fields()[op.Schema.Index(column)].Name, true
	}
	op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet {
		needed := slices.DeleteFunc(slices.Clone(from), func(name string) bool { return !wanted.Has(r[name]) })
		return wanted.Without(from...).Without(slices.Collect(maps.Values(r))...).With(needed...)
	}
	return op, err
}

// listing returns in with the named columns listed, as an open schema may not have them.
func listing(in rows.Schema, names []string) (rows.Schema, error) {
	fields, err := fieldsOf(in, unconfirmed(in, names))
	return in.WithFields(slices.Concat(in.Fields(), fields)...), err
}

func renameEvery(in rows.Schema, rename func(string) string) (Operator, error) {
	if in.IsOpen() {
		return renaming(in, rename)
	}
	names := renames{}
	for _, name := range in.Names() {
		names[name] = rename(name)
	}
	return names.bind(in)
}

func renaming(in rows.Schema, rename func(string) string) (Operator, error) {
	out := renamed(in, rename)
	for k, f := range out.Fields() {
		if other := out.Index(f.Name); other != k {
			return Operator{}, fmt.Errorf("columns %q and %q would both be named %q",
				in.Fields()[min(k, other)].Name, in.Fields()[max(k, other)].Name, f.Name)
		}
	}
	return Operator{
		Schema: out, Parallel: true, Pure: true, OneToOne: true,
		Apply: func(ctx context.Context, in rows.Rows, out Output) error { return emitRenamed(ctx, in, rename, out) },
	}, nil
}

var errTwoKeys = errors.New("the row would have two keys of this name")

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
				return row, &rows.ValueError{Column: name, Err: errTwoKeys}
			}
			entries[i].Name = name
		}
		return rows.NewRow(entries...), nil
	})
}
