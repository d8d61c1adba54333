// Package testrows makes random rows of any type for tests, and compares rows.
package testrows

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

// Scalars has every type that is not nested, some in several forms.
var Scalars = []entry.Type{
	entry.NullType, entry.BoolType, entry.Int8Type, entry.Int16Type, entry.Int32Type, entry.Int64Type,
	entry.Uint8Type, entry.Uint16Type, entry.Uint32Type, entry.Uint64Type, entry.Float32Type, entry.Float64Type,
	entry.DecimalType(9, 2), entry.DecimalType(18, 0), entry.DecimalType(38, 10),
	entry.StringType, entry.BytesType, entry.JSONType, entry.UUIDType, entry.DateType, entry.TimeType, entry.DurationType,
	entry.TimestampType(entry.Seconds, "UTC"), entry.TimestampType(entry.Millis, "+02:00"),
	entry.TimestampType(entry.Micros, "UTC"), entry.TimestampType(entry.Nanos, "Europe/Oslo"),
	entry.DateTimeType(entry.Seconds), entry.DateTimeType(entry.Micros), entry.DateTimeType(entry.Nanos),
}

// Pick returns one of the list.
func Pick[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

// RandomType returns any type. The greater the depth, the less likely it is nested.
func RandomType(r *rand.Rand, depth int) entry.Type {
	switch r.IntN(4 + 2*depth) {
	case 0:
		return entry.ListType(RandomType(r, depth+1))
	case 1:
		return entry.MapType(Pick(r, entry.StringType, entry.Int16Type), RandomType(r, depth+1))
	case 2:
		return entry.StructType(entry.Field{Name: "z", Type: RandomType(r, depth+1)}, entry.Field{Name: "a", Type: RandomType(r, depth+1)})
	}
	return Pick(r, Scalars...)
}

// randomValue gives null with the given odds, and a scalar from about as many as variety.
func randomValue(r *rand.Rand, t entry.Type, nulls float64, variety uint64) entry.Value {
	if t.Kind == entry.KindNull || r.Float64() < nulls {
		return entry.Value{}
	}
	if t.Kind.IsNested() {
		var names []string
		var items []entry.Value
		for i := 0; i == 0 && t.Kind == entry.KindStruct || t.Kind != entry.KindStruct && r.IntN(3) > 0; i++ {
			for _, f := range t.Fields {
				odds := nulls
				if f.Name == "key" {
					odds = 0
				}
				v := randomValue(r, f.Type, odds, variety)
				if f.Name == "key" && v.Kind() == entry.KindString { // DuckDB refuses a key that repeats
					v = entry.Binary(entry.KindString, fmt.Sprint(i, " ", v.Text()))
				}
				if items = append(items, v); t.Kind == entry.KindStruct {
					names = append(names, f.Name)
				}
			}
		}
		return entry.Nested(t.Kind, names, items)
	}
	bits := r.Uint64N(variety) * 0x9E3779B97F4A7C15
	if r.IntN(20) == 0 {
		bits = Pick[uint64](r, 0, math.MaxUint64, math.MaxInt64, 1<<63)
	}
	n, hi := int64(bits), uint64(int64(bits)>>63)
	switch kind := t.Kind; {
	case kind == entry.KindJSON:
		return entry.Binary(kind, fmt.Sprintf(`{"n":[%d]}`, n))
	case kind.IsBinary():
		return entry.Binary(kind, strings.Repeat(fmt.Sprintf("é%x", bits>>20), int(bits%3)))
	case kind == entry.KindBool:
		n &= 1
	case kind == entry.KindFloat32:
		n = int64(math.Float64bits(float64(math.Float32frombits(uint32(bits >> 32)))))
	case kind == entry.KindDecimal && t.Precision <= 18:
		n %= int64(math.Pow10(int(t.Precision)))
		hi = uint64(n >> 63)
	case kind.Width() == 16:
		hi = uint64(n >> 3)
	case kind == entry.KindTime:
		n = int64(bits % 86400e9)
	case kind == entry.KindDate:
		n %= 700_000
	case kind.IsTimestamp():
		n %= int64(8e9 * math.Pow10(int(t.Scale)))
	case kind.IsSigned():
		n >>= 64 - 8*kind.Width()
	case kind.IsUnsigned():
		n = int64(bits >> (64 - 8*kind.Width()))
	}
	if t.Kind.Width() < 16 {
		hi = 0
	}
	return entry.Fixed(&t, uint64(n), hi)
}

// Random returns n rows with a column of each type, each with a share of nulls and of repeats of its own.
func Random(r *rand.Rand, n int, types []entry.Type) rows.Rows {
	names, columns := make([]string, len(types)), make([]rows.Column, len(types))
	for k, t := range types {
		list := make([]entry.Value, n)
		nulls, variety := Pick(r, 0, 0, 0.01, 0.3, 0.3, 0.99), Pick[uint64](r, 1, 5, 2000, math.MaxUint64)
		for i := range list {
			list[i] = randomValue(r, t, nulls, variety)
		}
		names[k] = fmt.Sprint("c", len(types)-k)
		columns[k] = cast.Column(nil, new(rows.ColumnOf(nil, list)), t, func(_ int, err error) bool { panic(err) })
	}
	return rows.New(nil, n, names, columns)
}

// Same ends the test unless the rows agree in columns, types and values.
func Same(t *testing.T, got, want rows.Rows) {
	t.Helper()
	if got.Len() != want.Len() || !got.Schema().Equal(want.Schema()) {
		t.Fatalf("got %d rows of %v\nwant %d rows of %v", got.Len(), got.Schema(), want.Len(), want.Schema())
	}
	for k, name := range want.Schema().Names() {
		for i := range want.Len() {
			if v, w := got.Column(k).Value(i), want.Column(k).Value(i); !v.Equal(w) {
				t.Fatalf("row %d of %s (%v): got %v, want %v", i, name, want.Column(k).Type, v, w)
			}
		}
	}
}
