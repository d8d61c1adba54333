package expr

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// A Case is the branches of a conditional, which [Case.Else] completes.
type Case struct{ operands []any }

// When starts a conditional, which gives the value of the first branch whose condition is true.
// Only that branch is computed. Branches are cast to one type, unless one of them has type any:
// then each value keeps its own.
func When(condition, value any) Case { return Case{}.When(condition, value) }

// When adds a branch.
func (c Case) When(condition, value any) Case {
	return Case{append(slices.Clip(c.operands), condition, value)}
}

// Else gives the value, which may be nil, for rows that take no branch.
func (c Case) Else(value any) Expr {
	return newExpr(formCall, "when", bindWhen, append(slices.Clip(c.operands), value)...)
}

func bindWhen(self Expr, _ rows.Schema, args []*node) (*node, error) {
	var conditions, values []*node
	for k := 0; k+1 < len(args); k += 2 {
		conditions, values = append(conditions, args[k]), append(values, args[k+1])
	}
	if err := checkConditions(self, conditions...); err != nil {
		return nil, err
	}
	return firstOf(self, append(values, args[len(args)-1]), func(f *frame, k int, value *node, open rows.Bitmap) (rows.Column, rows.Bitmap) {
		yes, _ := f.truth(conditions[k], open)
		taken := f.and(open, yes)
		return value.eval(f, taken), taken
	})
}

// Coalesce is the first operand that is not null. Those after it are not computed.
// Its type is found as that of [When] is.
func Coalesce(first any, others ...any) Expr {
	return newExpr(formCall, "coalesce", func(self Expr, _ rows.Schema, args []*node) (*node, error) {
		return firstOf(self, args, func(f *frame, _ int, value *node, open rows.Bitmap) (rows.Column, rows.Bitmap) {
			c := value.eval(f, open)
			return c, f.and(open, kernel.Present(f.arena, &c, f.n))
		})
	}, prepend(first, others)...)
}

// firstOf offers the rows that are still open to each value in turn; the last takes what is left.
func firstOf(self Expr, values []*node, offer func(f *frame, k int, value *node, open rows.Bitmap) (c rows.Column, taken rows.Bitmap)) (*node, error) {
	t, values, err := unify(self, values)
	return &node{typ: t, eval: func(f *frame, open rows.Bitmap) rows.Column {
		columns, taken := make([]rows.Column, len(values)), make([]rows.Bitmap, len(values))
		last := len(values) - 1
		for k, value := range values[:last] {
			columns[k], taken[k] = offer(f, k, value, open)
			open = f.andNot(open, taken[k])
		}
		if open == nil {
			return values[last].eval(f, nil)
		}
		columns[last], taken[last] = values[last].eval(f, open), open
		return kernel.Choose(f.arena, f.n, columns, taken)
	}}, err
}

// unify casts values to the type that holds them all. If the type of one is left to the rows, so
// is the result's: a cast would then depend on which types shared a chunk.
func unify(self Expr, values []*node) (entry.Type, []*node, error) {
	if slices.ContainsFunc(values, func(n *node) bool { return n.typ.Holds(entry.KindAny) }) {
		return entry.AnyType, values, nil
	}
	var lead, common entry.Type // lead is the type that literals adapt to
	for _, n := range values {
		if n.typ.Kind == entry.KindDecimal || isWrittenAsText(n.typ.Kind) {
			lead = n.typ
		}
	}
	for _, n := range values {
		t := n.typ
		if n.constant != nil {
			literal := operand{Type: t, constant: n.constant.Value(0)}
			if t = numberBeside(literal, lead); t.Kind == entry.KindString && isWrittenAsText(lead.Kind) {
				t = readAs(literal, lead)
			}
		}
		both, ok := cast.Common(common, t)
		if !ok {
			return t, nil, self.explain(fmt.Errorf("no one type holds both %s and %s; cast one of them", common, t))
		}
		common = both
	}
	values, err := castAll(self, values, common)
	return common, values, err
}

// NullIf is null where e equals other, and else e.
func (e Expr) NullIf(other any) Expr {
	return derived("null_if", func(x []Expr) Expr { return When(x[0].Eq(x[1]), nil).Else(x[0]) }, e, other)
}

// Greatest is the greatest of its operands that is not null.
func Greatest(first any, others ...any) Expr { return extreme("greatest", Expr.Gt, first, others) }

// Least is the least of its operands that is not null.
func Least(first any, others ...any) Expr { return extreme("least", Expr.Lt, first, others) }

func extreme(name string, beats func(Expr, any) Expr, first any, others []any) Expr {
	best := Lit(first)
	for _, other := range others {
		best = derived(name, func(x []Expr) Expr { return When(x[0].IsNull().Or(beats(x[1], x[0])), x[1]).Else(x[0]) }, best, other)
	}
	return best
}

// Try is e, or null for a row that would fail in it.
func Try(e Expr) Expr {
	return newExpr(formCall, "try", func(_ Expr, _ rows.Schema, args []*node) (*node, error) {
		return &node{typ: args[0].typ, eval: func(f *frame, active rows.Bitmap) rows.Column {
			quiet := *f
			quiet.report, quiet.failed = nil, nil
			c := quiet.column(args[0], f.unfailed(active))
			return kernel.Mask(f.arena, c, quiet.unfailed(nil))
		}}, nil
	}, e)
}
