package sortby_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestFlatRowsSortAlikeWhereverTheyAreKept(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			first := testrows.Pick(r, entry.StringType, entry.Int64Type, entry.Float64Type, entry.BoolType, entry.UUIDType)
			all := testrows.Random(r, 1+r.IntN(20_000), []entry.Type{first, entry.Int16Type, entry.StringType, testrows.Pick(r, testrows.Scalars...)})
			by, fields := []expr.Order{expr.Col("c4").Desc(), expr.Col("c3").Asc()}, []keys.Field{{Type: first, Descending: true}, {Type: entry.Int16Type}}
			n := 1 + r.IntN(2)
			want := all.Take(keys.Order(nil, new(keys.Encode(nil, all.Len(), fields[:n], []rows.Column{*all.Column(0), *all.Column(1)}[:n]))))
			for _, limit := range []int64{1 << 30, 1 << (21 + r.IntN(4))} { // all, some or none of the rows are held
				got, err := flow.Extract(extractor.Chunks(all)).SortBy(by[:n]...).Fetch(t.Context(), flow.MemoryLimit(limit),
					flow.ChunkSize(50+r.IntN(3000)), flow.Workers(1+r.IntN(4)), flow.Partitions(1+r.IntN(3)), flow.SpillTo(storage.Local(), t.TempDir()))
				if err != nil {
					t.Fatal(err)
				}
				testrows.Same(t, got, want)
			}
		})
	}
}

func TestRowsThatStopBeingAlikeKeepTheirOrder(t *testing.T) {
	const n = 3000
	var list []rows.Row
	for i := range n {
		list = append(list, rows.NewRow(entry.Int("id", i), entry.Int("key", i%3)))
	}
	for _, odd := range []int64{0, n / 2, n - 1} {
		f := flow.Extract(extractor.Rows(list...)).Map(func(row rows.Row) (rows.Row, error) {
			if id, _ := row.Get("id"); id.Int() == odd {
				return row.With(entry.List("odd")), nil
			}
			return row, nil
		})
		for partitions := 1; partitions <= 3; partitions++ {
			got, err := f.SortBy(expr.Col("key").Asc()).Fetch(t.Context(), flow.ChunkSize(100), flow.Partitions(partitions))
			if err != nil || got.Len() != n {
				t.Fatalf("got %d rows, %v", got.Len(), err)
			}
			for i := range int64(n) {
				id, _ := got.Row(int(i)).Get("id")
				if _, has := got.Row(int(i)).Get("odd"); id.Int() != i%(n/3)*3+i/(n/3) || has != (id.Int() == odd) {
					t.Fatalf("row %d is %v", i, got.Row(int(i)))
				}
			}
		}
	}
}
