package parquet

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/flat"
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

// exactly returns the tables that a field lists, or nil unless there are n.
func exactly(t flat.Table, field, n int) []flat.Table {
	if list := t.Tables(field); len(list) == n {
		return list
	}
	return nil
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
	message := flat.Root(sized[4:])
	for k, hint := range exactly(message.Table(messageHeader), schemaFields, len(columns)) {
		if n := columns[k]; n.refusal == nil && hint.Text(fieldName) == n.Name {
			n.refine(hint)
		}
	}
	return nil
}

func (n *node) refine(hint flat.Table) {
	ticks := func(otherwise arrow.TimeUnit) uint8 {
		return 3 * uint8(hint.Table(fieldType).Int16(typeUnit, int16(otherwise))&3)
	}
	switch kind := hint.Byte(fieldKind); {
	case kind == arrowDuration && n.Type.Kind == entry.KindInt64:
		n.Type, n.leaves[0].ticks = entry.DurationType, ticks(arrow.Millisecond)
	case kind == arrowTimestamp && n.Type.Kind.IsTimestamp():
		if ticks(arrow.Second) == entry.Seconds {
			n.Type.Scale = entry.Seconds
		}
		if zone := hint.Table(fieldType).Text(typeZone); zone != "" && n.Type.Kind == entry.KindTimestamp {
			n.Type.Zone = zone
		}
	case kind == arrowMap:
		hint = exactly(hint, fieldChildren, 1)[0]
	}
	for k, inner := range exactly(hint, fieldChildren, len(n.children)) {
		n.children[k].refine(inner)
	}
	n.retype()
}
