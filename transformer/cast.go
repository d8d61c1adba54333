package transformer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// Cast converts columns to other types, as expr.Expr.Cast does: a value that its type cannot
// hold exactly fails its row. A document that lacks a key still lacks it.
func Cast(types map[string]entry.Type) Transformer {
	return described{"Cast(" + listOf(types, entry.Type.String) + ")", casts(maps.Clone(types)).bind}
}

// casts maps columns to their new types.
type casts map[string]entry.Type

func (c casts) bind(in rows.Schema) (Operator, error) {
	types, err := resolveKeys(in, c)
	if err != nil {
		return Operator{}, err
	}
	names := slices.Sorted(maps.Keys(types))
	apply := func(_ context.Context, in rows.Rows, out Output) error {
		failed := rows.NewFailures(in, out.Fail)
		for _, name := range names {
			in = replace(in, name, cast.Named(in, name, types[name], failed.Fail))
		}
		return out.Emit(failed.Without(in))
	}
	fields, err := fieldsOf(in, names)
	for _, f := range fields {
		if err := cast.Check(f.Type, types[f.Name]); err != nil {
			return Operator{}, fmt.Errorf("column %q: %w", f.Name, err)
		}
		in = in.With(f.Name, types[f.Name])
	}
	op := Operator{Schema: in, Parallel: true, Pure: true, OneToOne: true, Reads: names, Passes: unchanged, Apply: apply}
	return op, cmp.Or(err, checkNames(names))
}

// AutoCast reads text as what it plainly spells: a number, true or false, or an ISO 8601 date or
// time. It works on the named columns, or on all. Each value is judged alone, so a text column
// gets the type any. What may be a code, such as 007, +47 or 1E5, stays text.
func AutoCast(columns ...string) Transformer {
	return naming("AutoCast", columns, func(in rows.Schema, columns []string) (Operator, error) {
		chosen := chosenOrAll(columns)
		_, err := fieldsOf(in, columns)
		out := in
		for _, f := range in.Fields() {
			if chosen.Has(f.Name) && f.Type.Kind == entry.KindString {
				out = out.With(f.Name, entry.AnyType)
			}
		}
		op := reshape(out, func(chunk rows.Rows) rows.Rows {
			for k, f := range chunk.Schema().Fields() {
				if chosen.Has(f.Name) && (f.Type.Kind == entry.KindString || f.Type.Kind == entry.KindAny) {
					chunk = replace(chunk, f.Name, autoCast(chunk.Arena(), chunk.Column(k)))
				}
			}
			return chunk
		})
		op.Reads, op.Passes = unconfirmed(in, columns), unchanged
		return op, err
	})
}

func chosenOrAll(names []string) rows.ColumnSet {
	if len(names) == 0 {
		return rows.ColumnSet{}
	}
	return rows.Only(names...)
}

func autoCast(a *rows.Arena, c *rows.Column) rows.Column {
	values := make([]entry.Value, c.Len)
	for i := range values {
		if values[i] = c.Value(i); values[i].Kind() != entry.KindString {
			continue
		}
		text, at := own(c, i)
		if v, ok := spelt(text.Bytes(at)); ok {
			values[i] = v
		}
	}
	return rows.ColumnOf(a, values)
}

func spelt(text []byte) (entry.Value, bool) {
	var n parse.Numeral
	if n.Scan(text) {
		if n.Plus || n.Padded() || n.Exponent && !n.Point || string(text) == "-0" {
			return entry.Value{}, false
		}
		return parse.Number(text)
	}
	if b, ok := parse.Bool(text); ok {
		return entry.Bool("", b).Value, true
	}
	return parse.Temporal(text)
}
