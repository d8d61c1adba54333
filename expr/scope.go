package expr

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// fromChunk is a node whose values are read from the chunk, also inside [Expr.Each].
func fromChunk(t entry.Type, read func(rows.Rows) rows.Column) *node {
	n := &node{typ: t}
	n.eval = func(f *frame, _ rows.Bitmap) rows.Column {
		if f.outer != nil {
			return f.inherit(n)
		}
		return read(f.chunk)
	}
	return n
}

// inherit gives each item of a list the value that n has in the list's row.
func (f *frame) inherit(n *node) rows.Column {
	c := kernel.Repeat(f.arena, n.eval(f.outer, nil), f.outer.n)
	return c.Take(f.arena, f.owners)
}

// standIn returns a node for values that a frame is given by [frame.share].
func standIn(t entry.Type) *node {
	n := &node{typ: t}
	n.eval = func(f *frame, _ rows.Bitmap) rows.Column {
		if c, ok := f.shared[n]; ok {
			return c
		}
		return f.inherit(n)
	}
	return n
}

func (f *frame) share(n *node, c rows.Column) {
	if f.shared == nil {
		f.shared = map[*node]rows.Column{}
	}
	f.shared[n] = c
}

// boundAs returns an expression that reads as e does, and binds to n.
func (e Expr) boundAs(n *node) Expr {
	text := e.body()
	if e.form >= formInfix {
		text = "(" + text + ")"
	}
	var columns []Expr
	for _, name := range e.Columns() {
		columns = append(columns, Col(name))
	}
	return Expr{form: formLiteral, text: text, args: columns, binder: func(Expr, rows.Schema, []*node) (*node, error) { return n, nil }}
}

// derived defines a function by other expressions. Each operand is computed once, however often it is used.
func derived(name string, define func(x []Expr) Expr, operands ...any) Expr {
	return derivedSharing(len(operands), name, define, operands...)
}

// derivedSharing computes only the first operands beforehand. The definition must use each of
// the others once, and they are computed for the rows that need them there.
func derivedSharing(shared int, name string, define func(x []Expr) Expr, operands ...any) Expr {
	return newExpr(formCall, name, func(_ Expr, in rows.Schema, args []*node) (*node, error) {
		standIns, x := make([]*node, len(args)), make([]Expr, len(args))
		for k, arg := range args {
			if standIns[k] = arg; k < shared && arg.constant == nil {
				standIns[k] = standIn(arg.typ)
			}
			x[k] = arg.source.boundAs(standIns[k])
		}
		body, err := define(x).bind(in)
		if err != nil {
			return nil, err
		}
		return &node{typ: body.typ, eval: func(f *frame, active rows.Bitmap) rows.Column {
			for k, arg := range args[:shared] {
				if arg.constant == nil {
					f.share(standIns[k], arg.eval(f, active))
				}
			}
			return body.eval(f, active)
		}}, nil
	}, operands...)
}
