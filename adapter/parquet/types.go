package parquet

import (
	"fmt"
	"reflect"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
)

var timeUnits = map[uint8]format.TimeUnit{
	entry.Millis: {Value: &format.MilliSeconds{}},
	entry.Micros: {Value: &format.MicroSeconds{}},
	entry.Nanos:  {Value: &format.NanoSeconds{}},
}

func ticksOf(unit format.TimeUnit) uint8 {
	for ticks, known := range timeUnits {
		if reflect.DeepEqual(unit, known) {
			return ticks
		}
	}
	return 0
}

// convertedTypes gives the meaning of the annotations that came before logical types.
var convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{}, deprecated.Json: &format.JsonType{},
	deprecated.List: &format.ListType{}, deprecated.Map: &format.MapType{}, deprecated.Date: &format.DateType{},

	deprecated.TimeMillis:      &format.TimeType{IsAdjustedToUTC: true, Unit: timeUnits[entry.Millis]},
	deprecated.TimeMicros:      &format.TimeType{IsAdjustedToUTC: true, Unit: timeUnits[entry.Micros]},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnits[entry.Millis]},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnits[entry.Micros]},

	deprecated.Int8: &format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Uint8: &format.IntType{BitWidth: 8},
	deprecated.Int16: &format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Uint16: &format.IntType{BitWidth: 16},
	deprecated.Int32: &format.IntType{BitWidth: 32, IsSigned: true}, deprecated.Uint32: &format.IntType{BitWidth: 32},
	deprecated.Int64: &format.IntType{BitWidth: 64, IsSigned: true}, deprecated.Uint64: &format.IntType{BitWidth: 64},
}

// logicalType returns an element's annotation, or nil.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case e.ConvertedType.V == deprecated.MapKeyValue:
		return &format.MapType{}
	}
	return convertedTypes[e.ConvertedType.V]
}

var plainTypes = map[format.Type]entry.Type{
	format.Boolean: entry.BoolType, format.Int32: entry.Int32Type, format.Int64: entry.Int64Type,
	format.Int96: entry.DateTimeType(entry.Micros), format.Float: entry.Float32Type, format.Double: entry.Float64Type,
	format.ByteArray: entry.BytesType, format.FixedLenByteArray: entry.BytesType,
}

// typeOf returns the type of the leaf's values, and notes their ticks.
func (l *leaf) typeOf(logical format.LogicalTypeValue) (entry.Type, error) {
	t, fits := plainTypes[l.physical]
	isFixed := l.physical == format.FixedLenByteArray
	if !fits || isFixed && l.width <= 0 {
		return t, fmt.Errorf("the stored type %d of length %d is not supported", l.physical, l.width)
	}
	isBytes, is32, is64 := t.Kind == entry.KindBytes, l.physical == format.Int32, l.physical == format.Int64
	switch a := logical.(type) {
	case *format.NullType:
		t = entry.NullType
	case *format.StringType, *format.EnumType:
		t, fits = entry.StringType, isBytes
	case *format.JsonType:
		t, fits = entry.JSONType, isBytes
	case *format.UUIDType:
		t, fits = entry.UUIDType, isFixed && l.width == 16
	case *format.Float16Type:
		t, fits = entry.Float32Type, isFixed && l.width == 2
	case *format.DateType:
		t, fits = entry.DateType, is32
	case *format.TimeType:
		l.ticks = ticksOf(a.Unit)
		t, fits = entry.TimeType, (is32 || is64) && l.ticks > 0
	case *format.TimestampType:
		l.ticks = ticksOf(a.Unit)
		if t, fits = entry.DateTimeType(l.ticks), is64 && l.ticks > 0; a.IsAdjustedToUTC {
			t = entry.TimestampType(l.ticks, "UTC")
		}
	case *format.DecimalType:
		if a.Precision < 1 || a.Precision > entry.MaxPrecision || a.Scale < 0 || a.Scale > a.Precision {
			return t, fmt.Errorf("decimal(%d,%d) is not supported: the precision is 1 to %d, and at least the scale", a.Precision, a.Scale, entry.MaxPrecision)
		}
		t, fits = entry.DecimalType(uint8(a.Precision), uint8(a.Scale)), is32 || is64 || isBytes
	case *format.IntType:
		fits = false
		for kind := entry.KindInt8; kind <= entry.KindUint64; kind++ {
			if 8*kind.Width() == int(a.BitWidth) && kind.IsSigned() == a.IsSigned {
				t, fits = entry.Type{Kind: kind}, is32 && a.BitWidth <= 32 || is64 && a.BitWidth == 64
			}
		}
	}
	if !fits {
		return t, fmt.Errorf("%v stored as %v is not supported", logical, l.physical)
	}
	return t, nil
}

// appendElements adds the schema entries of one field.
func appendElements(list []format.SchemaElement, name string, t entry.Type, repetition format.FieldRepetitionType) []format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition)}
	repeated := format.SchemaElement{RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(int32(len(t.Fields)))}
	switch t.Kind {
	case entry.KindList:
		e.NumChildren, repeated.Name = thrift.New[int32](1), "list"
		return appendElements(append(list, annotate(e, &format.ListType{}), repeated), "element", t.Fields[0].Type, format.Optional)
	case entry.KindMap:
		e.NumChildren, repeated.Name = thrift.New[int32](1), "key_value"
		list = appendElements(append(list, annotate(e, &format.MapType{}), repeated), "key", t.Fields[0].Type, format.Required)
		return appendElements(list, "value", t.Fields[1].Type, format.Optional)
	case entry.KindStruct:
		e.NumChildren = repeated.NumChildren
		return appendFields(append(list, e), t.Fields)
	}
	physical, logical := storedAs(t)
	if e.Type = thrift.New(physical); physical == format.FixedLenByteArray {
		e.TypeLength = thrift.New[int32](16)
	}
	return append(list, annotate(e, logical))
}

func appendFields(list []format.SchemaElement, fields []entry.Field) []format.SchemaElement {
	for _, f := range fields {
		list = appendElements(list, f.Name, f.Type, format.Optional)
	}
	return list
}

func schemaElements(fields []entry.Field) []format.SchemaElement {
	return appendFields([]format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}, fields)
}

// annotate sets the logical type, and for older readers the converted type that means the same.
func annotate(e format.SchemaElement, logical format.LogicalTypeValue) format.SchemaElement {
	e.LogicalType.Value = logical
	if d, ok := logical.(*format.DecimalType); ok {
		e.ConvertedType, e.Scale, e.Precision = thrift.New(deprecated.Decimal), thrift.New(d.Scale), thrift.New(d.Precision)
	}
	if t, ok := logical.(*format.TimestampType); ok { // the format gives a local one the same
		logical = &format.TimestampType{IsAdjustedToUTC: true, Unit: t.Unit}
	}
	for converted, meaning := range convertedTypes {
		if reflect.DeepEqual(logical, meaning) {
			e.ConvertedType = thrift.New(converted)
		}
	}
	return e
}

func storedAs(t entry.Type) (format.Type, format.LogicalTypeValue) {
	switch t.Kind {
	case entry.KindNull:
		return format.Int32, &format.NullType{}
	case entry.KindBool:
		return format.Boolean, nil
	case entry.KindInt32:
		return format.Int32, nil
	case entry.KindInt64, entry.KindDuration:
		return format.Int64, nil
	case entry.KindUint64:
		return format.Int64, &format.IntType{BitWidth: 64}
	case entry.KindFloat32:
		return format.Float, nil
	case entry.KindFloat64:
		return format.Double, nil
	case entry.KindString:
		return format.ByteArray, &format.StringType{}
	case entry.KindJSON:
		return format.ByteArray, &format.JsonType{}
	case entry.KindBytes:
		return format.ByteArray, nil
	case entry.KindUUID:
		return format.FixedLenByteArray, &format.UUIDType{}
	case entry.KindDate:
		return format.Int32, &format.DateType{}
	case entry.KindTime:
		return format.Int64, &format.TimeType{Unit: timeUnits[entry.Nanos]}
	case entry.KindTimestamp, entry.KindDateTime:
		return format.Int64, &format.TimestampType{IsAdjustedToUTC: t.Kind == entry.KindTimestamp, Unit: timeUnits[max(t.Scale, entry.Millis)]}
	case entry.KindDecimal:
		logical := &format.DecimalType{Scale: int32(t.Scale), Precision: int32(max(t.Precision, t.Scale))}
		if logical.Precision <= 9 {
			return format.Int32, logical
		} else if logical.Precision <= 18 {
			return format.Int64, logical
		}
		return format.FixedLenByteArray, logical
	}
	return format.Int32, &format.IntType{BitWidth: int8(8 * t.Kind.Width()), IsSigned: t.Kind.IsSigned()}
}
