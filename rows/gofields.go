package rows

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A goField is a field of a Go struct, perhaps of an embedded one, that maps to a column.
type goField struct {
	*goType
	name     string
	folded   string
	index    []int
	offset   uintptr // from the start of the outer struct,
	indirect bool    // unless an embedded pointer lies between
	optional bool    // null or a missing key is the zero value
	date     bool    // a time.Time is stored as its day
}

func (p planner) fields(t reflect.Type) ([]goField, error) {
	all := p.collect(t, goField{}, nil)
	var fields []goField
	for i, f := range all {
		if slices.ContainsFunc(all, func(other goField) bool { return other.name == f.name && len(other.index) < len(f.index) }) {
			continue
		}
		if slices.ContainsFunc(all[:i], func(other goField) bool { return other.name == f.name && len(other.index) == len(f.index) }) {
			return nil, fmt.Errorf("%v has two fields named %q", t, f.name)
		}
		fields = append(fields, f)
	}
	if len(fields) == 0 && t.NumField() > 0 {
		return nil, fmt.Errorf("%v has no exported fields", t)
	}
	return fields, nil
}

func (p planner) collect(t reflect.Type, parent goField, outer []reflect.Type) (fields []goField) {
	outer = append(outer, t)
	for field := range t.Fields() {
		tag, tagged := field.Tag.Lookup("rowmill")
		if !tagged {
			tag = field.Tag.Get("json")
		}
		if tag == "-" {
			continue
		}
		options := strings.Split(tag, ",")
		name, options := options[0], options[1:]
		if jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && jsonName != "-" {
			name = jsonName
		}
		f := goField{
			name: cmp.Or(name, field.Name), index: slices.Concat(parent.index, field.Index),
			offset: parent.offset + field.Offset, indirect: parent.indirect,
			optional: slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"),
			date:     slices.Contains(options, "date"),
		}
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch form, _ := classify(inner); {
		case field.Anonymous && name == "" && form == structForm:
			if f.indirect = f.indirect || inner != field.Type; !slices.Contains(outer, inner) {
				fields = append(fields, p.collect(inner, f, outer)...)
			}
		case field.IsExported():
			f.goType, f.folded = p.plan(field.Type), fold(f.name)
			fields = append(fields, f)
		}
	}
	return fields
}

// reach returns the field of an addressable struct, and makes the embedded structs on the way.
func (f *goField) reach(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() { // NewAt, since the embedded type may be unexported
				reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem().Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "_", ""))
}

// match returns the position in names of field f's column, or -1. Without an exact match it
// takes the one name that differs only in case, padding and underscores, and is not another field's.
func (g *goType) match(f *goField, names []string) (int, error) {
	found := slices.Index(names, f.name)
	if found >= 0 {
		return found, nil
	}
	for k, name := range names {
		if fold(name) != f.folded || slices.ContainsFunc(g.fields, func(other goField) bool { return other.name == name }) {
			continue
		}
		if found >= 0 {
			return -1, fmt.Errorf("both %q and %q fit the field %q of %v; name one in a rowmill tag", names[found], name, f.name, g.Type)
		}
		found = k
	}
	return found, nil
}
