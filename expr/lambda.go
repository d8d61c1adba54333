package expr

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Each is the list of what an expression gives for each item of a list. The expression may also
// use the row's columns. build only describes it, and is not called for rows:
//
//	Col("prices").Each(func(price Expr) Expr { return price.Mul(Col("rate")) })
func (e Expr) Each(build func(item Expr) Expr) Expr { return overItems("each", e, build, false) }

// Where is the items of a list for which a condition is true. build is as for [Expr.Each].
func (e Expr) Where(build func(item Expr) Expr) Expr { return overItems("where", e, build, true) }

func overItems(name string, e Expr, build func(Expr) Expr, filters bool) Expr {
	shown := Expr{form: formLiteral, text: "item"}
	out := newExpr(formCall, name, func(self Expr, in rows.Schema, args []*node) (*node, error) {
		item := standIn(entry.AnyType)
		if t := args[0].typ; t.Kind == entry.KindList {
			item.typ = t.Fields[0].Type
		}
		body, err := build(shown.boundAs(item)).bind(in)
		if err != nil {
			return nil, err
		}
		result := entry.ListType(body.typ)
		if filters {
			if err := checkConditions(self, body); err != nil {
				return nil, err
			}
			result = entry.ListType(item.typ)
		}
		return planned(name, []acceptor{acceptList}, result, func(c *call) rows.Column { return c.overItems(item, body, filters) }).bind(self, in, args)
	}, e, build(shown))
	out.lambda = true
	return out
}

// overItems runs body in a frame whose rows are the items of the call's live lists.
func (c *call) overItems(item, body *node, filters bool) rows.Column {
	lists, offsets := &c.args[0], rows.Zeroed[int32](c.arena, c.n+1)
	most := int(lists.Offsets[c.n] - lists.Offsets[0])
	at, rowOf, owners := rows.Alloc[int32](c.arena, most)[:0], rows.Alloc[int32](c.arena, most)[:0], rows.Alloc[int32](c.arena, most)[:0]
	for i := range c.n {
		for k := lists.Offsets[i]; c.isLive(i) && k < lists.Offsets[i+1]; k++ {
			at, rowOf, owners = append(at, k), append(rowOf, int32(i)), append(owners, int32(c.frameRow(i)))
		}
		offsets[i+1] = int32(len(at))
	}
	if len(at) == 0 {
		return listColumn(offsets, nil, rows.NullColumn(c.arena, c.out.Fields[0].Type, 0))
	}
	first := map[int32]failure{} // of each list, that of its earliest item, whichever type is computed first
	inner := &frame{arena: c.arena, n: len(at), needed: len(at), outer: c.frame, owners: owners}
	inner.report = func(k int, err error) bool {
		if known, ok := first[rowOf[k]]; !ok || k < known.item {
			first[rowOf[k]] = failure{k, err}
		}
		return true
	}
	items := lists.Children[0].Take(c.arena, at)
	inner.share(item, items)
	if filters {
		yes, _ := inner.truth(body, nil)
		kept := yes.Indexes(c.arena, inner.n)
		clear(offsets)
		for _, k := range kept {
			offsets[rowOf[k]+1]++
		}
		for i := range c.n {
			offsets[i+1] += offsets[i]
		}
		items = items.Take(c.arena, kept)
	} else {
		items = inner.result(body)
	}
	for i, f := range first {
		c.fail(int(i), f.err)
	}
	return listColumn(offsets, nil, items)
}

type failure struct {
	item int
	err  error
}
