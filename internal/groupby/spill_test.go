package groupby_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

var id = expr.Col("id")

func idChunk(first int64, n int) rows.Rows {
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = first + int64(i)
	}
	return rows.New(nil, n, []string{"id"}, []rows.Column{rows.FixedColumn(entry.Int64Type, ids, nil)})
}

// numbered is a flow of the ids from 0 up to n.
func numbered(n int) flow.Flow { return flow.Extract(extractor.Chunks(idChunk(0, n))) }

func TestManyKeysComeBackInOrderFromSplitBuckets(t *testing.T) {
	const keys = 100_000
	dir := t.TempDir()
	got, err := numbered(2*keys).With("key", id.Mul(7919).Mod(keys)).GroupBy("key").Aggregate(expr.Count()).
		Fetch(t.Context(), flow.MemoryLimit(1<<20), flow.Workers(2), flow.SpillTo(storage.Local(), dir))
	if err != nil || got.Len() != keys {
		t.Fatal(got.Len(), err)
	}
	for i := range keys {
		if key, n := got.Column(0).Value(i).Int(), got.Column(1).Value(i).Int(); key != int64(i*7919%keys) || n != 2 {
			t.Fatalf("row %d has the key %d and the count %d", i, key, n)
		}
	}
	wantNoFiles(t, dir)
}

// The keys drift, so that most are looked up and found in a table that may be emptied before their turn.
func TestKeysThatWereLookedUpBeforeASpill(t *testing.T) {
	const n, chunkRows = 64_000, 1000
	var chunks []rows.Rows
	want := map[string]int64{}
	for i := range int64(n) {
		if want[strconv.FormatInt(i/8+i*7919%997, 10)]++; i%chunkRows == 0 {
			chunks = append(chunks, idChunk(i, chunkRows))
		}
	}
	key := id.Sub(id.Mod(8)).Div(8).Cast(entry.Int64Type).Add(id.Mul(7919).Mod(997)).Cast(entry.StringType)
	got, err := flow.Extract(extractor.Chunks(chunks...)).With("key", key).GroupBy("key").Aggregate(expr.Count()).
		Fetch(t.Context(), flow.MemoryLimit(1<<20), flow.Workers(3), flow.SpillTo(storage.Local(), t.TempDir()))
	if err != nil || got.Len() != len(want) {
		t.Fatal(got.Len(), err)
	}
	for i := range got.Len() {
		if key, count := got.Column(0).Text(i), got.Column(1).Value(i).Int(); count != want[key] {
			t.Fatalf("the key %s has the count %d, want %d", key, count, want[key])
		}
	}
}

func TestOneHugeKey(t *testing.T) {
	dir := t.TempDir()
	options := []flow.Option{flow.MemoryLimit(4 << 20), flow.Workers(2), flow.ChunkSize(5000), flow.SpillTo(storage.Local(), dir)}
	f := numbered(200_000).With("key", expr.Lit("all")).GroupBy("key")
	got, err := f.Aggregate(id.Mod(70_000).CountDistinct(), id.Neg().Median()).Fetch(t.Context(), options...)
	if err != nil || got.Column(1).Value(0).Int() != 70_000 || got.Column(2).Value(0).Float() != -99_999.5 {
		t.Error(got, err)
	}
	_, err = f.Aggregate(id.Collect()).Fetch(t.Context(), options...)
	if err == nil || !strings.Contains(err.Error(), `the group where key = "all": its values do not fit in memory`) {
		t.Errorf("got %v", err)
	}
	wantNoFiles(t, dir)
}

func TestNoFilesAreLeftByAFailureOrACancel(t *testing.T) {
	f := numbered(20_000).With("key", id.Mod(2).Mul(id)).GroupBy("key").Aggregate(id.Median())
	for n := int64(1); ; n = n*2 + 1 {
		for _, cancels := range []bool{false, true} {
			ctx, cancel := context.WithCancelCause(t.Context())
			var calls atomic.Int64
			var struck atomic.Bool
			store := fault.Hook(func(point string) error {
				if calls.Add(1) != n || strings.Contains(point, "discard") {
					return nil
				} else if struck.Store(true); cancels {
					cancel(errInjected)
					return nil
				}
				return errInjected
			}).Store(storage.Local())
			dir := t.TempDir()
			_, err := f.Fetch(ctx, flow.MemoryLimit(1), flow.Workers(4), flow.ChunkSize(5000), flow.SpillTo(store, dir))
			cancel(nil)
			wantNoFiles(t, dir)
			if !struck.Load() && err == nil && n > 1 {
				return
			} else if !errors.Is(err, errInjected) && (err != nil || !cancels) {
				t.Fatalf("call %d: got %v", n, err)
			}
		}
	}
}

func TestIntegerKeysFromAnywhereInTheirRange(t *testing.T) {
	for _, start := range []int64{0, math.MaxInt64 - 500, math.MinInt64 + 500} {
		for _, step := range []int64{1, -1, 3000, -1 << 40} {
			const n = 2000
			keys := make([]int64, 2*n)
			for i := range keys {
				keys[i] = start + int64(i%n)*step
			}
			in := rows.New(nil, len(keys), []string{"key"}, []rows.Column{rows.FixedColumn(entry.Int64Type, keys, nil)})
			got, err := flow.Extract(extractor.Chunks(in)).GroupBy("key").Aggregate(expr.Count()).Fetch(t.Context(), flow.ChunkSize(300), flow.Workers(4))
			if err != nil || !slices.Equal(rows.Values[int64](got.Column(0)), keys[:n]) || !slices.Equal(rows.Values[int64](got.Column(1)), slices.Repeat([]int64{2}, n)) {
				t.Errorf("from %d by %d: got %d groups, %v", start, step, got.Len(), err)
			}
		}
	}
}
