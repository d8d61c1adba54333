package entry_test

import (
	"testing"

	"github.com/rowmill/rowmill/entry"
)

func TestParseType(t *testing.T) {
	moment := entry.TimestampType(entry.Millis, "Europe/Oslo")
	for _, want := range []entry.Type{
		entry.NullType, entry.AnyType, entry.Uint16Type, entry.DecimalType(38, 0), moment,
		entry.DateTimeType(entry.Seconds), entry.DateTimeType(entry.Nanos), entry.StructType(),
		entry.MapType(entry.StringType, entry.ListType(entry.DecimalType(9, 2))),
		entry.StructType(entry.Field{Name: "first seen", Type: moment}, entry.Field{Name: "n", Type: entry.Int8Type}),
	} {
		if got, err := entry.ParseType(want.String()); err != nil || !got.Equal(want) {
			t.Errorf("%v: got %v, %v", want, got, err)
		}
	}
	for _, text := range []string{
		"", "text", "int64(3)", "decimal", "decimal(0,0)", "decimal(39,1)", "decimal(2,3)", "timestamp", "timestamp(h,UTC)",
		"datetime(us,UTC)", "list<", "list<>", "list<text>", "list<decimal(0,0)>", "map<string>", "struct<int8>", "list<bool>>",
	} {
		if got, err := entry.ParseType(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
