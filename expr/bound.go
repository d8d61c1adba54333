package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A Bound is an expression that has been checked against a schema. It is safe for concurrent use.
type Bound struct {
	root      *node
	conjuncts []*node // that are all true where root is
}

// A node is a bound expression.
type node struct {
	source Expr
	args   []*node // the source's operands
	typ    entry.Type
	column string // the input's name for it, if source is a column
	// constant is the one value of every row, where that is known.
	constant *rows.Column
	// eval returns a value for each row of the frame, or a lone one for all. Only the active rows,
	// which are all if the bitmap is nil, may fail or need be right. Where typ holds any, the
	// column has the values' real type, and a column of nulls may always have the null type.
	eval func(f *frame, active rows.Bitmap) rows.Column
}

func constant(c rows.Column) *node {
	return &node{typ: c.Type, constant: &c, eval: func(*frame, rows.Bitmap) rows.Column { return c }}
}

// Bind checks e against the columns that it will run on. A column that a closed schema lacks is a
// [*rows.ColumnError]. What depends on a column of type any is checked row by row, later.
func (e Expr) Bind(in rows.Schema) (Bound, error) {
	root, err := e.bind(in)
	if err != nil {
		return Bound{}, err
	}
	return Bound{root, root.joinedBy("and")}, nil
}

func (e Expr) bind(in rows.Schema) (*node, error) {
	switch {
	case e.err != nil:
		return nil, e.explain(e.err)
	case e.binder == nil:
		return nil, errors.New("the expression is empty; start one with expr.Col or expr.Lit")
	}
	args := make([]*node, len(e.args))
	if e.lambda {
		args = args[:len(args)-1]
	}
	for k := range args {
		var err error
		if args[k], err = e.args[k].bind(in); err != nil {
			return nil, err
		}
	}
	n, err := e.binder(e, in, args)
	if err != nil {
		return nil, err
	}
	if len(args) > 0 && !e.impure && !e.lambda && !slices.ContainsFunc(args, func(arg *node) bool { return arg.constant == nil }) {
		n = fold(n)
	}
	bound := *n
	bound.source, bound.args = e, args
	return &bound, nil
}

func (e Expr) explain(err error) error { return fmt.Errorf("%s: %w", e.body(), err) }

// fold computes a node of constants once. One that fails is left to fail the rows that reach it.
func fold(n *node) *node {
	f := &frame{n: 1}
	if c := f.result(n); f.failed == nil && !n.typ.Holds(entry.KindAny) {
		return constant(c)
	}
	return n
}

// Type returns the type of the result. It is any where that depends on a column of type any.
func (b Bound) Type() entry.Type { return b.root.typ }

// Eval computes the expression for every row, in the chunk's arena. A column that the chunk lacks
// is null. A row that fails is reported once, with a [*rows.ValueError], and is null in the result.
func (b Bound) Eval(chunk rows.Rows, fail rows.Fail) rows.Column {
	if chunk.Len() == 0 {
		return rows.NullColumn(chunk.Arena(), b.root.typ, 0)
	}
	return newFrame(chunk, fail).result(b.root)
}

// Match is like [Bound.Eval] for a condition. It returns the rows for which that is true, and so not null.
// An operand of And is computed only for the rows for which those before it are true.
func (b Bound) Match(chunk rows.Rows, fail rows.Fail) rows.Bitmap {
	if chunk.Len() == 0 {
		return rows.Bitmap{}
	}
	f := newFrame(chunk, fail)
	yes, _ := f.truth(b.conjuncts[0], nil)
	for _, conjunct := range b.conjuncts[1:] {
		also, _ := f.truth(conjunct, yes)
		yes = f.and(yes, also)
	}
	return f.unfailed(yes)
}
