package entry

import (
	"slices"
)

// A Kind is a family of types.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindBool
	KindInt8
	KindInt16
	KindInt32
	KindInt64
	KindUint8
	KindUint16
	KindUint32
	KindUint64
	KindFloat32
	KindFloat64
	KindDecimal // up to 38 digits
	KindString  // valid UTF-8
	KindBytes
	KindDate      // days since 1970-01-01
	KindTime      // nanoseconds since midnight
	KindTimestamp // an instant, shown in the type's zone
	KindDateTime  // a wall-clock reading with no zone
	KindDuration  // nanoseconds
	KindUUID
	KindJSON // one raw JSON value
	KindList
	KindMap
	KindStruct
	KindAny // of a column only: each value has its own type
)

var kinds = [...]struct {
	name  string
	width int
}{
	KindNull: {"null", 0}, KindBool: {"bool", 0},
	KindInt8: {"int8", 1}, KindInt16: {"int16", 2}, KindInt32: {"int32", 4}, KindInt64: {"int64", 8},
	KindUint8: {"uint8", 1}, KindUint16: {"uint16", 2}, KindUint32: {"uint32", 4}, KindUint64: {"uint64", 8},
	KindFloat32: {"float32", 4}, KindFloat64: {"float64", 8}, KindDecimal: {"decimal", 16},
	KindString: {"string", 0}, KindBytes: {"bytes", 0},
	KindDate: {"date", 4}, KindTime: {"time", 8}, KindTimestamp: {"timestamp", 8},
	KindDateTime: {"datetime", 8}, KindDuration: {"duration", 8},
	KindUUID: {"uuid", 16}, KindJSON: {"json", 0},
	KindList: {"list", 0}, KindMap: {"map", 0}, KindStruct: {"struct", 0}, KindAny: {"any", 0},
}

func (k Kind) String() string { return kinds[k].name }

// Width is the bytes that each value takes in a column, or 0 if that is not a whole, fixed number.
func (k Kind) Width() int { return kinds[k].width }

// IsSigned reports whether k is a signed integer.
func (k Kind) IsSigned() bool { return KindInt8 <= k && k <= KindInt64 }

// IsUnsigned reports whether k is an unsigned integer.
func (k Kind) IsUnsigned() bool { return KindUint8 <= k && k <= KindUint64 }

// IsFloat reports whether k is a binary floating-point number.
func (k Kind) IsFloat() bool { return k == KindFloat32 || k == KindFloat64 }

// IsNumber reports whether k is an integer, a float or a decimal.
func (k Kind) IsNumber() bool { return KindInt8 <= k && k <= KindDecimal }

// IsTimestamp reports whether k is a date with a time, with or without a zone.
func (k Kind) IsTimestamp() bool { return k == KindTimestamp || k == KindDateTime }

// IsBinary reports whether each value is a run of bytes: a string, bytes or raw JSON.
func (k Kind) IsBinary() bool { return k == KindString || k == KindBytes || k == KindJSON }

// IsNested reports whether k is a list, a map or a struct.
func (k Kind) IsNested() bool { return KindList <= k && k <= KindStruct }

// A Type says what a value or a column holds. Every type admits null.
type Type struct {
	Kind Kind
	// Precision is a decimal's number of digits.
	Precision uint8
	// Scale is the digits after the point: of a decimal, or of a timestamp's seconds (0, 3, 6 or 9).
	Scale uint8
	// Zone is where a timestamp is shown: "UTC", an offset such as "+02:00", or an IANA name.
	Zone string
	// Fields are a list's item, a map's key and value, or a struct's fields.
	Fields []Field
}

// A Field is a name with a type.
type Field struct {
	Name string
	Type Type
}

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// The scales of a timestamp. Nanoseconds reach the years 1678 to 2261 only.
const (
	Seconds = 0
	Millis  = 3
	Micros  = 6
	Nanos   = 9
)

// The types that have no parameters.
var (
	NullType     = Type{Kind: KindNull}
	BoolType     = Type{Kind: KindBool}
	Int8Type     = Type{Kind: KindInt8}
	Int16Type    = Type{Kind: KindInt16}
	Int32Type    = Type{Kind: KindInt32}
	Int64Type    = Type{Kind: KindInt64}
	Uint8Type    = Type{Kind: KindUint8}
	Uint16Type   = Type{Kind: KindUint16}
	Uint32Type   = Type{Kind: KindUint32}
	Uint64Type   = Type{Kind: KindUint64}
	Float32Type  = Type{Kind: KindFloat32}
	Float64Type  = Type{Kind: KindFloat64}
	StringType   = Type{Kind: KindString}
	BytesType    = Type{Kind: KindBytes}
	DateType     = Type{Kind: KindDate}
	TimeType     = Type{Kind: KindTime}
	DurationType = Type{Kind: KindDuration}
	UUIDType     = Type{Kind: KindUUID}
	JSONType     = Type{Kind: KindJSON}
	AnyType      = Type{Kind: KindAny}
)

// DecimalType has precision digits, scale of them after the point.
func DecimalType(precision, scale uint8) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// TimestampType is an instant at a scale such as [Micros], shown in zone.
func TimestampType(scale uint8, zone string) Type {
	return Type{Kind: KindTimestamp, Scale: scale, Zone: zone}
}

// DateTimeType is a timestamp without a zone, at a scale such as [Micros].
func DateTimeType(scale uint8) Type { return Type{Kind: KindDateTime, Scale: scale} }

// ListType is a list of item.
func ListType(item Type) Type { return Type{Kind: KindList, Fields: []Field{{"item", item}}} }

// MapType is an ordered list of keys with values.
func MapType(key, value Type) Type {
	return Type{Kind: KindMap, Fields: []Field{{"key", key}, {"value", value}}}
}

// StructType has the given fields, in order.
func StructType(fields ...Field) Type { return Type{Kind: KindStruct, Fields: fields} }

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Zone == u.Zone &&
		slices.EqualFunc(t.Fields, u.Fields, Field.Equal)
}

// Holds reports whether t is of kind k, or has a part at any depth that is.
func (t Type) Holds(k Kind) bool {
	return t.Kind == k || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Holds(k) })
}

// Equal reports whether f and g have the same name and type.
func (f Field) Equal(g Field) bool { return f.Name == g.Name && f.Type.Equal(g.Type) }

func (f Field) String() string { return f.Name + ": " + f.Type.String() }
