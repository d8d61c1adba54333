package cast

import (
	"errors"
	"math"
	"strconv"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/order"
)

func TestCommon(t *testing.T) {
	field := func(name string, t entry.Type) entry.Field { return entry.Field{Name: name, Type: t} }
	for _, c := range []struct {
		a, b entry.Type
		want string // empty if there is none
	}{
		{entry.NullType, entry.DateType, "date"},
		{entry.AnyType, entry.DateType, "any"},
		{entry.Int8Type, entry.Int32Type, "int32"},
		{entry.Int8Type, entry.Uint32Type, "int64"},
		{entry.Int32Type, entry.Uint8Type, "int32"},
		{entry.Int8Type, entry.Uint64Type, "decimal(20,0)"},
		{entry.Int64Type, entry.Float32Type, "float64"},
		{entry.Int32Type, entry.DecimalType(5, 2), "decimal(12,2)"},
		{entry.DecimalType(38, 0), entry.DecimalType(5, 2), "decimal(38,2)"},
		{entry.DateType, entry.DateTimeType(entry.Millis), "datetime(ms)"},
		{entry.TimestampType(entry.Nanos, "+02:00"), entry.TimestampType(entry.Micros, "Europe/Oslo"), "timestamp(ns,UTC)"},
		{entry.TimestampType(entry.Micros, "UTC"), entry.DateTimeType(entry.Micros), ""},
		{entry.StringType, entry.Int64Type, ""},
		{entry.ListType(entry.NullType), entry.ListType(entry.BoolType), "list<bool>"},
		{entry.ListType(entry.StringType), entry.ListType(entry.BoolType), ""},
		{entry.StructType(field("x", entry.Int8Type)), entry.StructType(field("x", entry.Int64Type), field("y", entry.BoolType)), "struct<x: int64, y: bool>"},
	} {
		for _, pair := range [][2]entry.Type{{c.a, c.b}, {c.b, c.a}} {
			if got, ok := Common(pair[0], pair[1]); ok != (c.want != "") || ok && got.String() != c.want {
				t.Errorf("%v: got %v, %v, want %q", pair, got, ok, c.want)
			}
		}
	}
}

func TestNumbersKeepTheirValueOrFail(t *testing.T) {
	var values []entry.Value
	for bits := range 64 {
		for _, n := range []uint64{1<<bits - 1, 1 << bits, 1<<bits + 1} {
			values = append(values, entry.Uint("", n).Value, entry.Int("", -int64(n)).Value, entry.Float("", float64(n)).Value, entry.Float("", float64(n)/4).Value)
		}
	}
	values = append(values, entry.Float("", math.NaN()).Value, entry.Float("", math.Inf(-1)).Value)
	for kind := entry.KindInt8; kind <= entry.KindDecimal; kind++ {
		to, passed := entry.Type{Kind: kind}, 0
		if kind == entry.KindDecimal {
			to = entry.DecimalType(30, 1)
		}
		for _, v := range values {
			got, err := Value(v, to)
			if err != nil {
				if !errors.Is(err, strconv.ErrRange) || !got.IsNull() {
					t.Errorf("%v to %v: got %v, %v", v, to, got, err)
				}
				continue
			}
			passed++
			if difference, _ := order.Compare(got, v); difference != 0 && got.String() != v.String() || got.Kind() != kind {
				t.Errorf("%v to %v: got %v", v, to, got)
			}
		}
		if passed < 50 {
			t.Errorf("only %d values fit %v", passed, to)
		}
	}
}
