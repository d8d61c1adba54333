package postgres

import (
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
)

// A column is a column of a table or a query.
type column struct {
	name string
	pgType
}

// A pgType is a type on the server. For a domain, it is the base type.
type pgType struct {
	oid      uint32
	mod      int32  // the encoded length, precision or scale, or -1; for money, its decimals
	sql      string // such as "numeric(5,2)"
	bare     string // the same without any modifier, even one in the domain of its elements
	category string
	element  uint32   // of an array, even if it is a domain
	parts    []pgType // an array's element, a range's bound, or a composite's fields
	// localZone means that the server takes a time without a zone to be in another zone than UTC.
	localZone bool
}

// The server's categories of types.
const (
	categoryArray     = "A"
	categoryComposite = "C"
	categoryEnum      = "E"
	categoryMoment    = "D"
	categoryNetwork   = "I"
	categoryRange     = "R"
	categoryShape     = "G"
	categoryString    = "S"
	categoryTimespan  = "T"
)

// A scalar is a type that travels in its binary form.
type scalar struct {
	sql    string
	holder entry.Type
	decode decoder
	encode encoding
	// odd, if set, is an SQL test for the values that holder has no room for. An index can serve it.
	odd string
}

const oddTimestamp = "%[1]s = '-infinity' OR %[1]s > '294247-01-01'"

var scalars = map[uint32]scalar{
	pgtype.BoolOID:        {"boolean", entry.BoolType, decodeBool, encodeBool, ""},
	pgtype.Int2OID:        {"smallint", entry.Int16Type, decodeFixed(read16), encode16, ""},
	pgtype.Int4OID:        {"integer", entry.Int32Type, decodeFixed(read32), encode32, ""},
	pgtype.Int8OID:        {"bigint", entry.Int64Type, decodeFixed(read64), encode64, ""},
	pgtype.Float4OID:      {"real", entry.Float32Type, decodeFixed(read32), encode32, ""},
	pgtype.Float8OID:      {"double precision", entry.Float64Type, decodeFixed(read64), encode64, ""},
	pgtype.NumericOID:     {"numeric", entry.StringType, decodeNumeric, encodeNumeric, "%s = 'NaN'"},
	pgtype.TextOID:        {"text", entry.StringType, decodeBytes, encodeBytes, ""},
	pgtype.VarcharOID:     {"character varying", entry.StringType, decodeBytes, encodeBytes, ""},
	pgtype.BPCharOID:      {"bpchar", entry.StringType, decodeBytes, encodeBytes, ""},
	pgtype.ByteaOID:       {"bytea", entry.BytesType, decodeBytes, encodeBytes, ""},
	pgtype.UUIDOID:        {"uuid", entry.UUIDType, decodeFixed(readUUID), encodeUUID, ""},
	pgtype.JSONOID:        {"json", entry.JSONType, decodeJSON(0), encodeBytes, ""},
	pgtype.JSONBOID:       {"jsonb", entry.JSONType, decodeJSON(1), encodeJSONB, ""},
	pgtype.TimeOID:        {"time without time zone", entry.TimeType, decodeFixed(readTime), encodeTime, ""},
	pgtype.DateOID:        {"date", entry.DateType, decodeFixed(readDate), encodeDate, "%s IN ('-infinity', 'infinity')"},
	pgtype.TimestampOID:   {"timestamp without time zone", entry.DateTimeType(entry.Micros), decodeFixed(readTimestamp), encodeTimestamp, oddTimestamp},
	pgtype.TimestamptzOID: {"timestamp with time zone", entry.TimestampType(entry.Micros, "UTC"), decodeFixed(readTimestamp), encodeTimestamp, oddTimestamp},
}

// modHeader is what the server adds to a length or a precision in a modifier.
const modHeader = 4

// digits returns a numeric's precision and scale, if it has them.
func (t pgType) digits() (precision, scale int, ok bool) {
	mod := int(t.mod - modHeader)
	return mod >> 16, (mod&0x7ff ^ 1024) - 1024, t.mod >= modHeader
}

// maxScale returns the most decimals that a numeric keeps.
func (t pgType) maxScale() int {
	if _, scale, limited := t.digits(); limited {
		return scale
	}
	return maxNumericScale
}

// maxLength returns the most characters that a text keeps.
func (t pgType) maxLength() int {
	if t.mod >= modHeader {
		return int(t.mod - modHeader)
	}
	return math.MaxInt
}

var naturalOIDs = map[entry.Kind]uint32{
	entry.KindBool: pgtype.BoolOID, entry.KindInt8: pgtype.Int2OID, entry.KindUint8: pgtype.Int2OID,
	entry.KindInt16: pgtype.Int2OID, entry.KindUint16: pgtype.Int4OID, entry.KindInt32: pgtype.Int4OID,
	entry.KindUint32: pgtype.Int8OID, entry.KindInt64: pgtype.Int8OID, entry.KindUint64: pgtype.NumericOID,
	entry.KindFloat32: pgtype.Float4OID, entry.KindFloat64: pgtype.Float8OID, entry.KindDecimal: pgtype.NumericOID,
	entry.KindNull: pgtype.TextOID, entry.KindString: pgtype.TextOID, entry.KindBytes: pgtype.ByteaOID,
	entry.KindDate: pgtype.DateOID, entry.KindTime: pgtype.TimeOID, entry.KindUUID: pgtype.UUIDOID,
	entry.KindJSON: pgtype.JSONBOID, entry.KindTimestamp: pgtype.TimestamptzOID, entry.KindDateTime: pgtype.TimestampOID,
}

// naturalType returns the type of a new column for values of type t.
func naturalType(t entry.Type) pgType {
	named := func(oid uint32, name string) pgType { return pgType{oid: oid, mod: -1, sql: name, bare: name} }
	if oid, ok := naturalOIDs[t.Kind]; ok {
		natural := named(oid, scalars[oid].sql)
		if t.Kind == entry.KindDecimal {
			natural.sql = fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
		}
		return natural
	}
	if t.Kind == entry.KindDuration {
		interval := named(pgtype.IntervalOID, "interval")
		interval.category = categoryTimespan
		return interval
	}
	if t.Kind == entry.KindList {
		if oid, ok := naturalOIDs[t.Fields[0].Type.Kind]; ok {
			array := named(0, scalars[oid].sql+"[]")
			array.category, array.element, array.parts = categoryArray, oid, []pgType{named(oid, scalars[oid].sql)}
			return array
		}
	}
	return named(pgtype.JSONBOID, "jsonb")
}
