package rows

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/google/uuid"

	"github.com/rowmill/rowmill/entry"
)

// Value returns the row's named value as a T, which may be any type that [ValueOf] takes.
//
// It converts only where nothing is lost: 3.0 fits an int and 3.5 does not. An integer fits a string,
// as its digits, and a fraction does not, since its spelling is gone. Text is read into a
// time.Time, a UUID, an [entry.Dec] or an [encoding.TextUnmarshaler], and raw JSON into slices, maps
// and structs. Null fits only a T that can be nil, a sql.Null type or an [entry.Value].
// A row without the exact key may have one that [Schema.Resolve] would find.
// A missing key gives a [*ColumnError], and any other failure a [*ValueError].
func Value[T any](r Row, name string) (T, error) {
	var out T
	if c := r.untouched(name); c != nil && (c.Valid == nil || c.Valid.Get(r.index)) {
		switch p, kind := any(&out), c.Type.Kind; {
		case kind == entry.KindInt64 && set(p, load[int64](c, r.index)),
			kind == entry.KindFloat64 && set(p, load[float64](c, r.index)),
			kind == entry.KindString && (set(p, c.Text(r.index)) || setPointer(p, c.Text(r.index))),
			kind == entry.KindBool && set(p, Bitmap(c.Data).Get(r.index)),
			kind.IsTimestamp() && set(p, entry.Fixed(&c.Type, load[uint64](c, r.index), 0).Time()):
			return out, nil
		}
		if v := c.Value(r.index); !v.IsNull() { // else the key may be missing
			return valueAs[T](r, name, v)
		}
	}
	return boxedValue[T](r, name)
}

// untouched returns the chunk's column that holds the named value, or nil.
func (r Row) untouched(name string) *Column {
	for e := r.edits; e != nil; e = e.before {
		if e.Name == name {
			return nil
		}
	}
	if r.chunk != nil {
		if k := r.chunk.schema.find(name); k >= 0 {
			return &r.chunk.columns[k]
		}
	}
	return nil
}

func boxedValue[T any](r Row, name string) (out T, _ error) {
	v, ok := r.Get(name)
	if !ok {
		v, ok = r.Get(r.resolve(name))
	}
	if !ok {
		return out, &ColumnError{Name: name, Known: r.names()}
	}
	return valueAs[T](r, name, v)
}

func valueAs[T any](r Row, name string, v entry.Value) (out T, _ error) {
	switch p, kind := any(&out), v.Kind(); {
	case kind == entry.KindString && (set(p, v.Text()) || setPointer(p, v.Text())),
		kind.IsSigned() && (set(p, v.Int()) || setPointer(p, v.Int()) || int64(int(v.Int())) == v.Int() && set(p, int(v.Int()))),
		kind.IsFloat() && (set(p, v.Float()) || setPointer(p, v.Float())),
		kind == entry.KindBool && set(p, v.Bool()),
		(kind.IsTimestamp() || kind == entry.KindDate) && set(p, v.Time()),
		kind.IsUnsigned() && set(p, v.Uint()),
		kind == entry.KindDuration && set(p, v.Duration()),
		kind == entry.KindDecimal && set(p, v.Dec()),
		kind == entry.KindUUID && set(p, v.UUID()):
		return out, nil
	}
	return convert[T](r, name, v)
}

func set[T any](p any, v T) bool {
	own, ok := p.(*T)
	if ok {
		*own = v
	}
	return ok
}

func setPointer[T any](p any, v T) bool {
	own, ok := p.(**T)
	if ok {
		*own = new(v)
	}
	return ok
}

func convert[T any](r Row, name string, v entry.Value) (zero T, err error) {
	out := new(T)
	if err = v.Err(); err == nil {
		err = goTypeOf(reflect.TypeFor[T]()).assign(reflect.ValueOf(out).Elem(), v)
	}
	if err == nil {
		return *out, nil
	}
	if r.chunk == nil {
		return zero, valueError(name, v, err)
	}
	return zero, Locate(valueError(name, v, err), Rows{r.chunk}.Place(r.index))
}

func (r Row) names() (names []string) {
	for _, e := range r.Entries() {
		names = append(names, e.Name)
	}
	return names
}

func valueError(column string, v entry.Value, err error) *ValueError {
	if v.IsNull() {
		return &ValueError{Column: column, Err: err}
	}
	return &ValueError{Column: column, Text: v.Clone().String(), Err: err}
}

// assign stores v in dst, which is addressable and holds its zero value.
func (g *goType) assign(dst reflect.Value, v entry.Value) (err error) {
	switch kind := v.Kind(); {
	case g.form == valueForm:
		*as[entry.Value](dst) = v
		return nil
	case kind == entry.KindJSON && g.readsJSON:
		return dst.Addr().Interface().(json.Unmarshaler).UnmarshalJSON([]byte(v.Text()))
	case isNull(v):
		if g.holdsNull() {
			return nil
		}
		return fmt.Errorf("null does not fit a Go %v; use a pointer", g.Type)
	case g.form == pointerForm:
		dst.Set(reflect.New(g.elem.Type))
		return g.elem.assign(dst.Elem(), v)
	case g.form == nullableForm:
		dst.Field(1).SetBool(true)
		return g.elem.assign(dst.Field(0), v)
	case kind == entry.KindJSON && !g.takesRaw(v.Text()):
		if v, err = openJSON(v.Text()); err != nil {
			return err
		}
	}
	switch kind := v.Kind(); {
	case g.readsText && (kind == entry.KindString || kind.IsNumber() && g.form == structForm):
		return dst.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(v.String()))
	case g.readsJSON && (g.writesJSON || kind == entry.KindString):
		return assignAsJSON(dst.Addr().Interface().(json.Unmarshaler), v)
	case g.form == plainForm:
		return g.assignPlain(dst, v)
	case g.form == numberForm && (kind.IsNumber() || kind == entry.KindJSON):
		dst.SetString(v.String())
		return nil
	case g.form == interfaceForm && g.NumMethod() == 0:
		own := reflect.New(nativeType(v)).Elem()
		err = goTypeOf(own.Type()).assign(own, v)
		dst.Set(own)
		return err
	case g.form == listForm && kind == entry.KindList:
		return g.assignList(dst, v.Items())
	case (g.form == mapForm || g.form == structForm) && (kind == entry.KindMap || kind == entry.KindStruct):
		if g.form == mapForm {
			return g.assignMap(dst, pairsOf(v))
		}
		return g.assignStruct(dst, pairsOf(v))
	}
	return g.errMisfit(v)
}

func isNull(v entry.Value) bool {
	return v.IsNull() || v.Kind() == entry.KindJSON && v.Text() == "null"
}

// takesRaw reports whether the type takes this JSON as text.
func (g *goType) takesRaw(raw string) bool {
	if g.form == numberForm {
		return raw[0] == '-' || '0' <= raw[0] && raw[0] <= '9'
	}
	return (g.kind == entry.KindString || g.kind == entry.KindBytes) && (raw[0] == '{' || raw[0] == '[')
}

func (g *goType) errMisfit(v entry.Value) error {
	return fmt.Errorf("a value of type %v does not fit a Go %v", v.Kind(), g.Type)
}

func (g *goType) assignPlain(dst reflect.Value, v entry.Value) (err error) {
	switch to, from := g.kind, v.Kind(); {
	case to.IsNumber() && from.IsNumber():
		return g.assignNumber(dst, v)
	case to == entry.KindBool && from == to:
		dst.SetBool(v.Bool())
	case to == entry.KindString && from.IsBinary():
		dst.SetString(v.Text())
	case to == entry.KindString && (from == entry.KindUUID || isWhole(v)):
		dst.SetString(v.String())
	case to == entry.KindBytes && from.IsBinary() && g.Kind() == reflect.Slice:
		dst.SetBytes([]byte(v.Text()))
	case (to == entry.KindBytes || to == entry.KindUUID) && from == entry.KindBytes && len(v.Text()) == dst.Len():
		copy(dst.Bytes(), v.Text())
	case to == entry.KindDuration && (from == to || from == entry.KindTime):
		dst.SetInt(v.Int())
	case to == entry.KindTimestamp && (from.IsTimestamp() || from == entry.KindDate):
		*as[time.Time](dst) = v.Time()
	case to == entry.KindUUID && from == to:
		*as[[16]byte](dst) = v.UUID()
	case to == entry.KindTimestamp && from == entry.KindString:
		*as[time.Time](dst), err = parseTime(v.Text())
	case to == entry.KindUUID && from == entry.KindString:
		*as[uuid.UUID](dst), err = uuid.Parse(v.Text())
	case to == entry.KindDecimal && from == entry.KindString:
		*as[entry.Dec](dst), err = entry.ParseDec(v.Text())
	default:
		return g.errMisfit(v)
	}
	return err
}

// isWhole reports whether v is a number with just one spelling, unlike 1.5, which may have been 1.50.
func isWhole(v entry.Value) bool {
	kind := v.Kind()
	return kind.IsSigned() || kind.IsUnsigned() || kind == entry.KindDecimal && v.Dec().Scale == 0
}

var timeLayouts = []string{
	time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02T15:04:05Z0700",
}

func parseTime(text string) (time.Time, error) {
	const fraction, nanoDigits = len("2006-01-02T15:04:05."), 9
	for i := fraction; i < len(text) && '0' <= text[i] && text[i] <= '9' && (text[fraction-1] == '.' || text[fraction-1] == ','); i++ {
		if i >= fraction+nanoDigits && text[i] != '0' {
			return time.Time{}, errors.New("a Go time.Time holds no fraction of a nanosecond")
		}
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("the text is not a date or a time such as 2006-01-02T15:04:05Z")
}
