package arrow_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	arrowgo "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/internal/testrows"
)

// foreignLayouts are those that only other writers use, each with values as JSON.
var foreignLayouts = []struct {
	dataType arrowgo.DataType
	values   string
}{
	{arrowgo.BinaryTypes.LargeString, `["a",null,"bc"]`},
	{arrowgo.BinaryTypes.StringView, `["a",null,"longer than a view"]`},
	{&arrowgo.DictionaryType{IndexType: arrowgo.PrimitiveTypes.Int8, ValueType: arrowgo.BinaryTypes.String}, `["a",null,"b","a"]`},
	{arrowgo.FixedSizeListOf(2, arrowgo.PrimitiveTypes.Int16), `[[1,2],null,[3,null]]`},
	{arrowgo.ListViewOf(arrowgo.PrimitiveTypes.Int16), `[[1,2],null,[]]`},
	{arrowgo.LargeListOf(arrowgo.FixedWidthTypes.Float16), `[[1,2],null,[]]`},
	{arrowgo.RunEndEncodedOf(arrowgo.PrimitiveTypes.Int16, arrowgo.BinaryTypes.String), `["a","a",null,"b"]`},
	{arrowgo.DenseUnionOf(unionFields, []arrowgo.UnionTypeCode{0, 1}), `[[0,1],[1,"a"],[0,null]]`},
	{arrowgo.SparseUnionOf(unionFields, []arrowgo.UnionTypeCode{0, 1}), `[[0,1],[1,"a"],[0,null]]`},
}

var unionFields = []arrowgo.Field{{Name: "n", Type: arrowgo.PrimitiveTypes.Int32, Nullable: true}, {Name: "s", Type: arrowgo.BinaryTypes.String}}

func FuzzRead(f *testing.F) {
	for seed, scalar := range testrows.Scalars {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		var file bytes.Buffer
		target := arrow.WriteTo(&file).Compression(testrows.Pick(r, arrow.Uncompressed, arrow.Uncompressed, arrow.LZ4, arrow.Zstd))
		if seed%4 > 0 {
			target = target.Stream()
		}
		_, err := flow.Extract(extractor.Chunks(testrows.Random(r, 5, []entry.Type{scalar, testrows.RandomType(r, 1)}))).Load(target).Run(f.Context())
		expect.Is(f, err, nil)
		f.Add(file.Bytes())
	}
	for _, layout := range foreignLayouts {
		values, _, err := array.FromJSON(memory.NewGoAllocator(), layout.dataType, strings.NewReader(layout.values))
		expect.Is(f, err, nil)
		schema := arrowgo.NewSchema([]arrowgo.Field{{Name: "v", Type: layout.dataType, Nullable: true}}, nil)
		var stream bytes.Buffer
		w := ipc.NewWriter(&stream, ipc.WithSchema(schema))
		expect.Is(f, w.Write(array.NewRecordBatch(schema, []arrowgo.Array{values}, int64(values.Len()))), nil)
		expect.Is(f, w.Close(), nil)
		f.Add(stream.Bytes())
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		got, ok := testformat.Salvage(t, arrow.ReadFrom(bytes.NewReader(file)))
		if !ok || got.Len() == 0 || bytes.HasPrefix(file, []byte("ARROW1")) {
			return
		}
		reader, err := ipc.NewReader(bytes.NewReader(file), ipc.WithAllocator(smallAllocator{memory.NewGoAllocator()}))
		if err != nil {
			return
		}
		defer reader.Release()
		if want, err := flow.Extract(arrow.FromRecords(reader)).Limit(got.Len()).Fetch(t.Context(), flow.Workers(1)); err == nil {
			testrows.Same(t, got, want)
		}
	})
}

// A smallAllocator makes arrow-go's reader fail where it would trust a damaged length.
type smallAllocator struct{ memory.Allocator }

func (a smallAllocator) Allocate(size int) []byte {
	if size > 1<<20 {
		panic("too large")
	}
	return a.Allocator.Allocate(size)
}
