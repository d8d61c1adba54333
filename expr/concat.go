package expr

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Concat joins the text of its operands, of any types. It leaves out nulls, and so is never null.
func Concat(first any, others ...any) Expr { return concat("concat", "", nil, prepend(first, others)) }

// ConcatWith is like [Concat], with a separator between the operands that are not null.
func ConcatWith(separator string, first any, others ...any) Expr {
	return concat("concat_with", separator, []any{separator}, prepend(first, others))
}

//go:noinline
func concat(name, separator string, options, operands []any) Expr {
	return overText(name, options, operands, func(dst []byte, texts []rows.Column, i int) []byte {
		started := false
		for k := range texts {
			if c, row := &texts[k], kernel.Row(&texts[k], i); !c.IsNull(row) {
				if started && separator != "" {
					dst = append(dst, separator...)
				}
				dst, started = append(dst, c.Bytes(row)...), true
			}
		}
		return dst
	})
}

// overText makes a string for each row from the text of its operands, null or not.
func overText(name string, options, operands []any, write func(dst []byte, texts []rows.Column, row int) []byte) Expr {
	return newExpr(formCall, name, func(self Expr, _ rows.Schema, args []*node) (*node, error) {
		args, err := castAll(self, args[len(options):], entry.StringType)
		return &node{typ: entry.StringType, eval: func(f *frame, active rows.Bitmap) rows.Column {
			texts := f.all(args, active)
			out := newText(f.arena, f.n, texts)
			for i := range f.n {
				out.Data = write(out.Data, texts, i)
				out.End()
			}
			return out.Column(entry.StringType)
		}}, err
	}, append(options, operands...)...)
}
