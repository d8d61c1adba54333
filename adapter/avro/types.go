package avro

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/xmlscan"
)

// A spelling pairs one of Avro's types with one of Rowmill's.
type spelling struct {
	name, logical string
	node
}

// spellings has, for each of Rowmill's types, first the one that is written.
var spellings = []spelling{
	{"null", "", node{op: opNull}},
	{"boolean", "", node{op: opBool, to: entry.BoolType}},
	{"int", "", node{op: opInt, to: entry.Int32Type}},
	{"long", "", node{op: opLong, to: entry.Int64Type}},
	{"float", "", node{op: opRaw, to: entry.Float32Type, size: 4}},
	{"double", "", node{op: opRaw, to: entry.Float64Type, size: 8}},
	{"bytes", "", node{op: opBytes, to: entry.BytesType, size: -1}},
	{"string", "", node{op: opString, to: entry.StringType, size: -1}},
	{"string", "uuid", node{op: opUUID, to: entry.UUIDType, size: -1}},
	{"int", "date", node{op: opInt, to: entry.DateType}},
	{"long", "time-micros", node{op: opTime, to: entry.TimeType, unit: int64(time.Microsecond)}},
	{"int", "time-millis", node{op: opTime, to: entry.TimeType, unit: int64(time.Millisecond)}},
	{"long", "timestamp-millis", node{op: opLong, to: entry.TimestampType(entry.Millis, "UTC")}},
	{"long", "timestamp-micros", node{op: opLong, to: entry.TimestampType(entry.Micros, "UTC")}},
	{"long", "timestamp-nanos", node{op: opLong, to: entry.TimestampType(entry.Nanos, "UTC")}},
	{"long", "local-timestamp-millis", node{op: opLong, to: entry.DateTimeType(entry.Millis)}},
	{"long", "local-timestamp-micros", node{op: opLong, to: entry.DateTimeType(entry.Micros)}},
	{"long", "local-timestamp-nanos", node{op: opLong, to: entry.DateTimeType(entry.Nanos)}},
	{"long", "duration-nanos", node{op: opLong, to: entry.DurationType}}, // not in the standard, so others read a long
}

// primitive returns nil for any other name. As the standard asks, a logical type that is unknown
// or invalid is read as the type beneath it.
func primitive(name string, d *definition) *node {
	if n := decimalNode(d, -1); n != nil && name == "bytes" {
		return n
	}
	for _, logical := range []string{d.Logical, ""} {
		if i := slices.IndexFunc(spellings, func(s spelling) bool { return s.name == name && s.logical == logical }); i >= 0 {
			n := spellings[i].node
			n.null, n.weight, n.cost = -1, 1, 1
			return &n
		}
	}
	return nil
}

// decimalNode reads a decimal of more digits than a column holds as text.
func decimalNode(d *definition, size int) *node {
	const mostDigits = 1000
	precision, _ := strconv.Atoi(string(d.Precision))
	scale, _ := strconv.Atoi(string(d.Scale))
	if d.Logical != "decimal" || precision < 1 || precision > mostDigits || scale < 0 || scale > precision {
		return nil
	}
	n := leaf(opDecimal, entry.StringType, size)
	if n.scale = scale; precision <= entry.MaxPrecision {
		n.to = entry.DecimalType(uint8(precision), uint8(scale))
	}
	return n
}

func fixed(d *definition) *node {
	switch n := decimalNode(d, d.Size); {
	case n != nil:
		return n
	case d.Logical == "uuid" && d.Size == 16:
		return leaf(opRaw, entry.UUIDType, 16)
	case d.Logical == "duration" && d.Size == 12:
		n = parent(opRecord, entry.StructType())
		for _, name := range []string{"months", "days", "milliseconds"} {
			n.addField(name, leaf(opRaw, entry.Uint32Type, 4), nil)
		}
		return n
	}
	return leaf(opBytes, entry.BytesType, d.Size)
}

// storedType returns the nearest type that Avro has, and that holds every value of t.
func storedType(t entry.Type) entry.Type {
	switch t.Kind {
	case entry.KindInt8, entry.KindInt16, entry.KindUint8, entry.KindUint16:
		return entry.Int32Type
	case entry.KindUint32:
		return entry.Int64Type
	case entry.KindUint64:
		return entry.DecimalType(20, 0)
	case entry.KindTimestamp:
		return entry.TimestampType(max(t.Scale, entry.Millis), "UTC")
	case entry.KindDateTime:
		return entry.DateTimeType(max(t.Scale, entry.Millis))
	case entry.KindMap:
		return entry.MapType(entry.StringType, storedType(t.Fields[1].Type))
	}
	t.Fields = slices.Clone(t.Fields)
	for k := range t.Fields {
		t.Fields[k].Type = storedType(t.Fields[k].Type)
	}
	return t
}

// schemaJSON defines a record of the columns, each of which admits null.
func schemaJSON(columns []entry.Field) ([]byte, error) {
	var records int
	row := defineRecord(storedType(entry.StructType(columns...)), &records)
	for k, f := range columns {
		if !storedType(f.Type).Equal(f.Type) || f.Type.Holds(entry.KindJSON) {
			row.Fields[k].MeantType = &f.Type
		}
	}
	return json.Marshal(row)
}

func word(name string) *definition { return &definition{word: name} }

func defineRecord(t entry.Type, records *int) *definition {
	d := &definition{Type: word("record"), Name: "Row", Fields: []definition{}}
	if *records++; *records > 1 {
		d.Name = fmt.Sprint("Record", *records)
	}
	for _, f := range t.Fields {
		field := definition{Name: fieldName(f.Name), Type: defineOptional(f.Type, records), Default: json.RawMessage("null")}
		if field.Name != f.Name {
			field.MeantName = &f.Name
		}
		d.Fields = append(d.Fields, field)
	}
	return d
}

// fieldName escapes the characters that a name in Avro cannot have.
func fieldName(name string) string {
	if name == "" {
		return "_x_"
	}
	return string(xmlscan.AppendHexEscaped(nil, name, func(at int, r rune) bool {
		return r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z' || at > 0 && '0' <= r && r <= '9'
	}))
}

func defineOptional(t entry.Type, records *int) *definition {
	if t.Kind == entry.KindNull {
		return word("null")
	}
	return &definition{branches: []definition{*word("null"), *define(t, records)}}
}

func define(t entry.Type, records *int) *definition {
	switch t.Kind {
	case entry.KindStruct:
		return defineRecord(t, records)
	case entry.KindList:
		return &definition{Type: word("array"), Items: defineOptional(t.Fields[0].Type, records)}
	case entry.KindMap:
		return &definition{Type: word("map"), Values: defineOptional(t.Fields[1].Type, records)}
	case entry.KindDecimal:
		number := func(n uint8) json.Number { return json.Number(strconv.Itoa(int(n))) }
		return &definition{Type: word("bytes"), Logical: "decimal", Precision: number(t.Precision), Scale: number(t.Scale)}
	case entry.KindJSON:
		return word("string")
	}
	s := spellings[slices.IndexFunc(spellings, func(s spelling) bool { return s.to.Equal(t) })]
	if s.logical == "" {
		return word(s.name)
	}
	return &definition{Type: word(s.name), Logical: s.logical}
}
