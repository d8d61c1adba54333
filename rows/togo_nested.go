package rows

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
)

// nativeTypes are what a value becomes in an interface.
var nativeTypes = [...]reflect.Type{
	entry.KindBool: reflect.TypeFor[bool](), entry.KindString: reflect.TypeFor[string](),
	entry.KindInt8: reflect.TypeFor[int8](), entry.KindInt16: reflect.TypeFor[int16](),
	entry.KindInt32: reflect.TypeFor[int32](), entry.KindInt64: reflect.TypeFor[int64](),
	entry.KindUint8: reflect.TypeFor[uint8](), entry.KindUint16: reflect.TypeFor[uint16](),
	entry.KindUint32: reflect.TypeFor[uint32](), entry.KindUint64: reflect.TypeFor[uint64](),
	entry.KindFloat32: reflect.TypeFor[float32](), entry.KindFloat64: reflect.TypeFor[float64](),
	entry.KindDecimal: decType, entry.KindBytes: reflect.TypeFor[[]byte](), entry.KindUUID: reflect.TypeFor[[16]byte](),
	entry.KindDate: timeType, entry.KindTimestamp: timeType, entry.KindDateTime: timeType,
	entry.KindTime: reflect.TypeFor[time.Duration](), entry.KindDuration: reflect.TypeFor[time.Duration](),
	entry.KindList: reflect.TypeFor[[]any](),
	entry.KindMap:  reflect.TypeFor[map[string]any](), entry.KindStruct: reflect.TypeFor[map[string]any](),
}

func nativeType(v entry.Value) reflect.Type {
	for i := 0; v.Kind() == entry.KindMap && i < len(v.Items()); i += 2 {
		if v.Items()[i].Kind() != entry.KindString {
			return reflect.TypeFor[map[any]any]()
		}
	}
	return nativeTypes[v.Kind()]
}

func assignAsJSON(dst json.Unmarshaler, v entry.Value) error {
	var native any
	if v.Kind() == entry.KindDecimal {
		native = json.Number(v.String())
	} else if v.Kind() == entry.KindUUID {
		native = v.String()
	} else if err := goTypeOf(reflect.TypeFor[any]()).assign(reflect.ValueOf(&native).Elem(), v); err != nil {
		return err
	}
	raw, err := json.Marshal(native)
	if err != nil {
		return err
	}
	return dst.UnmarshalJSON(raw)
}

// openJSON reads the outermost level of compact JSON. An object becomes a map.
func openJSON(raw string) (entry.Value, error) {
	kind := entry.KindList
	switch raw[0] {
	case 't', 'f':
		return entry.Bool("", raw[0] == 't').Value, nil
	case '"':
		return unquote(raw)
	case '{':
		kind = entry.KindMap
	case '[':
	default:
		return parseNumber(raw)
	}
	decoder := jsontext.NewDecoder(strings.NewReader(raw), jsontext.AllowDuplicateNames(true))
	if _, err := decoder.ReadToken(); err != nil {
		return entry.Value{}, err
	}
	var items []entry.Value
	for next := decoder.PeekKind(); next != ']' && next != '}'; next = decoder.PeekKind() {
		part, err := decoder.ReadValue()
		if err != nil {
			return entry.Value{}, err
		}
		end := int(decoder.InputOffset())
		item := entry.Binary(entry.KindJSON, raw[end-len(part):end])
		if kind == entry.KindMap && len(items)%2 == 0 {
			if item, err = unquote(item.Text()); err != nil {
				return entry.Value{}, err
			}
		}
		items = append(items, item)
	}
	return entry.Nested(kind, nil, items), nil
}

func unquote(raw string) (entry.Value, error) {
	if !strings.Contains(raw, `\`) {
		return entry.Binary(entry.KindString, raw[1:len(raw)-1]), nil
	}
	text, err := jsontext.AppendUnquote(nil, raw)
	return entry.Binary(entry.KindString, string(text)), err
}

// pairsOf returns the keys and values, in turn, of a map or a struct.
func pairsOf(v entry.Value) []entry.Value {
	if v.Kind() == entry.KindMap {
		return v.Items()
	}
	pairs := make([]entry.Value, 0, 2*len(v.Names()))
	for i, name := range v.Names() {
		pairs = append(pairs, entry.Binary(entry.KindString, name), v.Items()[i])
	}
	return pairs
}

func (g *goType) assignList(dst reflect.Value, items []entry.Value) error {
	if g.Kind() == reflect.Slice {
		dst.Set(reflect.MakeSlice(g.Type, len(items), len(items)))
	} else if g.Len() != len(items) {
		return fmt.Errorf("%d items do not fit a Go %v", len(items), g.Type)
	}
	for i, item := range items {
		if err := g.elem.assign(dst.Index(i), item); err != nil {
			return within(err, "item %d", i)
		}
	}
	return nil
}

func (g *goType) assignMap(dst reflect.Value, pairs []entry.Value) error {
	dst.Set(reflect.MakeMapWithSize(g.Type, len(pairs)/2))
	key, value := reflect.New(g.key.Type).Elem(), reflect.New(g.elem.Type).Elem()
	for i := 0; i < len(pairs); i += 2 {
		key.SetZero()
		value.SetZero()
		err := g.key.assignKey(key, pairs[i])
		if err == nil {
			err = g.elem.assign(value, pairs[i+1])
		}
		if err != nil {
			return within(err, "key %q", pairs[i].String())
		}
		if dst.SetMapIndex(key, value); dst.Len() <= i/2 {
			return fmt.Errorf("the key %q comes twice, which a Go map cannot hold", pairs[i].String())
		}
	}
	return nil
}

// assignKey reads a number from text, since JSON has no other keys.
func (g *goType) assignKey(dst reflect.Value, key entry.Value) (err error) {
	if key.Kind() == entry.KindString && g.kind.IsNumber() && !g.readsText {
		if key, err = parseNumber(key.Text()); err != nil {
			return err
		}
	}
	if err = g.assign(dst, key); err == nil && !dst.Comparable() {
		return g.errMisfit(key)
	}
	return err
}

func (g *goType) assignStruct(dst reflect.Value, pairs []entry.Value) error {
	names := make([]string, len(pairs)/2)
	for i := range names {
		if pairs[2*i].Kind() != entry.KindString {
			return fmt.Errorf("a key of type %v names no field of %v", pairs[2*i].Kind(), g.Type)
		}
		names[i] = pairs[2*i].Text()
	}
	for k := range g.fields {
		f := &g.fields[k]
		at, err := g.match(f, names)
		switch {
		case err != nil:
			return err
		case at >= 0:
			err = f.assignIn(dst, pairs[2*at+1])
		case !f.mayLack():
			err = f.errMissing()
		}
		if err != nil {
			return within(err, "field %q", f.name)
		}
	}
	return g.err
}

func (f *goField) mayLack() bool { return f.optional || f.indirect || f.holdsNull() }

func (f *goField) errMissing() error {
	return fmt.Errorf("the key is missing; make the Go %v a pointer, or tag it omitempty", f.Type)
}

// assignIn stores v in the field of an addressable struct.
func (f *goField) assignIn(parent reflect.Value, v entry.Value) error {
	if f.mayLack() && (v.IsNull() || isNull(v) && !f.holdsNull()) {
		return nil
	}
	return f.assign(f.reach(parent), v)
}
