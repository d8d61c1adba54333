package expr

import (
	"errors"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

// List is the list of its operands, nulls included. The items' type is found as that of [When] is.
func List(items ...any) Expr {
	return newExpr(formCall, "list", func(self Expr, _ rows.Schema, args []*node) (*node, error) {
		t, args, err := unify(self, args)
		return &node{typ: entry.ListType(t), eval: func(f *frame, active rows.Bitmap) rows.Column {
			offsets, items := kernel.Interleave(f.arena, f.n, f.columns(args, active))
			return listColumn(offsets, nil, items)
		}}, err
	}, items...)
}

func listColumn(offsets []int32, valid rows.Bitmap, items rows.Column) rows.Column {
	return rows.Column{Type: entry.ListType(items.Type), Len: len(offsets) - 1, Valid: valid, Offsets: offsets, Children: []rows.Column{items}}
}

func listValue(items list) entry.Value { return entry.Nested(entry.KindList, nil, items) }

// size is Len for all but strings.
var size = function{result: entry.Int64Type, plan: func(args []operand) (plan, error) {
	switch args[0].Kind {
	case entry.KindBytes, entry.KindList, entry.KindMap:
		return plan{out: entry.Int64Type, run: func(c *call) rows.Column {
			offsets := c.args[0].Offsets
			return buildFixed(c, func(i int) (int64, error) { return int64(offsets[i+1] - offsets[i]), nil })
		}}, nil
	case entry.KindStruct:
		return map1("", func(v entry.Value) int64 { return int64(len(v.Items())) }).plan(args)
	case entry.KindJSON:
		return try1("", jsonSize).plan(args)
	}
	return plan{}, errTypes
}}

func jsonSize(raw content) (n int64, _ error) {
	switch raw := string(raw); {
	case raw == "null":
		return 0, errNull
	case rawjson.IsArray(raw):
		for range rawjson.Items(raw) {
			n++
		}
	case rawjson.IsObject(raw):
		for range rawjson.Members(raw) {
			n++
		}
	default:
		return 0, errors.New("not an array or an object")
	}
	return n, nil
}

// Append is a list followed by the items of another. Every item keeps its type.
func (e Expr) Append(other any) Expr {
	return planned("append", []acceptor{acceptList, acceptList}, entry.AnyType, func(c *call) rows.Column {
		x, y, items := &c.args[0], &c.args[1], c.childOfBoth(0)
		offsets, at := c.gather(items.Len, func(at []int32, i int) []int32 {
			return appendRange(appendRange(at, x, i, 0), y, i, x.Children[0].Len)
		})
		return listColumn(offsets, nil, items.Take(c.arena, at))
	}).typed(sameOr(entry.ListType(entry.AnyType))).of(e, other)
}

// childOfBoth returns the items, keys or values of the first operand, and then those of the second.
func (c *call) childOfBoth(k int) rows.Column {
	return rows.ConcatColumns(c.arena, []rows.Column{c.args[0].Children[k], c.args[1].Children[k]})
}

// sameOr gives the type of both operands, or open if they differ.
func sameOr(open entry.Type) func([]entry.Type) entry.Type {
	return func(in []entry.Type) entry.Type {
		if in[0].Equal(in[1]) {
			return in[0]
		}
		return open
	}
}

// Flatten is the items of a list's lists, in one list. A null among those lists has none.
func (e Expr) Flatten() Expr {
	return map1("flatten", func(lists list) entry.Value {
		var items list
		for _, inner := range lists {
			items = append(items, inner.Items()...)
		}
		return listValue(items)
	}).amended(func(p *plan, _ []operand) error {
		if p.out = p.in[0].Fields[0].Type; p.out.Kind != entry.KindList {
			p.out = entry.ListType(entry.AnyType)
		}
		p.in[0] = entry.ListType(p.out)
		return nil
	}).of(e)
}
