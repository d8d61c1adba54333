package parquet

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// arrowKey names the Arrow schema in a footer. It tells what Parquet's own types cannot:
// durations, zones and whole seconds.
const arrowKey = "ARROW:schema"

func needsArrow(f entry.Field) bool {
	t := f.Type
	return t.Kind == entry.KindDuration || t.Kind.IsTimestamp() && t.Scale == entry.Seconds ||
		t.Kind == entry.KindTimestamp && t.Zone != "UTC" || slices.ContainsFunc(t.Fields, needsArrow)
}

func arrowMetadata(fields []entry.Field) ([]keyValue, error) {
	if !slices.ContainsFunc(fields, needsArrow) {
		return nil, nil
	}
	var stream bytes.Buffer
	schema := rows.Empty(rows.NewSchema(fields...)).RecordBatch().Schema()
	err := ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close()
	return []keyValue{{Key: arrowKey, Value: base64.StdEncoding.EncodeToString(stream.Bytes())}}, err
}

// The numbers by which Arrow's flatbuffers name what is needed here.
const (
	messageHeader, schemaFields                    = 2, 1
	fieldName, fieldKind, fieldType, fieldChildren = 0, 2, 3, 5
	typeUnit, typeZone                             = 0, 1
	arrowTimestamp, arrowMap, arrowDuration        = 10, 17, 18
)

// A table is part of an Arrow schema, read in place; on damaged input it panics. arrow-go's reader
// is of no use here, since a damaged length makes it allocate until the process dies.
type table struct{ *flatbuffers.Table }

func vtableSlot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(vtableSlot(field)))
}

func (t table) follow(at flatbuffers.UOffsetT) table {
	return table{&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}}
}

func (t table) table(field int) table { return t.follow(t.Pos + t.offset(field)) }

// tables returns nil unless the field lists exactly n.
func (t table) tables(field, n int) (list []table) {
	if at := t.offset(field); at != 0 && t.VectorLen(at) == n {
		for i := range flatbuffers.UOffsetT(n) {
			list = append(list, t.follow(t.Vector(at)+4*i))
		}
	}
	return list
}

func (t table) text(field int) string {
	if at := t.offset(field); at != 0 {
		return string(t.ByteVector(t.Pos + at))
	}
	return ""
}

// applyArrow refines the columns' types by the footer's Arrow schema, if it has one.
func applyArrow(columns []*node, metadata []keyValue) error {
	i := slices.IndexFunc(metadata, func(kv keyValue) bool { return kv.Key == arrowKey })
	if i < 0 {
		return nil
	}
	stream, err := base64.StdEncoding.DecodeString(metadata[i].Value)
	if err != nil {
		return fmt.Errorf("its Arrow schema: %w", err)
	}
	sized := bytes.TrimPrefix(stream, []byte("\xFF\xFF\xFF\xFF"))
	message := table{&flatbuffers.Table{Bytes: sized[4:]}}.follow(0)
	for k, hint := range message.table(messageHeader).tables(schemaFields, len(columns)) {
		if n := columns[k]; n.refusal == nil && hint.text(fieldName) == n.Name {
			n.refine(hint)
		}
	}
	return nil
}

func (n *node) refine(hint table) {
	ticks := func(otherwise arrow.TimeUnit) uint8 {
		return 3 * uint8(hint.table(fieldType).GetInt16Slot(vtableSlot(typeUnit), int16(otherwise))&3)
	}
	switch kind := hint.GetByteSlot(vtableSlot(fieldKind), 0); {
	case kind == arrowDuration && n.Type.Kind == entry.KindInt64:
		n.Type, n.leaves[0].ticks = entry.DurationType, ticks(arrow.Millisecond)
	case kind == arrowTimestamp && n.Type.Kind.IsTimestamp():
		if ticks(arrow.Second) == entry.Seconds {
			n.Type.Scale = entry.Seconds
		}
		if zone := hint.table(fieldType).text(typeZone); zone != "" && n.Type.Kind == entry.KindTimestamp {
			n.Type.Zone = zone
		}
	case kind == arrowMap:
		hint = hint.tables(fieldChildren, 1)[0]
	}
	for k, inner := range hint.tables(fieldChildren, len(n.children)) {
		n.children[k].refine(inner)
	}
	n.retype()
}
