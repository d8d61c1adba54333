package rows

import (
	"encoding"
	"encoding/json"
	"reflect"
	"sync"
	"time"

	"github.com/rowmill/rowmill/entry"
)

// A goType is the plan, made once, for moving values in and out of one Go type.
type goType struct {
	reflect.Type
	form      form
	kind      entry.Kind // of a plain value
	key, elem *goType
	fields    []goField
	err       error // why a struct's fields cannot be mapped

	writesText, readsText bool
	writesJSON, readsJSON bool
}

type form uint8

const (
	unsupported form = iota
	plainForm
	valueForm    // entry.Value
	numberForm   // json.Number
	nullableForm // sql.Null and its like: a value, then Valid
	pointerForm
	interfaceForm
	listForm
	mapForm
	structForm
)

var plainKinds = map[reflect.Kind]entry.Kind{
	reflect.Bool: entry.KindBool, reflect.String: entry.KindString,
	reflect.Int: entry.KindInt64, reflect.Int8: entry.KindInt8, reflect.Int16: entry.KindInt16,
	reflect.Int32: entry.KindInt32, reflect.Int64: entry.KindInt64,
	reflect.Uint: entry.KindUint64, reflect.Uint8: entry.KindUint8, reflect.Uint16: entry.KindUint16,
	reflect.Uint32: entry.KindUint32, reflect.Uint64: entry.KindUint64,
	reflect.Float32: entry.KindFloat32, reflect.Float64: entry.KindFloat64,
}

var (
	goTypes  sync.Map // reflect.Type → *goType
	timeType = reflect.TypeFor[time.Time]()
	decType  = reflect.TypeFor[entry.Dec]()
)

func goTypeOf(t reflect.Type) *goType {
	if known, ok := goTypes.Load(t); ok {
		return known.(*goType)
	}
	g := planner{}.plan(t)
	goTypes.Store(t, g)
	return g
}

// A planner remembers the types that it has begun, since a type may contain itself.
type planner map[reflect.Type]*goType

func (p planner) plan(t reflect.Type) *goType {
	if g := p[t]; g != nil {
		return g
	}
	g := &goType{Type: t}
	p[t] = g
	g.form, g.kind = classify(t)
	if g.form != nullableForm && g.kind != entry.KindTimestamp && g.kind != entry.KindDecimal && g.form != valueForm {
		g.readsText, g.readsJSON = implements[encoding.TextUnmarshaler](t), implements[json.Unmarshaler](t)
		g.writesText = implements[encoding.TextMarshaler](t) && g.kind != entry.KindUUID
		g.writesJSON = implements[json.Marshaler](t) && g.kind != entry.KindUUID && !g.writesText
	}
	switch g.form {
	case nullableForm:
		g.elem = p.plan(t.Field(0).Type)
	case mapForm:
		g.key, g.elem = p.plan(t.Key()), p.plan(t.Elem())
	case pointerForm, listForm:
		g.elem = p.plan(t.Elem())
	case structForm:
		g.fields, g.err = p.fields(t)
	}
	return g
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func classify(t reflect.Type) (form, entry.Kind) {
	switch t {
	case reflect.TypeFor[entry.Value]():
		return valueForm, 0
	case reflect.TypeFor[json.Number]():
		return numberForm, 0
	case reflect.TypeFor[time.Duration]():
		return plainForm, entry.KindDuration
	}
	switch t.Kind() {
	case reflect.Pointer:
		return pointerForm, 0
	case reflect.Interface:
		return interfaceForm, 0
	case reflect.Map:
		return mapForm, 0
	case reflect.Slice, reflect.Array:
		switch {
		case t.Elem() != reflect.TypeFor[byte]():
			return listForm, 0
		case t.Kind() == reflect.Array && t.Len() == 16:
			return plainForm, entry.KindUUID
		}
		return plainForm, entry.KindBytes
	case reflect.Struct:
		switch {
		case t.ConvertibleTo(timeType):
			return plainForm, entry.KindTimestamp
		case t.ConvertibleTo(decType):
			return plainForm, entry.KindDecimal
		case t.NumField() == 2 && t.Field(0).IsExported() && t.Field(1).Name == "Valid" &&
			t.Field(1).Type.Kind() == reflect.Bool && implements[interface{ Scan(any) error }](t):
			return nullableForm, 0
		}
		return structForm, 0
	}
	if kind, ok := plainKinds[t.Kind()]; ok {
		return plainForm, kind
	}
	return unsupported, 0
}

// holdsNull reports whether the type has a value that stands for null.
func (g *goType) holdsNull() bool {
	switch g.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		return true
	}
	return g.form == nullableForm || g.form == valueForm
}

// custom reports whether the type's own methods convert it.
func (g *goType) custom() bool { return g.writesText || g.readsText || g.writesJSON || g.readsJSON }
