package rows

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/entry"
)

// SchemaOf returns the closed schema of a struct, or of a pointer to one: a column for each exported field.
//
// A field is named by its rowmill tag, else by its json tag, else by its own name; the tag "-" leaves
// it out. The fields of an embedded struct count as the outer one's. After the name, omitempty or
// omitzero reads null and a missing key as the zero value, and date stores a time.Time as a day.
//
// A time.Time or an [entry.Dec] gives a column of type any, since each value brings its own zone and scale.
func SchemaOf[T any]() (Schema, error) {
	g, err := structType[T]()
	if err != nil {
		return Schema{}, err
	}
	fields, err := g.entryFields(nil)
	return NewSchema(fields...), err
}

func structType[T any]() (*goType, error) {
	g := goTypeOf(reflect.TypeFor[T]())
	if g.form == pointerForm {
		g = g.elem
	}
	if g.form != structForm {
		return nil, fmt.Errorf("%v is not a struct of columns", reflect.TypeFor[T]())
	}
	return g, g.err
}

func (g *goType) entryFields(outer []*goType) ([]entry.Field, error) {
	fields := make([]entry.Field, len(g.fields))
	for k, f := range g.fields {
		t, err := f.entryType(outer)
		if f.date {
			if t = entry.DateType; f.held().kind != entry.KindTimestamp {
				err = errDateOption
			}
		}
		if err != nil {
			return nil, fmt.Errorf("field %q of %v: %w", f.name, g.Type, err)
		}
		fields[k] = entry.Field{Name: f.name, Type: t}
	}
	return fields, g.err
}

// held returns the type inside a pointer or a sql.Null type, or else g.
func (g *goType) held() *goType {
	if g.form == pointerForm || g.form == nullableForm {
		return g.elem
	}
	return g
}

func (g *goType) entryType(outer []*goType) (entry.Type, error) {
	switch {
	case g.writesText:
		return entry.StringType, nil
	case g.writesJSON:
		return entry.JSONType, nil
	case slices.Contains(outer, g) || g.kind == entry.KindTimestamp || g.kind == entry.KindDecimal:
		return entry.AnyType, nil
	}
	switch outer = append(outer, g); g.form {
	case unsupported:
		return entry.Type{}, g.errUnsupported()
	case plainForm:
		return entry.Type{Kind: g.kind}, nil
	case pointerForm, nullableForm:
		return g.elem.entryType(outer)
	case listForm:
		item, err := g.elem.entryType(outer)
		return entry.ListType(item), err
	case mapForm:
		key, err := g.key.entryType(outer)
		if err != nil {
			return entry.Type{}, err
		}
		value, err := g.elem.entryType(outer)
		return entry.MapType(key, value), err
	case structForm:
		fields, err := g.entryFields(outer)
		return entry.StructType(fields...), err
	}
	return entry.AnyType, nil
}

// FromStructs copies structs into a chunk with the columns of [SchemaOf].
// A value that no column can hold gives a [*ValueError] with the struct's index as its Key.
func FromStructs[T any](items []T) (Rows, error) { return FromStructsIn(nil, items) }

// FromStructsIn is like [FromStructs], and builds the chunk in an arena.
func FromStructsIn[T any](a *Arena, items []T) (Rows, error) {
	schema, err := SchemaOf[T]()
	if err != nil {
		return Rows{}, err
	}
	g, _ := structType[T]()
	structs := reflect.ValueOf(items)
	if g.Type != structs.Type().Elem() {
		structs = reflect.MakeSlice(reflect.SliceOf(g.Type), len(items), len(items))
		for i, item := range items {
			own := reflect.ValueOf(item)
			if own.IsNil() {
				return Rows{}, structError(i, "", fmt.Errorf("a nil %v is not a row", own.Type()))
			}
			structs.Index(i).Set(own.Elem())
		}
	}
	columns := make([]Column, len(g.fields))
	for k := range columns {
		f := &g.fields[k]
		var ok bool
		if columns[k], ok = f.copyColumn(a, structs); ok {
			continue
		}
		values := make([]entry.Value, len(items))
		for i := range values {
			if values[i], err = f.valueIn(structs.Index(i), 0); err != nil {
				return Rows{}, structError(i, f.name, err)
			}
		}
		columns[k] = conform(ColumnOf(nil, values), schema.fields[k].Type)
	}
	return New(a, len(items), schema.Names(), columns), nil
}

func structError(i int, column string, err error) error {
	return &ValueError{Place: indexPlace("structs", i), Column: column, Err: err}
}

func indexPlace(source string, i int) Place { return Place{Source: source, Key: strconv.Itoa(i)} }

// conform gives the parts of c that hold only nulls their types in t.
func conform(c Column, t entry.Type) Column {
	switch {
	case c.Type.Kind == entry.KindNull && !t.Kind.IsNested():
		return NullColumn(nil, t, c.Len)
	case c.Type.Kind == entry.KindNull:
		c = NullColumn(nil, t, c.Len)
	case !t.Kind.IsNested():
		return c
	}
	children := make([]Column, len(c.Children))
	for k := range children {
		children[k] = conform(c.Children[k], t.Fields[k].Type)
	}
	return c.withChildren(children)
}
