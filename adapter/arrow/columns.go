package arrow

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
)

// columns are those of one or more Arrow schemas, united by name.
type columns struct {
	united   variants.Columns
	schema   rows.Schema
	refusals map[string]error // by name; they matter only if a scan needs the column
}

func (c *columns) add(source string, schema *arrow.Schema) error {
	for _, field := range schema.Fields() {
		if len(schema.FieldIndices(field.Name)) > 1 {
			return fmt.Errorf("%s: two columns are named %q", source, field.Name)
		}
		t, isColumn, refusal := typeOf(field)
		if !isColumn && !c.united.Has(field.Name) {
			continue
		}
		if before, ok := c.united.Add(entry.Field{Name: field.Name, Type: t}); !ok {
			refusal = fmt.Errorf("column %q is %v here, and %v in the files before", field.Name, t, before)
		}
		if c.refusals == nil {
			c.refusals = map[string]error{}
		}
		if refusal != nil && c.refusals[field.Name] == nil {
			c.refusals[field.Name] = fmt.Errorf("%s: %w", source, refusal)
		}
	}
	c.schema = c.united.Schema()
	return nil
}

// typeOf returns the type of a field's column. The field that lists the keys of documents gives none.
func typeOf(field arrow.Field) (t entry.Type, isColumn bool, err error) {
	isColumn = true
	defer catchDamage(&err)
	chunk, err := rows.FromRecord(recordOf([]arrow.Field{field}, []arrow.ArrayData{emptyArray(field.Type)}, 0))
	switch {
	case err != nil || chunk.Schema().Len() == 0:
		return t, err != nil, err
	case hasUnion(field):
		return entry.AnyType, true, nil
	}
	return chunk.Column(0).Type, true, nil
}

func hasUnion(field arrow.Field) bool {
	t := storageOf(field.Type)
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	return arrow.IsUnion(t.ID()) || slices.ContainsFunc(fieldsOf(t), hasUnion)
}

// wanted returns the columns of a scan.
func (c *columns) wanted(set rows.ColumnSet) (rows.Schema, error) {
	fields := c.schema.Keep(set.Has).Fields()
	for _, f := range fields {
		if err := c.refusals[f.Name]; err != nil {
			return rows.Schema{}, err
		}
	}
	return rows.NewSchema(fields...), nil
}

// recordOf takes arrays in Go's own memory, so its record need not be released.
func recordOf(fields []arrow.Field, data []arrow.ArrayData, n int64) arrow.RecordBatch {
	arrays := make([]arrow.Array, len(data))
	for k := range data {
		arrays[k] = array.MakeFromData(data[k])
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, n)
}

// chunkRows is how many rows of a batch make a chunk.
const chunkRows = 8 << 10

// rowsOf returns up to *step rows of a record, from one on. It lowers *step for good if so many
// pass the 2 GiB of a column, as they can from a dictionary, views or 64-bit offsets.
func rowsOf(record arrow.RecordBatch, from int64, step *int64) (rows.Rows, error) {
	const shrink = 64 // which leaves room for the flow to work on the chunks
	n := min(*step, record.NumRows()-from)
	slice := record.NewSlice(from, from+n)
	defer slice.Release()
	chunk, err := rows.FromRecord(slice)
	if errors.Is(err, rows.ErrTooLarge) && n > 1 {
		*step = max(n/shrink, 1)
		return rowsOf(record, from, step)
	}
	return chunk, err
}
