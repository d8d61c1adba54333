package rows

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/order"
)

const maxDepth = 1000

var errTooDeep = errors.New("the value contains itself, or is nested too deeply")

// ValueOf converts a Go value. A nil pointer, slice or map is null, a map's keys are sorted, and
// a struct's fields are named as [SchemaOf] says. The result shares no mutable memory with v.
func ValueOf(v any) (entry.Value, error) { return fromAny(v, 0) }

func fromAny(v any, depth int) (entry.Value, error) {
	if v == nil {
		return entry.Value{}, nil
	}
	return goTypeOf(reflect.TypeOf(v)).value(reflect.ValueOf(v), depth)
}

func checked(e entry.Entry) (entry.Value, error) { return e.Value, e.Err() }

func (g *goType) value(v reflect.Value, depth int) (entry.Value, error) {
	switch {
	case depth > maxDepth:
		return entry.Value{}, errTooDeep
	case g.holdsNull() && g.Kind() != reflect.Struct && v.IsNil():
		return entry.Value{}, nil
	case g.writesText || g.writesJSON:
		return g.marshal(v)
	}
	switch g.form {
	case plainForm:
		return checked(g.plain(v))
	case valueForm:
		own, _ := reflect.TypeAssert[entry.Value](v)
		return own, own.Err()
	case numberForm:
		return parseNumber(v.String())
	case nullableForm:
		if !v.Field(1).Bool() {
			return entry.Value{}, nil
		}
		return g.elem.value(v.Field(0), depth+1)
	case pointerForm:
		return g.elem.value(v.Elem(), depth+1)
	case interfaceForm:
		return fromAny(v.Interface(), depth+1)
	case listForm:
		return g.listValue(v, depth+1)
	case mapForm:
		return g.mapValue(v, depth+1)
	case structForm:
		return g.structValue(v, depth+1)
	}
	return entry.Value{}, g.errUnsupported()
}

func (g *goType) errUnsupported() error { return fmt.Errorf("a row cannot hold a Go %v", g.Type) }

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	return own
}

// as views an addressable value whose type has the layout of T.
func as[T any](v reflect.Value) *T { return (*T)(v.Addr().UnsafePointer()) }

func (g *goType) marshal(v reflect.Value) (entry.Value, error) {
	own := addressable(v).Addr().Interface()
	if g.writesText {
		text, err := own.(encoding.TextMarshaler).MarshalText()
		if err != nil {
			return entry.Value{}, err
		}
		return checked(entry.String("", string(text)))
	}
	raw, err := own.(json.Marshaler).MarshalJSON()
	if err != nil {
		return entry.Value{}, err
	}
	return checked(entry.JSON("", raw))
}

func (g *goType) plain(v reflect.Value) entry.Entry {
	var bits uint64
	switch kind := g.kind; {
	case kind == entry.KindString:
		return entry.String("", v.String())
	case kind == entry.KindBool:
		return entry.Bool("", v.Bool())
	case kind == entry.KindBytes:
		return entry.Bytes("", addressable(v).Bytes())
	case kind == entry.KindUUID:
		return entry.UUID("", *as[[16]byte](addressable(v)))
	case kind == entry.KindTimestamp:
		return entry.Timestamp("", *as[time.Time](addressable(v)))
	case kind == entry.KindDecimal:
		return entry.Decimal("", *as[entry.Dec](addressable(v)))
	case kind.IsFloat():
		bits = math.Float64bits(v.Float())
	case kind.IsUnsigned():
		bits = v.Uint()
	default:
		bits = uint64(v.Int())
	}
	return entry.Entry{Value: entry.Fixed(&entry.Type{Kind: g.kind}, bits, 0)}
}

func (g *goType) listValue(v reflect.Value, depth int) (_ entry.Value, err error) {
	items := make([]entry.Value, v.Len())
	for i := range items {
		if items[i], err = g.elem.value(v.Index(i), depth); err != nil {
			return entry.Value{}, within(err, "item %d", i)
		}
	}
	return entry.Nested(entry.KindList, nil, items), nil
}

func (g *goType) mapValue(v reflect.Value, depth int) (entry.Value, error) {
	pairs := make([][2]entry.Value, 0, v.Len())
	for k, item := range v.Seq2() {
		key, err := g.key.value(k, depth)
		if err != nil {
			return entry.Value{}, err
		}
		if key.IsNull() || key.Kind().IsNested() {
			return entry.Value{}, fmt.Errorf("a map's key cannot be a %v", key.Kind())
		}
		value, err := g.elem.value(item, depth)
		if err != nil {
			return entry.Value{}, within(err, "key %v", k)
		}
		pairs = append(pairs, [2]entry.Value{key, value})
	}
	slices.SortFunc(pairs, func(a, b [2]entry.Value) int { return compareKeys(a[0], b[0]) })
	items := make([]entry.Value, 0, 2*len(pairs))
	for _, pair := range pairs {
		items = append(items, pair[:]...)
	}
	return entry.Nested(entry.KindMap, nil, items), nil
}

// compareKeys also orders keys that differ only in kind, zone or scale.
func compareKeys(a, b entry.Value) int {
	if a.Kind() != b.Kind() {
		return cmp.Compare(a.Kind(), b.Kind())
	} else if n, _ := order.Compare(a, b); n != 0 {
		return n
	}
	return cmp.Or(cmp.Compare(a.Type().Zone, b.Type().Zone), cmp.Compare(a.Type().Scale, b.Type().Scale))
}

func (g *goType) structValue(v reflect.Value, depth int) (_ entry.Value, err error) {
	names, items := make([]string, len(g.fields)), make([]entry.Value, len(g.fields))
	for k := range g.fields {
		f := &g.fields[k]
		names[k] = f.name
		if items[k], err = f.valueIn(v, depth); err != nil {
			return entry.Value{}, within(err, "field %q", f.name)
		}
	}
	return entry.Nested(entry.KindStruct, names, items), g.err
}

// valueIn returns the field's value in a struct: null, if it lies behind a nil embedded pointer.
func (f *goField) valueIn(parent reflect.Value, depth int) (entry.Value, error) {
	field, _ := parent.FieldByIndexErr(f.index)
	if !field.IsValid() {
		return entry.Value{}, nil
	}
	v, err := f.value(field, depth)
	if err != nil || !f.date || v.IsNull() {
		return v, err
	}
	if v.Kind() != entry.KindTimestamp {
		return v, errDateOption
	}
	t := v.Time()
	for field.Kind() == reflect.Pointer {
		field = field.Elem()
	}
	if f.form == nullableForm {
		field = field.Field(0)
	}
	if field.Type() == timeType {
		t, _ = reflect.TypeAssert[time.Time](field) // v has lost the local zone
	}
	return dateOf(t)
}

func dateOf(t time.Time) (entry.Value, error) {
	if hour, minute, second := t.Clock(); hour|minute|second|t.Nanosecond() != 0 {
		return entry.Value{}, fmt.Errorf("%v has a time of day, which a date would lose", t)
	}
	return checked(entry.Date("", t))
}

var errDateOption = errors.New("the date option is for a time.Time")

// within says in which part of a nested value err arose.
func within(err error, format string, part any) error {
	if errors.Is(err, errTooDeep) {
		return err
	}
	return fmt.Errorf(format+": %w", part, err)
}
