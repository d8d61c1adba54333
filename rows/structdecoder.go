package rows

import (
	"maps"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/rowmill/rowmill/entry"
)

// ToStructs copies rows into structs, whose fields are named as [SchemaOf] says and filled as
// [Value] would fill them. Columns that no field wants are left out.
// A field with no column gives a [*ColumnError], and the first row that fails a [*ValueError].
func ToStructs[T any](r Rows) ([]T, error) {
	schema := r.Schema()
	if r.Len() == 0 {
		schema = OpenSchema() // no documents have no columns
	}
	decoder, err := NewStructDecoder[T](schema)
	if err != nil {
		return nil, err
	}
	const block = 2048 // structs that stay in cache from one column to the next
	out := make([]T, r.Len())
	for from := 0; from < len(out); from += block {
		to := min(from+block, len(out))
		if failed := decoder.fill(out[from:to], r.Slice(from, to)); len(failed) > 0 {
			row := slices.Min(slices.Collect(maps.Keys(failed)))
			place := r.Place(from + row)
			if place.Source == "" {
				place = indexPlace("rows", from+row)
			}
			return nil, Locate(failed[row], place)
		}
	}
	return out, nil
}

// A StructDecoder turns the chunks of one schema into structs, as [ToStructs] does.
// It may be used from several goroutines at once.
type StructDecoder[T any] struct {
	plan    *goType
	columns []string // each field's, if the schema is closed
}

// NewStructDecoder matches T's fields to columns. A closed schema must have one for every field
// that is not tagged omitempty or omitzero; else the error is a [*ColumnError].
func NewStructDecoder[T any](schema Schema) (StructDecoder[T], error) {
	g, err := structType[T]()
	if err == nil {
		_, err = g.entryFields(nil)
	}
	if err != nil || schema.IsOpen() {
		return StructDecoder[T]{plan: g}, err
	}
	names, columns := schema.Names(), make([]string, len(g.fields))
	for k := range columns {
		f := &g.fields[k]
		switch at, err := g.match(f, names); {
		case err != nil:
			return StructDecoder[T]{}, err
		case at >= 0:
			columns[k] = names[at]
		case f.optional:
			columns[k] = f.name
		default:
			return StructDecoder[T]{}, &ColumnError{Name: f.name, Known: names}
		}
	}
	return StructDecoder[T]{g, columns}, nil
}

// Wants reports whether a field may take the named column.
func (d StructDecoder[T]) Wants(column string) bool {
	if d.columns != nil {
		return slices.Contains(d.columns, column)
	}
	folded := fold(column)
	return slices.ContainsFunc(d.plan.fields, func(f goField) bool { return f.folded == folded })
}

// Decode returns a struct for each row that it does not fail. They share no memory with an [Arena].
func (d StructDecoder[T]) Decode(chunk Rows, fail Fail) []T { return d.DecodeInto(nil, chunk, fail) }

// DecodeInto is like [StructDecoder.Decode], and overwrites spare if that has the capacity.
// It changes nothing that the structs in spare refer to.
func (d StructDecoder[T]) DecodeInto(spare []T, chunk Rows, fail Fail) []T {
	out := spare[:0]
	out = append(out, make([]T, chunk.Len())...)
	failed := d.fill(out, chunk)
	if len(failed) == 0 {
		return out
	}
	kept := out[:0]
	for row := range out {
		if err := failed[row]; err == nil {
			kept = append(kept, out[row])
		} else if !fail(row, err) {
			break
		}
	}
	return kept
}

// fill decodes a column at a time, and returns the first failure of each row that has one.
func (d StructDecoder[T]) fill(out []T, chunk Rows) map[int]error {
	structs := reflect.ValueOf(out)
	if structs.Type().Elem() != d.plan.Type {
		structs = reflect.MakeSlice(reflect.SliceOf(d.plan.Type), len(out), len(out))
		for i := range out {
			*(*unsafe.Pointer)(unsafe.Pointer(&out[i])) = structs.Index(i).Addr().UnsafePointer()
		}
	}
	failed, names := map[int]error{}, chunk.Schema().Names()
	for k := range d.plan.fields {
		f := &d.plan.fields[k]
		name, ambiguous := d.column(k, names)
		c := chunk.ColumnOrNull(name)
		if chunk.Arena() != nil && c.Type.Kind.Width() == 0 {
			c = ConcatColumns(nil, []Column{c})
		}
		f.fillColumn(structs, &c, func(row int) {
			v, err := c.Value(row), ambiguous
			if err == nil {
				err = f.assignIn(structs.Index(row), v)
			}
			if err == nil || failed[row] != nil {
				return
			}
			if _, has := chunk.Row(row).Get(name); !has && ambiguous == nil {
				err = f.errMissing()
			}
			failed[row] = valueError(name, v, err)
		})
	}
	return failed
}

// column returns the name of field k's column, which a chunk with these columns may lack.
func (d StructDecoder[T]) column(k int, names []string) (string, error) {
	if d.columns != nil {
		return d.columns[k], nil
	}
	at, err := d.plan.match(&d.plan.fields[k], names)
	if at < 0 {
		return d.plan.fields[k].name, err
	}
	return names[at], nil
}

// fillColumn stores the values of c that need no reflection, and calls slow for the other rows.
func (f *goField) fillColumn(structs reflect.Value, c *Column, slow func(row int)) {
	s, to := f.stripe(structs)
	switch from := c.Type.Kind; {
	case to == entry.KindString && from == to:
		fillStripe(&s, c, slow, func(i int) (string, bool) { return c.Text(i), true })
	case to == entry.KindBool && from == to:
		fillStripe(&s, c, slow, func(i int) (bool, bool) { return Bitmap(c.Data).Get(i), true })
	case to == entry.KindTimestamp && from.IsTimestamp() && c.Type.Scale == entry.Micros && (c.Type.Zone == "" || c.Type.Zone == "UTC"):
		micros := Values[int64](c)
		fillStripe(&s, c, slow, func(i int) (time.Time, bool) { return time.UnixMicro(micros[i]).UTC(), true })
	case to == entry.KindTimestamp && (from.IsTimestamp() || from == entry.KindDate):
		fillStripe(&s, c, slow, func(i int) (time.Time, bool) { return c.Value(i).Time(), true })
	case to == entry.KindTimestamp && from == entry.KindString:
		fillStripe(&s, c, slow, func(i int) (time.Time, bool) {
			t, err := parseTime(c.Text(i))
			return t, err == nil
		})
	case to == from && to.Width() > 0 && to != entry.KindDecimal:
		fillFixed[to.Width()](&s, c, slow)
	case to == entry.KindFloat64 && from.IsNumber():
		fillStripe(&s, c, slow, func(i int) (float64, bool) { return toFloat(c.Value(i), 64) })
	case from == entry.KindInt64 && fillNarrowed[to] != nil:
		fillNarrowed[to](&s, c, slow)
	default:
		for row := range c.Len {
			slow(row)
		}
	}
}

var (
	fillFixed = [...]func(*stripe, *Column, func(int)){
		1: fillAs[uint8], 2: fillAs[uint16], 4: fillAs[uint32], 8: fillAs[uint64], 16: fillAs[[16]byte],
	}
	fillNarrowed = map[entry.Kind]func(*stripe, *Column, func(int)){
		entry.KindInt8: narrowTo[int8], entry.KindInt16: narrowTo[int16], entry.KindInt32: narrowTo[int32],
		entry.KindUint8: narrowTo[uint8], entry.KindUint16: narrowTo[uint16],
		entry.KindUint32: narrowTo[uint32], entry.KindUint64: narrowTo[uint64],
	}
)

func fillAs[T any](s *stripe, c *Column, slow func(int)) {
	values := Values[T](c)
	fillStripe(s, c, slow, func(i int) (T, bool) { return values[i], true })
}

func narrowTo[T int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64](s *stripe, c *Column, slow func(int)) {
	values := Values[int64](c)
	fillStripe(s, c, slow, func(i int) (T, bool) {
		n := T(values[i])
		return n, int64(n) == values[i] && (n < 0) == (values[i] < 0)
	})
}

func fillStripe[T any](s *stripe, c *Column, slow func(int), get func(row int) (T, bool)) {
	var pointees []T
	if s.pointer {
		pointees = make([]T, s.n)
	}
	for i := range s.n {
		if c.Valid != nil && !c.Valid.Get(i) {
			if !s.pointer && s.valid == 0 {
				slow(i)
			}
			continue
		}
		v, ok := get(i)
		switch p := unsafe.Add(s.first, i*s.stride); {
		case !ok:
			slow(i)
		case s.pointer:
			pointees[i] = v
			*(**T)(p) = &pointees[i]
		case s.valid != 0:
			*(*T)(p), *(*bool)(unsafe.Add(p, s.valid)) = v, true
		default:
			*(*T)(p) = v
		}
	}
}
