package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/jsonread"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

// Get looks inside structs, lists, maps and raw JSON, by a path such as "items.0.sku".
//
// A step is a key, or a list's position: from 0, or from the end if negative. The step * gives the
// list of what the rest of the path finds in each item. A backslash makes the next character plain.
// What is not there is null, though a step that the schema rules out is an error. From JSON,
// strings, numbers and bools come typed, and arrays and objects raw; the empty path does only that.
func (e Expr) Get(path string) Expr { return getter(parsePath(path)).of(e, path) }

// Has is true if [Expr.Get] would find the last step of a path, even with a null. It is never null.
func (e Expr) Has(path string) Expr {
	steps := parsePath(path)
	if len(steps) == 0 || slices.ContainsFunc(steps, func(s step) bool { return s.all }) {
		return newExpr(formCall, "has", nil, e, path).unless(errors.New("the path needs a step, and cannot have *"))
	}
	has := map1("has", func(v entry.Value) bool {
		_, found := steps[len(steps)-1].in(v)
		return found
	})
	return derived("has", func(x []Expr) Expr { return has.of(getter(steps[:len(steps)-1]).of(x[0])).IsTrue() }, e, path)
}

// At is like [Expr.Get] with one step, which may differ from row to row.
func (e Expr) At(key any) Expr {
	at := adapt("at", nil, func(c *call) func(int) (entry.Value, error) {
		return func(i int) (entry.Value, error) {
			v, _ := newStep(c.value(1, i).String()).in(c.value(0, i))
			return v, nil
		}
	}).amended(func(p *plan, args []operand) error {
		if t := args[0].Type; t.Kind == entry.KindList || t.Kind == entry.KindMap {
			p.out = t.Fields[len(t.Fields)-1].Type
		} else if t.Kind != entry.KindStruct && t.Kind != entry.KindJSON && args[0].declared.Kind != entry.KindAny {
			return errTypes
		}
		return nil
	})
	return derived("at", func(x []Expr) Expr { return getter(nil).of(at.of(x[0], x[1])) }, e, key)
}

type step struct {
	key     string
	index   int
	isIndex bool
	all     bool
}

func newStep(key string) step {
	index, err := strconv.Atoi(key)
	return step{key: key, index: index, isIndex: err == nil}
}

func parsePath(path string) (steps []step) {
	var key []byte
	for i, start := 0, 0; path != "" && i <= len(path); i++ {
		if i == len(path) || path[i] == '.' {
			s := newStep(string(key))
			s.all = path[start:i] == "*"
			steps, key, start = append(steps, s), nil, i+1
			continue
		}
		if path[i] == '\\' && i+1 < len(path) {
			i++
		}
		key = append(key, path[i])
	}
	return steps
}

// position returns which of n items the step names, or -1.
func (s step) position(n int) int {
	at := s.index
	if at < 0 {
		at += n
	}
	if !s.isIndex || at < 0 || at >= n {
		return -1
	}
	return at
}

// in takes the step in one value. Of a key that comes twice, the last counts.
func (s step) in(v entry.Value) (found entry.Value, ok bool) {
	items, at := v.Items(), -1
	switch v.Kind() {
	case entry.KindJSON:
		raw, ok := s.inJSON(v.Text())
		if !ok {
			return entry.Value{}, false
		}
		return entry.Binary(entry.KindJSON, raw), true
	case entry.KindList:
		at = s.position(len(items))
	case entry.KindStruct:
		at = slices.Index(v.Names(), s.key)
	case entry.KindMap:
		for k := 0; k < len(items); k += 2 {
			if items[k].String() == s.key {
				at = k + 1
			}
		}
	}
	if at < 0 {
		return entry.Value{}, false
	}
	return items[at], true
}

func (s step) inJSON(raw string) (found string, ok bool) {
	if !s.isIndex || !rawjson.IsArray(raw) {
		return rawjson.Member(raw, s.key)
	}
	at := s.index
	if at < 0 {
		for range rawjson.Items(raw) {
			at++
		}
	}
	for item := range rawjson.Items(raw) {
		if at == 0 {
			return item, true
		}
		at--
	}
	return "", false
}

func getter(steps []step) function {
	return function{name: "get", whole: true, plan: func(args []operand) (plan, error) {
		t, err := typeAt(args[0].declared, steps)
		return plan{out: t, run: func(c *call) rows.Column { return descend(c.arena, c.args[0], steps) }}, err
	}}
}

func typeAt(t entry.Type, steps []step) (entry.Type, error) {
	switch {
	case t.Kind == entry.KindJSON || t.Kind == entry.KindAny:
		return entry.AnyType, nil
	case len(steps) == 0 || t.Kind == entry.KindNull:
		return t, nil
	}
	switch s := steps[0]; {
	case s.all && t.Kind == entry.KindList:
		item, err := typeAt(t.Fields[0].Type, steps[1:])
		return entry.ListType(item), err
	case !s.all && (t.Kind == entry.KindMap || t.Kind == entry.KindList && s.isIndex):
		return typeAt(t.Fields[len(t.Fields)-1].Type, steps[1:])
	case !s.all && t.Kind == entry.KindStruct:
		if k := s.field(t); k >= 0 {
			return typeAt(t.Fields[k].Type, steps[1:])
		}
	}
	return entry.AnyType, fmt.Errorf("%s has no %q", t, steps[0].key)
}

func (s step) field(t entry.Type) int {
	return slices.IndexFunc(t.Fields, func(f entry.Field) bool { return f.Name == s.key })
}

func descend(a *rows.Arena, c rows.Column, steps []step) rows.Column {
	switch kind := c.Type.Kind; {
	case kind == entry.KindAny:
		return kernel.EachVariant(a, &c, func(variant *rows.Column, _ []int32) rows.Column { return descend(a, *variant, steps) })
	case len(steps) == 0:
		return jsonread.Values(a, &c)
	case steps[0].all:
		return descendAll(a, c, steps[1:])
	case kind == entry.KindJSON:
		return descendJSON(a, &c, steps)
	case kind == entry.KindStruct && steps[0].field(c.Type) >= 0:
		return descend(a, kernel.Mask(a, c.Children[steps[0].field(c.Type)], c.Valid), steps[1:])
	case kind == entry.KindList || kind == entry.KindMap:
		return descend(a, pickItems(a, &c, steps[0]), steps[1:])
	}
	return rows.Column{Len: c.Len}
}

func descendAll(a *rows.Arena, c rows.Column, rest []step) rows.Column {
	if c.Type.Kind == entry.KindJSON {
		c = cast.Column(a, &c, entry.ListType(entry.JSONType), nil)
	}
	if c.Type.Kind != entry.KindList {
		return rows.Column{Len: c.Len}
	}
	items := descend(a, c.Children[0], rest)
	if t, _ := typeAt(c.Type.Fields[0].Type, rest); items.Type.Kind == entry.KindNull {
		items = rows.NullColumn(a, t, items.Len)
	}
	return listColumn(c.Offsets, c.Valid, items)
}

func descendJSON(a *rows.Arena, c *rows.Column, steps []step) rows.Column {
	plain := slices.IndexFunc(steps, func(s step) bool { return s.all })
	if plain < 0 {
		plain = len(steps)
	}
	out, found := kernel.NewText(a, c.Len, c.Size()/2), rows.Alloc[byte](a, c.Len)
	for i := range found {
		raw, ok := c.Text(i), !c.IsNull(i)
		for k := 0; ok && k < plain; k++ {
			raw, ok = steps[k].inJSON(raw)
		}
		if found[i] = kernel.Bit(ok); !ok {
			raw = ""
		}
		out.Add(raw)
	}
	return descend(a, kernel.Mask(a, out.Column(entry.JSONType), kernel.Pack(a, found)), steps[plain:])
}

// pickItems takes a step in a column of lists or maps.
func pickItems(a *rows.Arena, c *rows.Column, s step) rows.Column {
	at, keys := rows.Alloc[int32](a, c.Len), &c.Children[0]
	for i := range at {
		from, to := int(c.Offsets[i]), int(c.Offsets[i+1])
		switch at[i] = -1; {
		case c.IsNull(i):
		case c.Type.Kind == entry.KindMap:
			for pair := from; pair < to; pair++ {
				if keys.Value(pair).String() == s.key {
					at[i] = int32(pair)
				}
			}
		case s.position(to-from) >= 0:
			at[i] = int32(from + s.position(to-from))
		}
	}
	return c.Children[len(c.Children)-1].TakeOrNull(a, at)
}
