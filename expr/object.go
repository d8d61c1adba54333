package expr

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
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
	}, operandsOf(fields)...).unless(distinct(names))
}

func distinct(keys []string) error {
	sorted := slices.Sorted(slices.Values(keys))
	for k := 1; k < len(sorted); k++ {
		if sorted[k] == sorted[k-1] {
			return fmt.Errorf("the key %q comes twice", sorted[k])
		}
	}
	return nil
}

// mapValue refuses keys that repeat.
func mapValue(pairs object) (entry.Value, error) {
	var keys []string
	for pair := range slices.Chunk(pairs, 2) {
		keys = append(keys, pair[0].String())
	}
	return entry.Nested(entry.KindMap, nil, pairs), distinct(keys)
}

// Keys is the list of the keys of a map, a struct or a JSON object.
func (e Expr) Keys() Expr { return halfOfPairs("keys", 0).of(e) }

// Values is the list of the values of a map, a struct or a JSON object.
func (e Expr) Values() Expr { return halfOfPairs("values", 1).of(e) }

func halfOfPairs(name string, half int) function {
	return function{name: name, plan: func(args []operand) (plan, error) {
		t, ok := acceptObject(args[0].Type)
		if !ok {
			return plan{}, errTypes
		}
		return plan{[]entry.Type{t}, entry.ListType(t.Fields[half].Type), func(c *call) rows.Column {
			return listColumn(c.args[0].Offsets, nil, c.args[0].Children[half])
		}}, nil
	}}
}

// MapOf is the map from each item of one list to the item at its position in another.
func MapOf(keys, values any) Expr {
	return try2("map_of", func(keys, values list) (entry.Value, error) {
		if len(keys) != len(values) {
			return entry.Value{}, fmt.Errorf("there are %d keys and %d values", len(keys), len(values))
		}
		var pairs object
		for k, key := range keys {
			if key.IsNull() {
				return entry.Value{}, fmt.Errorf("key %d is null", k)
			}
			pairs = append(pairs, key, values[k])
		}
		return mapValue(pairs)
	}).typed(func(in []entry.Type) entry.Type {
		return entry.MapType(in[0].Fields[0].Type, in[1].Fields[0].Type)
	}).of(keys, values)
}

// Merge is the map of the keys of two maps, structs or JSON objects. Where both have a key,
// other's value wins.
func (e Expr) Merge(other any) Expr {
	return map2("merge", func(x, y object) entry.Value {
		var pairs object
		position := map[string]int{}
		for pair := range slices.Chunk(slices.Concat(x, y), 2) {
			if at, ok := position[pair[0].String()]; ok {
				pairs[at+1] = pair[1]
			} else {
				position[pair[0].String()], pairs = len(pairs), append(pairs, pair...)
			}
		}
		return entry.Nested(entry.KindMap, nil, pairs)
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
	}}.or(try1(name, func(pairs object) (entry.Value, error) {
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0].Kind() == entry.KindString {
				pair[0] = entry.Binary(entry.KindString, rename(pair[0].Text()))
			}
		}
		return mapValue(pairs)
	}).typed(sameType))
}
