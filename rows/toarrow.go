package rows

import (
	"encoding/json"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/entry"
)

// Extension types are named in a field's metadata, as in Arrow's files, since the package
// that defines them in Go links Parquet.
const (
	extensionKey  = "ARROW:extension:name"
	uuidExtension = "arrow.uuid"
	jsonExtension = "arrow.json"

	keysColumn  = "_rowmill_keys"
	keysKey     = "rowmill:keys"
	keysVersion = "1"
)

var arrowTypes = map[entry.Kind]arrow.DataType{
	entry.KindNull: arrow.Null, entry.KindBool: arrow.FixedWidthTypes.Boolean,
	entry.KindInt8: arrow.PrimitiveTypes.Int8, entry.KindInt16: arrow.PrimitiveTypes.Int16,
	entry.KindInt32: arrow.PrimitiveTypes.Int32, entry.KindInt64: arrow.PrimitiveTypes.Int64,
	entry.KindUint8: arrow.PrimitiveTypes.Uint8, entry.KindUint16: arrow.PrimitiveTypes.Uint16,
	entry.KindUint32: arrow.PrimitiveTypes.Uint32, entry.KindUint64: arrow.PrimitiveTypes.Uint64,
	entry.KindFloat32: arrow.PrimitiveTypes.Float32, entry.KindFloat64: arrow.PrimitiveTypes.Float64,
	entry.KindString: arrow.BinaryTypes.String, entry.KindBytes: arrow.BinaryTypes.Binary,
	entry.KindDate: arrow.FixedWidthTypes.Date32, entry.KindTime: arrow.FixedWidthTypes.Time64ns,
	entry.KindDuration: arrow.FixedWidthTypes.Duration_ns,
	entry.KindUUID:     &arrow.FixedSizeBinaryType{ByteWidth: 16}, entry.KindJSON: arrow.BinaryTypes.String,
}

var extensions = map[entry.Kind]string{entry.KindUUID: uuidExtension, entry.KindJSON: jsonExtension}

// RecordBatch returns the chunk as an Arrow record that shares its memory, and need not be released.
//
// A column of type any is a dense union. If the rows differ in keys, a last column named
// _rowmill_keys lists each row's as JSON, so that [FromRecord] can tell a missing key from null.
func (r Rows) RecordBatch() arrow.RecordBatch {
	var fields []arrow.Field
	var arrays []arrow.Array
	add := func(field arrow.Field, data arrow.ArrayData) {
		fields, arrays = append(fields, field), append(arrays, array.MakeFromData(data))
	}
	for k, f := range r.Schema().fields {
		add(exportColumn(f.Name, r.Column(k)))
	}
	if !r.Uniform() {
		add(r.exportKeys())
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(r.Len()))
}

func (r Rows) exportKeys() (arrow.Field, arrow.ArrayData) {
	shapes := r.Shapes()
	lists := make([]entry.Value, len(shapes.Lists))
	for s, list := range shapes.Lists {
		names := make([]string, len(list))
		for i, k := range list {
			names[i] = r.c.schema.fields[k].Name
		}
		text, _ := json.Marshal(names) // strings always marshal
		lists[s] = entry.Binary(entry.KindString, string(text))
	}
	if shapes.Of == nil {
		shapes.Of = Zeroed[int32](nil, r.Len())
	}
	column := ColumnOf(nil, lists)
	_, dictionary := exportColumn("", &column)
	t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
	field := arrow.Field{Name: keysColumn, Type: t, Metadata: arrow.NewMetadata([]string{keysKey}, []string{keysVersion})}
	return field, array.NewDataWithDictionary(t, r.Len(), []*memory.Buffer{nil, buffer(shapes.Of)}, 0, 0, dictionary)
}

func buffer[T any](values []T) *memory.Buffer {
	return memory.NewBufferBytes(reinterpret[byte](values))
}

func exportColumn(name string, c *Column) (arrow.Field, *array.Data) {
	kind := c.Type.Kind
	field := arrow.Field{Name: name, Type: arrowTypes[kind], Nullable: true}
	if extension, ok := extensions[kind]; ok {
		field.Metadata = arrow.NewMetadata([]string{extensionKey, "ARROW:extension:metadata"}, []string{extension, ""})
	}
	if kind == entry.KindAny {
		data := exportUnion(c.Tags, c.Offsets, c.Children)
		field.Type = data.DataType()
		return field, data
	}
	buffers, nulls := []*memory.Buffer{nil}, 0
	if c.Valid != nil {
		buffers[0], nulls = buffer(c.Valid), c.Len-c.Valid.Count(c.Len)
	}
	if c.Offsets != nil {
		buffers = append(buffers, buffer(c.Offsets))
	}
	if kind != entry.KindNull && !kind.IsNested() {
		buffers = append(buffers, buffer(c.Data))
	}
	inner, children := exportChildren(c.Children, func(k int) string { return c.Type.Fields[k].Name })
	switch kind {
	case entry.KindNull:
		nulls = c.Len
	case entry.KindDecimal:
		field.Type = &arrow.Decimal128Type{Precision: int32(c.Type.Precision), Scale: int32(c.Type.Scale)}
	case entry.KindTimestamp, entry.KindDateTime:
		field.Type = &arrow.TimestampType{Unit: arrow.TimeUnit(c.Type.Scale / 3), TimeZone: c.Type.Zone}
	case entry.KindList:
		field.Type = arrow.ListOfField(inner[0])
	case entry.KindStruct:
		field.Type = arrow.StructOf(inner...)
	case entry.KindMap:
		inner[0].Nullable = false
		t := arrow.MapOfFields(inner[0], inner[1])
		field.Type, children = t, []arrow.ArrayData{array.NewData(t.Elem(), c.Children[0].Len, []*memory.Buffer{nil}, children, 0, 0)}
	}
	return field, array.NewData(field.Type, c.Len, buffers, children, nulls, 0)
}

func exportChildren(columns []Column, name func(k int) string) ([]arrow.Field, []arrow.ArrayData) {
	fields, children := make([]arrow.Field, len(columns)), make([]arrow.ArrayData, len(columns))
	for k := range columns {
		fields[k], children[k] = exportColumn(name(k), &columns[k])
	}
	return fields, children
}

// exportUnion puts the variants that Arrow has no codes for in a union of their own, under the last code.
func exportUnion(tags, offsets []int32, variants []Column) *array.Data {
	const last = int32(arrow.MaxUnionTypeCode) - 1
	if len(variants) > int(last)+1 {
		rest := Column{Type: entry.AnyType, Children: variants[last:]}
		offsets = append([]int32(nil), offsets...)
		for i, tag := range tags {
			if tag >= last {
				rest.Tags, rest.Offsets = append(rest.Tags, tag-last), append(rest.Offsets, offsets[i])
				offsets[i] = int32(len(rest.Tags) - 1)
			}
		}
		variants = append(variants[:last:last], rest)
	}
	codes, used := make([]arrow.UnionTypeCode, len(tags)), make([]arrow.UnionTypeCode, len(variants))
	for i, tag := range tags {
		codes[i] = arrow.UnionTypeCode(min(tag, last))
	}
	for k := range used {
		used[k] = arrow.UnionTypeCode(k)
	}
	fields, children := exportChildren(variants, strconv.Itoa)
	return array.NewData(arrow.DenseUnionOf(fields, used), len(tags), []*memory.Buffer{nil, buffer(codes), buffer(offsets)}, children, 0, 0)
}
