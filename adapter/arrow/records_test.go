package arrow_test

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"testing"

	apache "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// numbers returns a reader of one batch that counts from 0, and the batch's values.
func numbers(t *testing.T, allocator memory.Allocator, n int64) (array.RecordReader, []int64) {
	t.Helper()
	schema := apache.NewSchema([]apache.Field{{Name: "n", Type: apache.PrimitiveTypes.Int64}}, nil)
	b := array.NewRecordBuilder(allocator, schema)
	defer b.Release()
	for i := range n {
		b.Field(0).(*array.Int64Builder).Append(i)
	}
	record := b.NewRecordBatch()
	defer record.Release()
	reader, err := array.NewRecordReader(schema, []apache.RecordBatch{record})
	expect.Is(t, err, nil)
	return reader, record.Column(0).(*array.Int64).Int64Values()
}

func TestRecordsPassThroughWithoutACopy(t *testing.T) {
	in, values := numbers(t, memory.NewGoAllocator(), 20_000)
	f := flow.Extract(arrow.FromRecords(in))
	out, err := arrow.Records(t.Context(), f)
	expect.Is(t, err, nil)
	defer out.Release()
	seen := 0
	for ; out.Next(); seen += int(out.RecordBatch().NumRows()) {
		if !out.RecordBatch().Schema().Equal(out.Schema()) || &out.RecordBatch().Column(0).(*array.Int64).Int64Values()[0] != &values[seen] {
			t.Errorf("the batch at row %d is a copy, or has another schema", seen)
		}
	}
	expect.Is(t, out.Err(), nil)
	expect.Equal(t, seen, len(values))
	_, err = f.Count(t.Context())
	expect.Says(t, err, "read already")
}

func TestAnotherAllocatorGetsItsMemoryBack(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	in, values := numbers(t, allocator, 20_000)
	got, err := flow.Extract(arrow.FromRecords(in)).Limit(2).Fetch(t.Context())
	expect.Is(t, err, nil)
	clear(values)
	in.Release()
	allocator.AssertSize(t, 0)
	expect.Equal(t, got.Column(0).Value(1).Int(), 1)
}

func TestEveryTypeGoesThroughRecords(t *testing.T) {
	for _, n := range []int{0, 200} {
		r := rand.New(rand.NewPCG(5, 6))
		want := testrows.Random(r, n, append([]entry.Type{testrows.RandomType(r, 0), entry.MapType(entry.StringType, entry.ListType(entry.UUIDType))}, testrows.Scalars...))
		reader, err := arrow.Records(t.Context(), flow.Extract(extractor.Chunks(want)), flow.ChunkSize(33))
		expect.Is(t, err, nil)
		testrows.Same(t, fetch(t, arrow.FromRecords(reader)), want)
		reader.Release()
	}
}

func TestRecordsReportFailuresAndCanBeLeft(t *testing.T) {
	f := documents(`{"n":1} {"n":2} {"n":"x"}`)
	_, err := arrow.Records(t.Context(), f)
	expect.Says(t, err, "name them with Select")
	_, err = arrow.Records(t.Context(), f.Select("n"))
	expect.Says(t, err, "give it one with Cast")

	typed := func(f flow.Flow) flow.Flow {
		return f.Select("n").Rows(transformer.Cast(map[string]entry.Type{"n": entry.Int64Type}))
	}
	reader, err := arrow.Records(t.Context(), typed(documents(`{"n":1} {"n":2} {"n":"x"}`)))
	expect.Is(t, err, nil)
	_, err = flow.Extract(arrow.FromRecords(reader)).Count(t.Context())
	if failure, ok := errors.AsType[*rows.ValueError](err); !ok || failure.Text != "x" {
		t.Errorf("got %v, want the failure of the cast", err)
	}
	reader.Release()

	dir := t.TempDir()
	reader, err = arrow.Records(t.Context(), typed(documents(`{"n":1} {"n":2}`)).Load(arrow.Write(filepath.Join(dir, "t.arrow"))), flow.ChunkSize(1))
	expect.Is(t, err, nil)
	reader.Release()
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	expect.Equal(t, len(left), 0)
}
