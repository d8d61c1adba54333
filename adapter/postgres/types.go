package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
	oid     uint32
	mod     int32  // the encoded length, precision or scale, or -1
	element uint32 // of an array
	item    uint32 // the element, or its base type if it is a domain
	sql     string // such as "numeric(5,2)"
	bare    string // the same without any modifier, even one in the domain of its elements
}

// A scalar is a type that travels in its binary form.
type scalar struct {
	sql    string
	holder entry.Type
	decode decoder
	encode encoding
	// odd, if set, is an SQL test for the values that holder has no room for.
	odd string
}

const oddTimestamp = "NOT isfinite(%[1]s) OR %[1]s > '294247-01-01'"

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
	pgtype.DateOID:        {"date", entry.DateType, decodeFixed(readDate), encodeDate, "NOT isfinite(%s)"},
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

var naturalOIDs = map[entry.Kind]uint32{
	entry.KindBool: pgtype.BoolOID, entry.KindInt8: pgtype.Int2OID, entry.KindUint8: pgtype.Int2OID,
	entry.KindInt16: pgtype.Int2OID, entry.KindUint16: pgtype.Int4OID, entry.KindInt32: pgtype.Int4OID,
	entry.KindUint32: pgtype.Int8OID, entry.KindInt64: pgtype.Int8OID, entry.KindUint64: pgtype.NumericOID,
	entry.KindFloat32: pgtype.Float4OID, entry.KindFloat64: pgtype.Float8OID, entry.KindDecimal: pgtype.NumericOID,
	entry.KindNull: pgtype.TextOID, entry.KindString: pgtype.TextOID, entry.KindBytes: pgtype.ByteaOID,
	entry.KindDate: pgtype.DateOID, entry.KindTime: pgtype.TimeOID, entry.KindUUID: pgtype.UUIDOID,
	entry.KindTimestamp: pgtype.TimestamptzOID, entry.KindDateTime: pgtype.TimestampOID,
}

// naturalType returns the type of a new column for values of type t.
func naturalType(t entry.Type) pgType {
	named := func(oid, element uint32, name string) pgType { return pgType{oid, -1, element, element, name, name} }
	if oid, ok := naturalOIDs[t.Kind]; ok {
		natural := named(oid, 0, scalars[oid].sql)
		if t.Kind == entry.KindDecimal {
			natural.sql = fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
		}
		return natural
	}
	if t.Kind == entry.KindDuration {
		return named(pgtype.IntervalOID, 0, "interval")
	}
	if t.Kind == entry.KindList {
		if oid, ok := naturalOIDs[t.Fields[0].Type.Kind]; ok {
			return named(0, oid, scalars[oid].sql+"[]")
		}
	}
	return named(pgtype.JSONBOID, 0, "jsonb")
}

// describe returns a query's columns. In a transaction, its tables keep them until the end.
func (s session) describe(ctx context.Context, query string) ([]column, error) {
	description, err := s.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	fields := description.Fields
	result, _ := s.Query(ctx, `SELECT format_type(t.oid, f.mod), format_type(coalesce(item.bare, t.oid), -1),
			CASE t.typcategory WHEN 'A' THEN t.typelem ELSE 0 END, coalesce(item.oid, 0)
		FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY f(type, mod, n) JOIN pg_type t ON t.oid = f.type
		LEFT JOIN LATERAL (
			WITH RECURSIVE chain(type, limited) AS (
				SELECT t.typelem, false WHERE t.typcategory = 'A'
				UNION ALL SELECT typbasetype, limited OR typtypmod >= 0 FROM chain JOIN pg_type ON oid = type AND typtype = 'd')
			SELECT oid, CASE WHEN limited THEN nullif(typarray, 0) END AS bare FROM chain JOIN pg_type ON oid = type AND typtype <> 'd'
		) AS item ON true ORDER BY f.n`,
		each(fields, func(f pgconn.FieldDescription) uint32 { return f.DataTypeOID }),
		each(fields, func(f pgconn.FieldDescription) int32 { return f.TypeModifier }))
	return pgx.CollectRows(result, func(row pgx.CollectableRow) (column, error) {
		c := column{fields[0].Name, pgType{oid: fields[0].DataTypeOID, mod: fields[0].TypeModifier}}
		fields = fields[1:]
		err := row.Scan(&c.sql, &c.bare, &c.element, &c.item)
		return c, err
	})
}
