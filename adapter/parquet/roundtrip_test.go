package parquet_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/rows"
)

func roundTrip(t *testing.T, r *rand.Rand, want rows.Rows) {
	path := tempFile(t)
	codec := testrows.Pick(r, parquet.Snappy, parquet.Snappy, parquet.Zstd, parquet.Gzip, parquet.Uncompressed)
	options := []flow.Option{flow.Partitions(1 + r.IntN(3)), flow.ChunkSize(1 + want.Len()/(1+r.IntN(7)))}
	if _, err := from(want).Load(parquet.Write(path).Compression(codec)).Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
	sameRows(t, fetch(t, read(path), flow.Partitions(1+r.IntN(4))), want)
	sameRows(t, fetch(t, read(write(t, read(path), options...))), want)
}

func TestRandomRowsReadBackTheSame(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			types := []entry.Type{testrows.Scalars[int(seed)%len(testrows.Scalars)], testrows.RandomType(r, 0), testrows.RandomType(r, 0)}
			roundTrip(t, r, randomRows(r, testrows.Pick(r, 0, 1, 9, 70, 600), types))
		})
	}
}

// manyRows fill many pages, and more than one row group.
var manyRows = sync.OnceValue(func() rows.Rows {
	types := []entry.Type{entry.StringType, entry.BoolType, entry.Int64Type, entry.Float64Type, entry.ListType(entry.Int32Type)}
	return randomRows(rand.New(rand.NewPCG(1, 0)), 140_000, types)
})

func TestRowsOverManyPagesAndRowGroups(t *testing.T) {
	want := manyRows()
	f := read(write(t, read(write(t, from(want)))))
	sameRows(t, fetch(t, f), want)
	sameRows(t, fetch(t, f, flow.Partitions(3)), want)
}
