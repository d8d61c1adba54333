package transformer

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Unpack replaces a struct, a map or a raw JSON object with its members, each under prefix and
// its key. Any other value but null fails its row, and so does a name that the row has already.
// A struct's members are known before the run; those of the others make the schema open.
func Unpack(column, prefix string) Transformer {
	return described{call("Unpack", column, prefix), unpacking{columns: []string{column}, joint: prefix}.bind}
}

// Flatten is like [Unpack] at every depth, for the named columns or for all. A member is named
// by its path, joined by separator. Values that have no members, lists included, stay as they are.
func Flatten(separator string, columns ...string) Transformer {
	text := call("Flatten", slices.Concat([]string{separator}, columns)...)
	return described{text, unpacking{columns: slices.Clone(columns), joint: separator, deep: true}.bind}
}

type unpacking struct {
	columns []string // none for all
	joint   string
	deep    bool

	chosen rows.ColumnSet
	in     rows.Schema
}

func (u unpacking) memberName(parent, key string) string {
	if u.deep {
		return parent + u.joint + key
	}
	return u.joint + key
}

// mayHoldObjects reports whether only the values can tell which members there are.
func mayHoldObjects(t entry.Type) bool {
	return t.Kind == entry.KindMap || t.Kind == entry.KindJSON || t.Kind == entry.KindAny
}

func (u unpacking) bind(in rows.Schema) (Operator, error) {
	u.columns = in.ResolveAll(u.columns)
	named, err := fieldsOf(in, u.columns)
	if err != nil {
		return Operator{}, err
	}
	if !u.deep {
		if t := named[0].Type; t.Kind != entry.KindStruct && t.Kind != entry.KindNull && !mayHoldObjects(t) {
			return Operator{}, fmt.Errorf("column %q is of type %s, which has no members", named[0].Name, t)
		}
	}
	u.in, u.chosen = in, chosenOrAll(u.columns)
	op := Operator{Schema: rows.OpenSchema(), Parallel: true, Pure: true, OneToOne: true, Reads: u.columns, Apply: u.applyToDocuments}
	names, columns, fixed := u.leaves(rows.Empty(in))
	for k, name := range names {
		if slices.Contains(names[:k], name) {
			return op, fmt.Errorf("two columns would be named %q", name)
		}
	}
	if !fixed || in.IsOpen() {
		return op, nil
	}
	fields := make([]entry.Field, len(names))
	for k := range fields {
		fields[k] = entry.Field{Name: names[k], Type: columns[k].declared}
	}
	op.Schema = rows.NewSchema(fields...)
	op.Passes = func(wanted rows.ColumnSet) rows.ColumnSet {
		for _, f := range in.Fields() {
			if u.chosen.Has(f.Name) && f.Type.Kind == entry.KindStruct {
				wanted = wanted.With(f.Name)
			}
		}
		return wanted
	}
	op.Apply = u.applyToTable
	return op, nil
}

// A nest is a column with what is to be unpacked of it: nothing, its fields, or its objects.
type nest struct {
	values   rows.Column
	declared entry.Type
	chosen   bool

	fields []*nest // of a declared struct, row for row

	objects rows.Bitmap // the values that are objects
	pairs   rows.Column // those, as a map
	members *nest       // the map's values
}

func (u unpacking) nests(chunk rows.Rows) []*nest {
	nests := make([]*nest, chunk.Schema().Len())
	for k, f := range chunk.Schema().Fields() {
		declared, _ := u.in.Type(f.Name)
		nests[k] = u.nest(chunk.Arena(), *chunk.Column(k), declared, u.chosen.Has(f.Name))
	}
	return nests
}

func neverFails(int, error) bool { return true }

func (u unpacking) nest(a *rows.Arena, c rows.Column, declared entry.Type, chosen bool) *nest {
	n := &nest{values: c, declared: declared, chosen: chosen}
	switch {
	case !chosen:
	case declared.Kind == entry.KindStruct:
		if c.Type.Kind == entry.KindNull {
			c = rows.NullColumn(a, declared, c.Len)
		}
		for k, f := range declared.Fields {
			n.fields = append(n.fields, u.nest(a, kernel.Mask(a, c.Children[k], c.Valid), f.Type, u.deep))
		}
	case mayHoldObjects(declared) && (mayHoldObjects(c.Type) || c.Type.Kind == entry.KindStruct):
		if objects := valuesWhere(a, &c, isObject); objects.Count(c.Len) > 0 {
			n.objects = objects
			n.pairs = cast.Column(a, new(kernel.Mask(a, c, objects)), entry.MapType(entry.StringType, entry.AnyType), neverFails)
			n.members = u.nest(a, n.pairs.Children[1], entry.AnyType, u.deep)
		}
	}
	return n
}

// leaves returns the columns that a chunk has once its declared structs are unpacked,
// and whether that leaves nothing else to unpack.
func (u unpacking) leaves(chunk rows.Rows) (names []string, columns []*nest, fixed bool) {
	fixed = true
	var add func(name string, n *nest)
	add = func(name string, n *nest) {
		for k, field := range n.fields {
			add(u.memberName(name, n.declared.Fields[k].Name), field)
		}
		switch {
		case n.chosen && mayHoldObjects(n.declared):
			fixed = false
		case n.fields == nil && (u.deep || !n.chosen):
			names, columns = append(names, name), append(columns, n)
		}
	}
	for k, n := range u.nests(chunk) {
		add(chunk.Schema().Fields()[k].Name, n)
	}
	return names, columns, fixed
}

func (u unpacking) applyToTable(ctx context.Context, in rows.Rows, out Output) error {
	if !in.Uniform() {
		return u.applyToDocuments(ctx, in, out)
	}
	names, leaves, _ := u.leaves(in)
	columns := make([]rows.Column, len(leaves))
	for k, n := range leaves {
		columns[k] = n.values
	}
	return out.Emit(rows.New(in.Arena(), in.Len(), names, columns).MadeFrom(in, nil))
}
