package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/errs"
)

// A column is one of a table or a query.
type column struct {
	name string
	// declared is the name of its SQL type, in capitals and without modifiers.
	declared string
	// holds is the type of its values, or any where that is not known.
	holds entry.Type
	// places is the digits that it keeps after the point, of a second or of a number, or -1.
	places int
	// length is the most characters that it keeps, or 0.
	length int64
	guard  guard // or nil
}

// A guard returns an error for a value that its column would change.
type guard func(entry.Value) error

// usualTypes is what the names of types mean to most databases.
var usualTypes = func() map[string]entry.Type {
	types := map[string]entry.Type{"DOUBLE PRECISION": entry.Float64Type}
	for names, t := range map[string]entry.Type{
		"BOOL BOOLEAN":               entry.BoolType,
		"TINYINT SMALLINT INT2":      entry.Int16Type,
		"MEDIUMINT INT INTEGER INT4": entry.Int32Type,
		"BIGINT INT8":                entry.Int64Type,
		"REAL FLOAT4":                entry.Float32Type,
		"FLOAT DOUBLE FLOAT8":        entry.Float64Type,
		"CHAR BPCHAR NCHAR VARCHAR NVARCHAR TEXT NTEXT TINYTEXT MEDIUMTEXT LONGTEXT CLOB NAME XML": entry.StringType,
		"BYTEA BINARY VARBINARY BLOB TINYBLOB MEDIUMBLOB LONGBLOB IMAGE":                           entry.BytesType,
		"DATE": entry.DateType, "TIME": entry.TimeType, "UUID": entry.UUIDType, "JSON JSONB": entry.JSONType,
		"TIMESTAMP DATETIME DATETIME2 SMALLDATETIME": entry.DateTimeType(entry.Micros),
		"TIMESTAMPTZ DATETIMEOFFSET":                 entry.TimestampType(entry.Micros, "UTC"),
	} {
		for name := range strings.FieldsSeq(names) {
			types[name] = t
		}
	}
	return types
}()

// usualNames gives the types of new columns. A kind that a dialect has no name for is kept as text.
var usualNames = map[entry.Kind]string{
	entry.KindBool: "BOOLEAN", entry.KindInt16: "SMALLINT", entry.KindInt32: "INTEGER", entry.KindInt64: "BIGINT",
	entry.KindFloat32: "REAL", entry.KindFloat64: "DOUBLE PRECISION", entry.KindDecimal: "DECIMAL(%d,%d)",
	entry.KindString: "TEXT", entry.KindBytes: "BLOB", entry.KindDate: "DATE", entry.KindTime: "TIME(6)", entry.KindDateTime: "TIMESTAMP(6)",
}

func (c column) isDecimal() bool {
	return strings.HasPrefix(c.declared, "DECIMAL") || c.declared == "NUMERIC"
}

// columnOf reads an SQL type. Its precision and scale are -1 where they are not known.
func (d *Dialect) columnOf(name, sqlType string, precision, scale int64) column {
	declared, _, _ := strings.Cut(strings.ToUpper(sqlType), "(")
	declared, _, _ = strings.Cut(declared, " CHARACTER SET")
	c := column{name: name, declared: strings.TrimSpace(declared), holds: entry.AnyType, places: -1}
	t, known := d.reads[c.declared]
	if !known {
		t, known = usualTypes[c.declared]
	}
	switch {
	case d.loose:
		c.holds = c.likelyType()
	case c.isDecimal() && 0 <= scale && scale <= min(precision, entry.MaxPrecision):
		if c.places = int(scale); 0 < precision && precision <= entry.MaxPrecision {
			c.holds = entry.DecimalType(uint8(precision), uint8(scale))
		} else if precision == 0 {
			c.places = -1
		}
	case known && (t.Kind.IsTimestamp() || c.declared == "TIME"):
		if c.holds, c.places = t, entry.Micros; 0 <= scale && scale <= entry.Nanos {
			c.places = int(scale)
		}
		if c.places > entry.Micros && t.Kind.IsTimestamp() {
			c.holds.Scale = entry.Nanos
		}
	case known:
		c.holds = t
	}
	return c
}

// describe returns the columns of a query.
func (d *Dialect) describe(ctx context.Context, on querier, query string, args ...any) ([]column, error) {
	result, err := on.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	columns, err := d.columnsOf(result)
	return columns, errs.Also(err, result.Close())
}

// describeTable returns the columns of a table that is to be loaded.
func (d *Dialect) describeTable(ctx context.Context, on querier, table tableName) ([]column, error) {
	columns, err := d.describe(ctx, on, noRowsOf(d.spell(table)))
	if err == nil && d.addGuards != nil {
		err = d.addGuards(ctx, on, d.spell(table), columns)
	}
	return columns, err
}

// peek is like describe for a query that may have many rows, which it spares the driver.
func (d database) peek(ctx context.Context, query string, args ...any) ([]column, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result, err := d.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	columns, err := d.columnsOf(result)
	cancel()
	_ = result.Close() // its error would be the cancel
	return columns, err
}

func (d *Dialect) columnsOf(result *sql.Rows) ([]column, error) {
	types, err := result.ColumnTypes()
	columns := make([]column, len(types))
	for i, t := range types {
		precision, scale, ok := t.DecimalSize()
		if !ok {
			precision, scale = -1, -1
		}
		columns[i] = d.columnOf(t.Name(), t.DatabaseTypeName(), precision, scale)
		if length, ok := t.Length(); ok && !d.loose && columns[i].holds.Kind == entry.KindString {
			columns[i].length = length
		}
	}
	return columns, errs.Also(err, result.Err())
}

func noRowsOf(from string) string { return "SELECT * FROM " + from + " WHERE 1 = 0" }

func (d *Dialect) create(table tableName, definition string) string {
	return "CREATE TABLE " + d.spell(table) + " (" + definition + ")"
}

// declare returns the SQL type of a new column for values of the given types.
func (d *Dialect) declare(types ...entry.Type) string {
	t, ok := unite(types)
	if !ok && d.numeric != "" && !slices.ContainsFunc(types, func(t entry.Type) bool { return !t.Kind.IsNumber() }) {
		return d.numeric
	}
	switch t.Kind {
	case entry.KindInt8, entry.KindUint8:
		t = entry.Int16Type
	case entry.KindUint16, entry.KindUint32:
		t = entry.Int64Type
	case entry.KindUint64:
		t = cast.AsDecimal(t)
	case entry.KindList, entry.KindMap, entry.KindStruct:
		t = entry.JSONType
	}
	name, ok := d.creates[t.Kind]
	if !ok {
		name, ok = usualNames[t.Kind]
	}
	switch {
	case !ok:
		return d.declare(entry.StringType)
	case t.Kind == entry.KindDecimal:
		return fmt.Sprintf(name, t.Precision, t.Scale)
	}
	return name
}

// unite returns the type whose new column holds all values of the types, or else any.
func unite(types []entry.Type) (_ entry.Type, ok bool) {
	if len(types) == 0 {
		return entry.AnyType, true
	}
	for _, t := range types[1:] {
		if t.Kind != types[0].Kind || t.Kind == entry.KindDecimal && !t.Equal(types[0]) {
			return entry.AnyType, false
		}
	}
	return types[0], true
}

// newColumn describes the column that a table would be created with.
func (d *Dialect) newColumn(f entry.Field) column {
	sqlType := d.declare(f.Type)
	precision, scale := int64(-1), int64(-1)
	_, _ = fmt.Sscanf(sqlType, "DECIMAL(%d,%d)", &precision, &scale) // other types have neither
	return d.columnOf(f.Name, sqlType, precision, scale)
}
