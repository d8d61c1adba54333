package transformer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// ErrContract is in the failure of every row that [Validate], [NotNull] or [Check] refuses.
var ErrContract = errors.New("contract broken")

func broken(format string, arguments ...any) error {
	return fmt.Errorf("%w: %w", ErrContract, fmt.Errorf(format, arguments...))
}

// A Validator holds rows to a schema. See [Validate].
type Validator struct {
	schema rows.Schema
	mode   validation
}

// A validation is named by the call that chooses it.
type validation string

const (
	strict    validation = ""
	selective validation = ".Selective()"
	evolving  validation = ".Evolving()"
)

// Validate fails each row that has other keys than the schema's, or a value of another type.
// The rows that pass have the schema's columns, types and order, and their schema is closed.
//
// Null has every type. A value is converted where nothing is lost and JSON could not have told
// the difference: a number to any type of number, text to a date, a time or a UUID, and raw JSON
// to a list, a map or a struct. What a closed input cannot meet is an error before the run.
func Validate(schema rows.Schema) Validator { return Validator{schema: schema} }

// Selective lets rows have more keys than the schema, which pass on as they are.
func (v Validator) Selective() Validator {
	v.mode = selective
	return v
}

// Evolving is like [Validator.Selective], and lets a document lack a key, as long as some other has it.
func (v Validator) Evolving() Validator {
	v.mode = evolving
	return v
}

func (v Validator) String() string { return fmt.Sprintf("Validate(%s)%s", v.schema, v.mode) }

// Bind implements [Transformer].
func (v Validator) Bind(in rows.Schema) (Operator, error) {
	v.schema = renamed(v.schema, in.Resolve)
	names := v.schema.Names()
	fields, err := fieldsOf(in, names)
	if err := cmp.Or(err, checkNames(names)); err != nil {
		return Operator{}, err
	}
	op := Operator{Schema: in, Parallel: true, Pure: true, OneToOne: true, Reads: names, Passes: unchanged}
	for k, want := range v.schema.Fields() {
		if err := cast.Check(entry.NullType, want.Type); err != nil {
			return op, fmt.Errorf("column %q: %w", want.Name, err)
		}
		if !conforms(fields[k].Type, want.Type) {
			return op, broken("column %q is of type %s, not %s", want.Name, fields[k].Type, want.Type)
		}
		op.Schema = op.Schema.With(want.Name, want.Type)
	}
	if v.mode == strict {
		for _, name := range in.Names() {
			if !in.IsOpen() && v.schema.Index(name) < 0 {
				return op, broken("the schema has no column %q", name)
			}
		}
		op.Schema, op.Reads, op.Passes = rows.NewSchema(v.schema.Fields()...), nil, nil
	}
	op.Apply = func(_ context.Context, chunk rows.Rows, out Output) error {
		failed := rows.NewFailures(chunk, out.Fail)
		if in.IsOpen() && v.mode != evolving {
			v.checkKeys(chunk, failed.Fail)
		}
		return out.Emit(failed.Without(v.convert(chunk, fields, failed.Fail)))
	}
	return op, nil
}

// conforms reports whether a value of one type may stand for one of the other.
func conforms(from, to entry.Type) bool {
	_, related := cast.Common(from, to)
	return related && (to.Kind != entry.KindNull || from.Kind == entry.KindNull || from.Kind == entry.KindAny) ||
		from.Kind == entry.KindString && to.Kind.IsJSONString() || from.Kind == entry.KindJSON && to.Kind.IsNested()
}

func (v Validator) checkKeys(chunk rows.Rows, fail rows.Fail) {
	type fault struct {
		key string
		err error
	}
	shapes, names := chunk.Shapes(), chunk.Schema().Names()
	faults := make([]fault, len(shapes.Lists))
	for id, list := range shapes.Lists {
		has := make([]bool, v.schema.Len())
		for _, k := range list {
			if at := v.schema.Index(names[k]); at >= 0 {
				has[at] = true
			} else if v.mode == strict && faults[id].err == nil {
				faults[id] = fault{names[k], broken("the schema has no such column")}
			}
		}
		if at := slices.Index(has, false); at >= 0 && faults[id].err == nil {
			faults[id] = fault{v.schema.Fields()[at].Name, broken("the key is missing")}
		}
	}
	for i := range chunk.Len() {
		if f := faults[shapes.At(i)]; f.err != nil && !fail(i, valueError(f.key, new(chunk.ColumnOrNull(f.key)), i, f.err)) {
			return
		}
	}
}

// convert takes the types that the input declares for the schema's columns.
func (v Validator) convert(chunk rows.Rows, declared []entry.Field, fail rows.Fail) rows.Rows {
	columns := make([]rows.Column, v.schema.Len())
	for k, want := range v.schema.Fields() {
		c := chunk.ColumnOrNull(want.Name)
		if want.Type.Kind == entry.KindJSON && declared[k].Type.Kind == entry.KindAny { // a document's scalars are JSON too
			columns[k] = format.JSON(chunk.Arena(), &c, func(row int, err error) bool {
				return fail(row, valueError(want.Name, &c, row, broken("%w", rows.Locate(err, rows.Place{}).Err)))
			})
			continue
		}
		checkTypes(want, &c, fail)
		columns[k] = cast.Named(chunk, want.Name, want.Type, func(row int, err error) bool {
			failure := rows.Locate(err, rows.Place{})
			failure.Err = broken("%w", failure.Err)
			return fail(row, failure)
		})
	}
	if v.mode == strict {
		return rows.New(chunk.Arena(), chunk.Len(), v.schema.Names(), columns).MadeFrom(chunk, nil)
	}
	for k, want := range v.schema.Fields() {
		chunk = replace(chunk, want.Name, columns[k])
	}
	return chunk
}

func checkTypes(want entry.Field, c *rows.Column, fail rows.Fail) {
	if c.Type.Kind != entry.KindAny && conforms(c.Type, want.Type) {
		return
	}
	for i := range c.Len {
		if held, _ := own(c, i); !c.IsNull(i) && !conforms(held.Type, want.Type) &&
			!fail(i, valueError(want.Name, c, i, broken("the value is of type %s, not %s", held.Type, want.Type))) {
			return
		}
	}
}
