package transformer

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// With sets a column to an expression's value: in its place, or at the end if it is new.
func With(name string, e expr.Expr) Transformer {
	return described{fmt.Sprintf("With(%q, %s)", name, e), func(in rows.Schema) (Operator, error) {
		bound, err := e.Bind(in)
		if err != nil {
			return Operator{}, err
		}
		op := evaluating(e, in.With(name, bound.Type()))
		op.OneToOne = true
		op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet {
			if wanted.Has(name) && (in.IsOpen() || in.Index(name) >= 0) {
				return wanted // the old column holds the new one's place
			}
			return wanted.Without(name)
		}
		op.Apply = func(_ context.Context, in rows.Rows, out Output) error {
			failed := rows.NewFailures(in, out.Fail)
			return out.Emit(failed.Without(in.With(name, bound.Eval(in, failed.Fail))))
		}
		return op, nil
	}}
}

// Filter keeps the rows for which the condition is true, and not false or null.
func Filter(condition expr.Expr) Transformer {
	return described{fmt.Sprintf("Filter(%s)", condition), func(in rows.Schema) (Operator, error) {
		bound, op, err := bindCondition(condition, in)
		op.Apply = func(_ context.Context, in rows.Rows, out Output) error {
			return out.Emit(in.Filter(bound.Match(in, out.Fail)))
		}
		return op, err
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
	op := evaluating(condition, in)
	op.Passes = unchanged
	return bound, op, nil
}

func evaluating(e expr.Expr, out rows.Schema) Operator {
	return Operator{Schema: out, Parallel: e.Pure(), Pure: e.Pure(), Reads: e.Columns()}
}
