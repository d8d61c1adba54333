package arrow_test

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	apache "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestAMapWithANullKeyFailsItsRow(t *testing.T) {
	pair := func(key entry.Value) entry.Entry {
		return entry.List("m", entry.Nested(entry.KindMap, nil, []entry.Value{key, entry.Int("", 1).Value}))
	}
	chunk, err := rows.Of(rows.NewRow(pair(entry.Value{})), rows.NewRow(pair(entry.String("", "a").Value)))
	expect.Is(t, err, nil)
	closed := flow.Extract(extractor.Chunks(chunk))
	open := closed.Map(func(r rows.Row) (rows.Row, error) { return r, nil })
	for _, f := range []flow.Flow{closed, open} {
		path := filepath.Join(t.TempDir(), "t.arrow")
		_, err := f.Load(arrow.Write(path)).Run(t.Context())
		expect.Says(t, err, "null key")
		run(t, f.Load(arrow.Write(path)), flow.Skip(1, loader.NDJSONTo(io.Discard)))
		gives(t, flow.Extract(arrow.Read(path)), `{"m":[{"a":1}]}`)
	}
	reader, err := arrow.Records(t.Context(), closed)
	if err == nil {
		defer reader.Release()
		for reader.Next() {
			t.Errorf("got %v", reader.RecordBatch())
		}
		err = reader.Err()
	}
	expect.Says(t, err, "null key")
}

// A large batch is converted a slice at a time, so each slice must leave the others' items alone.
func TestASliceConvertsOnlyItsOwnItems(t *testing.T) {
	text := apache.BinaryTypes.LargeString
	for _, c := range []struct {
		dataType apache.DataType
		value    string
	}{
		{apache.ListOf(text), `[%q]`}, {apache.LargeListOf(text), `[%q]`}, {apache.ListViewOf(text), `[%q]`},
		{apache.FixedSizeListOf(1, text), `[%q]`}, {apache.StructOf(apache.Field{Name: "s", Type: text}), `{"s":%q}`},
		{apache.MapOf(text, text), `[{"key":"s","value":%q}]`},
	} {
		values := fmt.Sprintf("["+c.value+","+c.value+",null,"+c.value+"]", "bad", "mine", "bad")
		column, _, err := array.FromJSON(memory.NewGoAllocator(), c.dataType, strings.NewReader(values))
		expect.Is(t, err, nil)
		leaf := column.Data()
		for len(leaf.Children()) > 0 {
			leaf = leaf.Children()[len(leaf.Children())-1]
		}
		letters := leaf.Buffers()[2].Bytes()
		letters[0], letters[len("badmine")] = 0xFF, 0xFF
		whole := array.NewRecordBatch(apache.NewSchema([]apache.Field{{Name: "v", Type: c.dataType}}, nil), []apache.Array{column}, 4)

		_, err = rows.FromRecord(whole)
		expect.Says(t, err, "UTF-8")
		got, err := rows.FromRecord(whole.NewSlice(1, 3))
		expect.Is(t, err, nil)
		if want := strings.NewReplacer(`[{"key":"s","value"`, `{"s"`, "}]", "}").Replace(fmt.Sprintf(c.value, "mine")); got.Column(0).Value(0).String() != want || !got.Column(0).IsNull(1) {
			t.Errorf("%v: got %v, want %s and null", c.dataType, got, want)
		}
	}
}

// The values of a dictionary take their room again in each row.
func TestARecordPast2GiBIsAnErrorAndNoPanic(t *testing.T) {
	b := array.NewDictionaryBuilder(memory.NewGoAllocator(), &apache.DictionaryType{IndexType: apache.PrimitiveTypes.Int8, ValueType: apache.BinaryTypes.String})
	expect.Is(t, b.(*array.BinaryDictionaryBuilder).AppendString(strings.Repeat("x", 1<<20)), nil)
	one := b.NewDictionaryArray()
	zeros := array.MakeFromData(array.NewData(apache.PrimitiveTypes.Int8, 2048, []*memory.Buffer{nil, memory.NewBufferBytes(make([]byte, 2048))}, nil, 0, 0))
	column := array.NewDictionaryArray(one.DataType(), zeros, one.Dictionary())
	record := array.NewRecordBatch(apache.NewSchema([]apache.Field{{Name: "v", Type: column.DataType()}}, nil), []apache.Array{column}, 2048)
	_, err := rows.FromRecord(record)
	expect.Is(t, err, rows.ErrTooLarge)

	reader, err := array.NewRecordReader(record.Schema(), []apache.RecordBatch{record})
	expect.Is(t, err, nil)
	got, err := flow.Extract(arrow.FromRecords(reader)).Limit(1).Fetch(t.Context(), flow.Workers(1))
	expect.Is(t, err, nil)
	expect.Equal(t, len(got.Column(0).Text(0)), 1<<20)
}
