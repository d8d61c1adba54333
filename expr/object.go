package expr

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Struct is a struct with a field for each expression, under its [Expr.Name].
func Struct(fields ...Expr) Expr {
	names := make([]string, len(fields))
	for k, field := range fields {
		names[k] = field.Name()
	}
	typeOf := func(field func(k int) entry.Type) entry.Type {
		t := entry.StructType()
		for k, name := range names {
			t.Fields = append(t.Fields, entry.Field{Name: name, Type: field(k)})
		}
		return t
	}
	return newExpr(formCall, fmt.Sprintf("struct%q", names), func(_ Expr, _ rows.Schema, args []*node) (*node, error) {
		return &node{typ: typeOf(func(k int) entry.Type { return args[k].typ }), eval: func(f *frame, active rows.Bitmap) rows.Column {
			children := f.columns(args, active)
			return rows.Column{Type: typeOf(func(k int) entry.Type { return children[k].Type }), Len: f.n, Children: children}
		}}, nil
	}, operandsOf(fields)...).unless(distinct(slices.Clone(names)))
}

// distinct refuses keys that repeat. It sorts them.
func distinct(keys []string) error {
	slices.Sort(keys)
	for k := 1; k < len(keys); k++ {
		if keys[k] == keys[k-1] {
			return fmt.Errorf("the key %q comes twice", keys[k])
		}
	}
	return nil
}

func mapColumn(offsets []int32, keys, values rows.Column) rows.Column {
	return rows.Column{Type: entry.MapType(keys.Type, values.Type), Len: len(offsets) - 1, Offsets: offsets, Children: []rows.Column{keys, values}}
}

// checkKeys fails the rows whose map has a key twice.
func (c *call) checkKeys(maps rows.Column) rows.Column {
	var keys []string
	for i := range c.n {
		keys = keys[:0]
		for k, end := itemRange(&maps, i); k < end; k++ {
			keys = append(keys, itemText(&maps.Children[0], k))
		}
		if err := distinct(keys); err != nil {
			c.fail(i, err)
		}
	}
	return maps
}

// Keys is the list of the keys of a map, a struct or a JSON object.
func (e Expr) Keys() Expr { return halfOfPairs("keys", 0).of(e) }

// Values is the list of the values of a map, a struct or a JSON object.
func (e Expr) Values() Expr { return halfOfPairs("values", 1).of(e) }

func halfOfPairs(name string, half int) function {
	return planned(name, []acceptor{acceptObject}, entry.AnyType, func(c *call) rows.Column {
		return listColumn(c.args[0].Offsets, nil, c.args[0].Children[half])
	}).typed(func(in []entry.Type) entry.Type { return entry.ListType(in[0].Fields[half].Type) })
}

// MapOf is the map from each item of one list to the item at its position in another.
func MapOf(keys, values any) Expr {
	return planned("map_of", []acceptor{acceptList, acceptList}, entry.AnyType, func(c *call) rows.Column {
		keys, values := &c.args[0], &c.args[1]
		var valueAt []int32
		offsets, keyAt := c.gather(keys.Children[0].Len, func(keyAt []int32, i int) []int32 {
			first := len(keyAt)
			keyAt, valueAt = appendRange(keyAt, keys, i, 0), appendRange(valueAt, values, i, 0)
			null := slices.IndexFunc(keyAt[first:], func(k int32) bool { return keys.Children[0].IsNull(int(k)) })
			switch {
			case len(keyAt) != len(valueAt):
				c.fail(i, fmt.Errorf("there are %d keys and %d values", len(keyAt)-first, len(valueAt)-first))
			case null >= 0:
				c.fail(i, fmt.Errorf("key %d is null", null))
			default:
				return keyAt
			}
			valueAt = valueAt[:first]
			return keyAt[:first]
		})
		return c.checkKeys(mapColumn(offsets, keys.Children[0].Take(c.arena, keyAt), values.Children[0].Take(c.arena, valueAt)))
	}).typed(func(in []entry.Type) entry.Type {
		return entry.MapType(in[0].Fields[0].Type, in[1].Fields[0].Type)
	}).of(keys, values)
}

// Merge is the map of the keys of two maps, structs or JSON objects. Where both have a key,
// other's value wins.
func (e Expr) Merge(other any) Expr {
	return planned("merge", []acceptor{acceptObject, acceptObject}, entry.AnyType, func(c *call) rows.Column {
		x, y, keys, values := &c.args[0], &c.args[1], c.childOfBoth(0), c.childOfBoth(1)
		var pairs, valueAt []int32
		position := map[string]int{}
		offsets, keyAt := c.gather(keys.Len, func(keyAt []int32, i int) []int32 {
			pairs = appendRange(appendRange(pairs[:0], x, i, 0), y, i, x.Children[0].Len)
			for _, pair := range pairs {
				key := itemText(&keys, pair)
				if at, ok := position[key]; ok {
					valueAt[at] = pair
				} else {
					position[key], keyAt, valueAt = len(keyAt), append(keyAt, pair), append(valueAt, pair)
				}
			}
			clear(position)
			return keyAt
		})
		return mapColumn(offsets, keys.Take(c.arena, keyAt), values.Take(c.arena, valueAt))
	}).typed(sameOr(entry.MapType(entry.AnyType, entry.AnyType))).of(e, other)
}

// RenameKey renames a key of a struct, a map or a JSON object, which gives a map.
// A key that then comes twice is an error.
func (e Expr) RenameKey(from, to string) Expr {
	return renameKeys("rename_key", func(key string) string {
		if key == from {
			return to
		}
		return key
	}).of(e, from, to)
}

// KeysInStyle is like [Expr.RenameKey], for every key but those of the values inside.
func (e Expr) KeysInStyle(style Style) Expr {
	return renameKeys("keys_in_style", style.Apply).of(e, style).unless(style.check())
}

func renameKeys(name string, rename func(string) string) function {
	return function{name: name, plan: func(args []operand) (plan, error) {
		if args[0].Kind != entry.KindStruct {
			return plan{}, errTypes
		}
		t, names := entry.StructType(), []string(nil)
		for _, field := range args[0].Fields {
			field.Name = rename(field.Name)
			t.Fields, names = append(t.Fields, field), append(names, field.Name)
		}
		return plan{out: t, run: func(c *call) rows.Column {
			out := c.args[0]
			out.Type = t
			return out
		}}, distinct(names)
	}}.or(planned(name, []acceptor{acceptObject}, entry.AnyType, func(c *call) rows.Column {
		maps := &c.args[0]
		return c.checkKeys(mapColumn(maps.Offsets, renamed(c.arena, &maps.Children[0], rename), maps.Children[1]))
	}).typed(sameType))
}

// renamed changes the keys that are strings. A key that recurs is renamed once.
func renamed(a *rows.Arena, keys *rows.Column, rename func(string) string) rows.Column {
	if keys.Type.Kind == entry.KindAny {
		return kernel.EachVariant(a, keys, func(variant *rows.Column, _ []int32) rows.Column { return renamed(a, variant, rename) })
	}
	if keys.Type.Kind != entry.KindString {
		return *keys
	}
	out, known := kernel.NewText(a, keys.Len, keys.Size()), map[string]string{}
	for k := range keys.Len {
		name, ok := known[keys.Text(k)]
		if !ok {
			name = rename(keys.Text(k))
			known[keys.Text(k)] = name
		}
		out.Add(name)
	}
	return kernel.Mask(a, out.Column(keys.Type), keys.Valid)
}
