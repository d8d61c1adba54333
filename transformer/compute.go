package transformer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// With sets a column to an expression's value: in its place, or at the end if it is new.
func With(name string, e expr.Expr) Transformer {
	return described{fmt.Sprintf("With(%q, %s)", name, e), assignments{[]string{name}, []expr.Expr{e}}.bind}
}

// WithAll is like [With] for several expressions, each named by [expr.Expr.As].
// All of them see the row as it came in.
func WithAll(values ...expr.Expr) Transformer {
	set, texts := assignments{values: slices.Clone(values)}, make([]string, len(values))
	for k, e := range values {
		set.names, texts[k] = append(set.names, e.Name()), e.String()
	}
	return described{"WithAll(" + strings.Join(texts, ", ") + ")", set.bind}
}

type assignments struct {
	names  []string
	values []expr.Expr
}

func (a assignments) bind(in rows.Schema) (op Operator, err error) {
	op = Operator{Schema: in, Parallel: true, Pure: true, OneToOne: true}
	bound := make([]expr.Bound, len(a.values))
	a.names = slices.Clone(a.names)
	for k, e := range a.values {
		if a.names[k], err = assigned(in, a.names[k], e); err != nil {
			return op, err
		}
		if bound[k], err = e.Bind(in); err != nil {
			return op, err
		}
		op.Schema, op.Reads = op.Schema.With(a.names[k], bound[k].Type()), append(op.Reads, e.Columns()...)
		op.Parallel, op.Pure = op.Parallel && e.Pure(), op.Pure && e.Pure()
	}
	if !slices.ContainsFunc(bound, expr.Bound.MayFail) {
		op.Carries = func(column string) (string, bool) { return column, !slices.Contains(a.names, column) }
	}
	op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet {
		for _, name := range a.names {
			if !in.IsOpen() && in.Index(name) < 0 { // else the old column holds the new one's place
				wanted = wanted.Without(name)
			}
		}
		return wanted
	}
	op.Apply = func(_ context.Context, in rows.Rows, out Output) error {
		result, failed := in, rows.NewFailures(in, out.Fail)
		for k, name := range a.names {
			result = result.With(name, bound[k].Eval(in, failed.Fail))
		}
		return out.Emit(failed.Without(result))
	}
	return op, checkNames(a.names)
}

// assigned returns the column that is set. Where the name differs from a column's only in letter case,
// the expression must show which is meant: a guess would overwrite values, or let through those that were to be masked.
func assigned(in rows.Schema, name string, e expr.Expr) (string, error) {
	switch own := in.Resolve(name); {
	case own == name || slices.Contains(e.Columns(), name):
		return own, nil
	case slices.Contains(e.Columns(), own):
		return name, nil
	default:
		return "", fmt.Errorf("there is a column %q; to replace it, spell %q so, and to add one, choose another name", own, name)
	}
}

// Filter keeps the rows for which the condition is true, and not false or null.
func Filter(condition expr.Expr) Transformer {
	return described{fmt.Sprintf("Filter(%s)", condition), func(in rows.Schema) (Operator, error) {
		bound, op, err := bindCondition(condition, in)
		if err != nil {
			return op, err
		}
		if op.Where = bound.Conditions(); !bound.MayFail() {
			op.Carries = carrying(rows.ColumnSet{})
		}
		op.Apply = func(_ context.Context, in rows.Rows, out Output) error {
			return out.Emit(in.Filter(bound.Match(in, out.Fail)))
		}
		if op.Pure {
			op.Sieve = &rows.Sieve{Columns: rows.Only(op.Reads...), Needed: func(chunk rows.Rows) rows.Bitmap {
				failed := false
				matches := bound.Match(chunk, func(int, error) bool {
					failed = true
					return false
				})
				if failed {
					return rows.NewBitmap(chunk.Arena(), chunk.Len(), true)
				}
				return matches
			}}
		}
		return op, nil
	}}
}

func bindCondition(condition expr.Expr, in rows.Schema) (expr.Bound, Operator, error) {
	bound, err := condition.Bind(in)
	if err != nil {
		return bound, Operator{}, err
	}
	if t := bound.Type(); t.Kind != entry.KindBool && t.Kind != entry.KindAny && t.Kind != entry.KindNull {
		return bound, Operator{}, fmt.Errorf("the condition is of type %s, not bool", t)
	}
	pure := condition.Pure()
	return bound, Operator{Schema: in, Parallel: pure, Pure: pure, Reads: in.ResolveAll(condition.Columns()), Passes: unchanged}, nil
}
