package expr

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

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
