package expr

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/order"
	"github.com/rowmill/rowmill/rows"
)

// This file has the functions that work on the positions of a list's items, and never box a list.

// itemRange returns where the items of row i's list are in the column of all items.
func itemRange(lists *rows.Column, i int) (from, to int32) {
	i = kernel.Row(lists, i)
	return lists.Offsets[i], lists.Offsets[i+1]
}

func itemText(items *rows.Column, k int32) string {
	if items.Type.Kind == entry.KindString && !items.IsNull(int(k)) {
		return items.Text(int(k))
	}
	return items.Value(int(k)).String()
}

// appendRange appends the positions of the items of row i's list, moved by shift.
func appendRange(at []int32, lists *rows.Column, i, shift int) []int32 {
	for k, end := itemRange(lists, i); k < end; k++ {
		at = append(at, k+int32(shift))
	}
	return at
}

// gather makes each live row's list of the positions that add appends, of which there are about size in all.
func (c *call) gather(size int, add func(at []int32, row int) []int32) (offsets, at []int32) {
	offsets, at = rows.Zeroed[int32](c.arena, c.n+1), rows.Alloc[int32](c.arena, size)[:0]
	for i := range c.n {
		if c.isLive(i) {
			at = add(at, i)
		}
		offsets[i+1] = int32(len(at))
	}
	return offsets, at
}

// An arranger is given the positions of a row's items. It moves those to keep to the front, and counts them.
type arranger func(row int, at []int32) (int, error)

// rearrange makes a function from lists to lists of some of their items. more accepts its other operands.
func rearrange(name string, start func(c *call, items *rows.Column) arranger, more ...acceptor) function {
	return planned(name, append([]acceptor{acceptList}, more...), entry.AnyType, func(c *call) rows.Column {
		items := &c.args[0].Children[0]
		arrange := start(c, items)
		offsets, at := c.gather(items.Len, func(at []int32, i int) []int32 {
			first := len(at)
			at = appendRange(at, &c.args[0], i, 0)
			kept, err := arrange(i, at[first:])
			if err != nil {
				c.fail(i, err)
			}
			return at[:first+kept]
		})
		return listColumn(offsets, nil, items.Take(c.arena, at))
	}).typed(sameType)
}

// itemOrder compares items by position, as [compare] does. It keeps the first failure in err.
func itemOrder(items *rows.Column, err *error) func(j, k int32) int {
	switch {
	case items.Valid == nil && items.Type.Kind == entry.KindString:
		return func(j, k int32) int {
			x, y := items.Text(int(j)), items.Text(int(k))
			if x != "" && y != "" && x[0] != y[0] {
				return int(x[0]) - int(y[0])
			}
			return strings.Compare(x, y)
		}
	case items.Valid == nil && items.Type.Kind == entry.KindInt64:
		values := rows.Values[int64](items)
		return func(j, k int32) int { return cmp.Compare(values[j], values[k]) }
	}
	return func(j, k int32) int {
		order, unordered := compare(items.Value(int(j)), items.Value(int(k)))
		if *err == nil {
			*err = unordered
		}
		return order
	}
}

// itemEquality tells whether item j of x equals item k of y, by a rule that is plain equality within one type.
func itemEquality(x, y *rows.Column, equal func(v, w entry.Value) bool) func(j, k int32) bool {
	if x.Valid == nil && y.Valid == nil && x.Type.Kind == y.Type.Kind {
		switch x.Type.Kind {
		case entry.KindString:
			return func(j, k int32) bool { return x.Text(int(j)) == y.Text(int(k)) }
		case entry.KindInt64:
			xs, ys := rows.Values[int64](x), rows.Values[int64](y)
			return func(j, k int32) bool { return xs[j] == ys[k] }
		}
	}
	return func(j, k int32) bool { return equal(x.Value(int(j)), y.Value(int(k))) }
}

// sameValue takes null to equal null, and casts nothing.
func sameValue(v, w entry.Value) bool {
	difference, ok := order.Compare(v, w)
	return ok && difference == 0
}

// equalValue is [Expr.Eq], with false where that would fail. w is not null.
func equalValue(v, w entry.Value) bool {
	if a, b := v.Kind(), w.Kind(); a == b || a.IsNumber() || b.IsNumber() || v.IsNull() {
		return sameValue(v, w)
	}
	s, t, ok := comparedAs(operand{Type: v.Type(), constant: v}, operand{Type: w.Type(), constant: w})
	if !ok || s.Kind.IsBinary() {
		return ok && v.Text() == w.Text()
	}
	v, errV := cast.Value(v, s)
	w, errW := cast.Value(w, t)
	return errV == nil && errW == nil && sameValue(v, w)
}

var hasItem = adapt("", []acceptor{acceptList, paramOf[entry.Value]().accept}, func(c *call) func(int) (bool, error) {
	lists, wanted := &c.args[0], &c.args[1]
	equal := itemEquality(&lists.Children[0], wanted, equalValue)
	return func(i int) (bool, error) {
		for k, end := itemRange(lists, i); k < end; k++ {
			if equal(k, int32(kernel.Row(wanted, i))) {
				return true, nil
			}
		}
		return false, nil
	}
})

var sliceItems = rearrange("", func(c *call, _ *rows.Column) arranger {
	froms, counts := kernel.Read[int64](&c.args[1]), kernel.Read[int64](&c.args[2])
	return func(i int, at []int32) (int, error) {
		from, count, n := froms.At(i), counts.At(i), int64(len(at))
		if count < 0 {
			return 0, errNegativeCount
		}
		if from < 0 {
			from = max(from+n, 0)
		}
		return copy(at[:min(count, n)], at[min(from, n):]), nil
	}
}, paramOf[int64]().accept, paramOf[int64]().accept)

var reverseItems = rearrange("reverse", func(*call, *rows.Column) arranger {
	return func(_ int, at []int32) (int, error) {
		slices.Reverse(at)
		return len(at), nil
	}
})

// Sorted is a list in ascending order, with nulls last. Like the other functions of lists, it also
// takes a JSON array.
func (e Expr) Sorted() Expr {
	return rearrange("sorted", func(_ *call, items *rows.Column) arranger {
		var err error
		order := itemOrder(items, &err)
		return func(_ int, at []int32) (int, error) {
			err = nil
			slices.SortStableFunc(at, order)
			return len(at), err
		}
	}).of(e)
}

// shortList is the most items for which comparing every pair beats a map.
const shortList = 16

// Unique is a list without the items that equal an earlier one.
func (e Expr) Unique() Expr {
	return rearrange("unique", func(_ *call, items *rows.Column) arranger {
		equal := itemEquality(items, items, sameValue)
		isAmong := func(earlier []int32, k int32) bool {
			return slices.ContainsFunc(earlier, func(j int32) bool { return equal(j, k) })
		}
		return func(_ int, at []int32) (int, error) {
			kept := at[:0]
			if len(at) <= shortList {
				for _, k := range at {
					if !isAmong(kept, k) {
						kept = append(kept, k)
					}
				}
				return len(kept), nil
			}
			seen := map[any][]int32{} // by something that equal values share
			for _, k := range at {
				if key := likeness(items.Value(int(k))); !isAmong(seen[key], k) {
					seen[key], kept = append(seen[key], k), append(kept, k)
				}
			}
			return len(kept), nil
		}
	}).of(e)
}

func likeness(v entry.Value) any {
	switch kind := v.Kind(); {
	case kind.IsNumber():
		near, _ := strconv.ParseFloat(v.String(), 64)
		if kind.IsFloat() {
			near = v.Float()
		}
		if near == 0 || math.IsNaN(near) {
			return 0 // zero has two signs, and NaN is no key
		}
		return near
	case kind.IsTimestamp():
		return v.Time().Unix()
	case kind.IsNested():
		return len(v.Items())
	}
	return v.String()
}

// Join is the text of a list's items with a separator between them. It leaves out nulls.
func (e Expr) Join(separator any) Expr {
	return writing("join", []acceptor{acceptList, acceptString}, func(c *call) writer {
		lists, separators := &c.args[0], readText[string](c, 1)
		items := &lists.Children[0]
		return func(dst []byte, i int) []byte {
			before := ""
			for k, end := itemRange(lists, i); k < end; k++ {
				if !items.IsNull(int(k)) {
					dst, before = append(append(dst, before...), itemText(items, k)...), separators(i)
				}
			}
			return dst
		}
	}).of(e, separator)
}
