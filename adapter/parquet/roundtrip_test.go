package parquet_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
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

// changing has columns whose dictionary starts late, is dropped in the middle of a row group, or keeps growing.
var changing = sync.OnceValue(func() rows.Rows {
	const n = 150_000
	r := rand.New(rand.NewPCG(9, 0))
	late, dropped, growing, floats := make([]entry.Value, n), make([]entry.Value, n), make([]entry.Value, n), make([]entry.Value, n)
	for i := range n {
		variety := int64(3)
		if i > n/3 {
			variety, late[i] = math.MaxInt64, entry.Int("", i%5).Value
		}
		dropped[i] = entry.String("", fmt.Sprint("value ", r.Int64N(variety))).Value
		growing[i], floats[i] = entry.Int("", i/40-r.IntN(3000)).Value, entry.Float("", float64(r.Int64N(variety))).Value
	}
	floats[n/2] = entry.Float("", math.NaN()).Value
	return column("late", entry.Int64Type, late...).With("dropped", rows.ColumnOf(nil, dropped)).
		With("growing", rows.ColumnOf(nil, growing)).With("floats", rows.ColumnOf(nil, floats))
})

func TestEncodingsThatChangeWithinARowGroup(t *testing.T) {
	want := changing()
	path := write(t, from(want), flow.ChunkSize(5000), flow.Workers(4))
	sameRows(t, fetch(t, read(path)), want)
	checkFilters(t, rand.New(rand.NewPCG(1, 0)), path)
	if alone := write(t, from(want), flow.ChunkSize(5000), flow.Workers(1)); !bytes.Equal(must(os.ReadFile(alone)), must(os.ReadFile(path))) {
		t.Error("the file depends on the number of workers")
	}
	got := duckDB(t, "SELECT encodings, stats_min_value, stats_max_value FROM parquet_metadata('"+path+"') WHERE row_group_id = 0 AND column_id IN (0, 3)")
	if want := "PLAIN, RLE, RLE_DICTIONARY|0|4\nPLAIN, RLE, RLE_DICTIONARY|NULL|NULL"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
