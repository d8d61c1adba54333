package expr

import (
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// And is false if any condition is false, else null if any is null, else true.
// A condition is not computed for a row that an earlier one has decided.
func (e Expr) And(others ...any) Expr { return And(e, others...) }

// Or is true if any condition is true, else null if any is null, else false.
// A condition is not computed for a row that an earlier one has decided.
func (e Expr) Or(others ...any) Expr { return Or(e, others...) }

// Not is the opposite of a condition, and null for null.
func (e Expr) Not() Expr { return Not(e) }

// And is [Expr.And].
func And(first any, others ...any) Expr { return connect("and", false, prepend(first, others)) }

// Or is [Expr.Or].
func Or(first any, others ...any) Expr { return connect("or", true, prepend(first, others)) }

// Not is [Expr.Not].
func Not(condition any) Expr {
	return logical(formPrefix, "not ", func(f *frame, args []*node, active rows.Bitmap) (yes, no rows.Bitmap) {
		no, yes = f.truth(args[0], active)
		return yes, no
	}, condition)
}

// IsNull is true for null, and for a key that the row lacks. It is never null.
func (e Expr) IsNull() Expr { return nullTest("is null", true, e) }

// IsNotNull is the opposite of [Expr.IsNull].
func (e Expr) IsNotNull() Expr { return nullTest("is not null", false, e) }

func nullTest(name string, ifNull bool, e Expr) Expr {
	return newExpr(formPostfix, name, func(_ Expr, _ rows.Schema, args []*node) (*node, error) {
		return &node{typ: entry.BoolType, eval: func(f *frame, active rows.Bitmap) rows.Column {
			bits := kernel.Present(f.arena, new(args[0].eval(f, active)), f.n)
			if ifNull {
				bits = f.andNot(nil, bits)
			}
			return kernel.Bools(bits, f.n)
		}}, nil
	}, e)
}

// connect joins conditions of which the first to equal decisive gives the result.
func connect(name string, decisive bool, conditions []any) Expr {
	order := func(yes, no rows.Bitmap) (_, _ rows.Bitmap) {
		if decisive {
			return yes, no
		}
		return no, yes
	}
	return logical(formInfix, name, func(f *frame, args []*node, active rows.Bitmap) (yes, no rows.Bitmap) {
		decided, opposite := order(f.truth(args[0], active))
		for _, arg := range args[1:] {
			more, others := order(f.truth(arg, f.andNot(active, decided)))
			decided, opposite = f.or(decided, more), f.and(opposite, others)
		}
		return order(decided, opposite)
	}, conditions...)
}

// logical makes an expression of conditions from the rows for which it is true and false.
func logical(form form, name string, decide func(*frame, []*node, rows.Bitmap) (yes, no rows.Bitmap), conditions ...any) Expr {
	return newExpr(form, name, func(self Expr, _ rows.Schema, args []*node) (*node, error) {
		return &node{typ: entry.BoolType, eval: func(f *frame, active rows.Bitmap) rows.Column {
			yes, no := decide(f, args, active)
			return kernel.Mask(f.arena, kernel.Bools(yes, f.n), f.or(yes, no))
		}}, checkConditions(self, args...)
	}, conditions...)
}

func checkConditions(self Expr, conditions ...*node) error {
	for _, c := range conditions {
		if kind := c.typ.Kind; kind != entry.KindBool && kind != entry.KindNull && kind != entry.KindAny {
			return self.explain(fmt.Errorf("%s has type %s, but a condition must be bool", c.source.body(), c.typ))
		}
	}
	return nil
}

// truth returns the rows for which a condition is true, and those for which it is false.
func (f *frame) truth(condition *node, active rows.Bitmap) (yes, no rows.Bitmap) {
	c := f.column(condition, active)
	if c.Type.Kind == entry.KindBool {
		return f.and(c.Valid, c.Data), f.andNot(c.Valid, c.Data)
	}
	yes, no = rows.NewBitmap(f.arena, f.n, false), rows.NewBitmap(f.arena, f.n, false)
	for _, row := range f.indexes(f.and(active, kernel.Present(f.arena, &c, f.n))) {
		switch i, v := int(row), c.Value(int(row)); {
		case v.Kind() != entry.KindBool:
			f.fail(i, condition.source, condition.source, &c, i, fmt.Errorf("a condition must be bool, not %s", v.Kind()))
		case v.Bool():
			yes.Set(i)
		default:
			no.Set(i)
		}
	}
	return yes, no
}
