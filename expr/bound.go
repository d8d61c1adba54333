package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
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

// A frame is one run of an expression over one chunk.
type frame struct {
	chunk  rows.Rows
	arena  *rows.Arena
	n      int
	report rows.Fail   // nil if failures are only to be noted
	needed int         // rows from here on need not be reported
	failed rows.Bitmap // nil until a row fails

	shared map[*node]rows.Column // the values of stand-ins

	// A frame whose rows are the items of lists has no chunk, but the frame and the row that each is from.
	outer  *frame
	owners []int32
}

func newFrame(chunk rows.Rows, fail rows.Fail) *frame {
	return &frame{chunk: chunk, arena: chunk.Arena(), n: chunk.Len(), report: fail, needed: chunk.Len()}
}

func (f *frame) result(n *node) rows.Column {
	c := f.column(n, nil)
	return kernel.Mask(f.arena, c, f.unfailed(nil))
}

// column evaluates n to a value for each row. Even its nulls have n's type.
func (f *frame) column(n *node, active rows.Bitmap) rows.Column {
	c := n.eval(f, active)
	if c.Type.Kind == entry.KindNull {
		return rows.NullColumn(f.arena, n.typ, f.n)
	}
	return kernel.Repeat(f.arena, c, f.n)
}

func (f *frame) all(operands []*node, active rows.Bitmap) []rows.Column {
	columns := make([]rows.Column, len(operands))
	for k, n := range operands {
		columns[k] = n.eval(f, active)
	}
	return columns
}

// columns is like all, with a value for each row.
func (f *frame) columns(operands []*node, active rows.Bitmap) []rows.Column {
	columns := make([]rows.Column, len(operands))
	for k, n := range operands {
		columns[k] = f.column(n, active)
	}
	return columns
}

func (f *frame) and(x, y rows.Bitmap) rows.Bitmap    { return kernel.And(f.arena, x, y, f.n) }
func (f *frame) andNot(x, y rows.Bitmap) rows.Bitmap { return kernel.AndNot(f.arena, x, y, f.n) }
func (f *frame) or(x, y rows.Bitmap) rows.Bitmap     { return kernel.Or(f.arena, x, y, f.n) }

func (f *frame) unfailed(among rows.Bitmap) rows.Bitmap {
	if f.failed == nil {
		return among
	}
	return f.andNot(among, f.failed)
}

func (f *frame) indexes(of rows.Bitmap) []int32 {
	if of == nil {
		of = rows.NewBitmap(f.arena, f.n, true)
	}
	return of.Indexes(f.arena, f.n)
}

// fail fails a row in the expression where, on account of value i of its operand from.
func (f *frame) fail(row int, where, from Expr, values *rows.Column, i int, err error) {
	if f.failed == nil {
		f.failed = rows.NewBitmap(f.arena, f.n, false)
	}
	again := f.failed.Get(row)
	if f.failed.Set(row); again || f.report == nil || row >= f.needed {
		return
	}
	if inner, ok := err.(*rows.ValueError); ok { //nolint:errorlint // a wrapper's words must stay
		err = inner.Err
	}
	failure := &rows.ValueError{Err: where.explain(err)}
	if values != nil {
		failure.Text = valueText(values.Value(kernel.Row(values, i)))
	}
	if names := from.Columns(); len(names) > 0 {
		failure.Column = names[0]
	}
	if !f.report(row, failure) {
		f.needed = row
	}
}
