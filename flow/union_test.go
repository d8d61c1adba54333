package flow_test

import (
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestUnionUnitesByName(t *testing.T) {
	first, second := closedRows(t, `{"a":1,"b":"x"} {"a":9007199254740993,"b":"y"}`), closedRows(t, `{"c":true,"a":2.5}`)
	wantRows(t, first.Union(second, first.Limit(0), second), `{"a":1.0,"b":"x","c":null} {"a":2.5,"b":null,"c":true} {"a":2.5,"b":null,"c":true}`, "a|9007199254740993|float64")
	wantRows(t, second.Union(first.Limit(1)).Select("b"), `{"b":null} {"b":"x"}`, "")
	wantRows(t, first.Union(openRows(t, `{"c":[1]} {"b":1,"a":"s"}`)), `{"a":1,"b":"x"} {"a":9007199254740993,"b":"y"} {"c":[1]} {"b":1,"a":"s"}`, "")
	narrow := second.Select("c").Cast(map[string]entry.Type{"c": entry.Int8Type}).Rename("c", "a")
	if schema, err := narrow.Union(first).Schema(t.Context()); err != nil || !schema.Equal(schemaOfFields("a", entry.Int64Type, "b", entry.StringType)) {
		t.Errorf("got the schema %v, %v", schema, err)
	}
}

func TestUnionSpillsAndKeepsOrder(t *testing.T) {
	dir := t.TempDir()
	f, want := ids(9000).Union(ids(5000)), slices.Concat(fetchIDs(t, ids(9000)), fetchIDs(t, ids(5000)))
	for _, memory := range []int64{1, 400_000, 1 << 30} {
		options := []flow.Option{flow.MemoryLimit(memory), flow.Partitions(3), flow.SpillTo(storage.Local(), dir)}
		if got := fetchIDs(t, f, options...); !slices.Equal(got, want) {
			t.Errorf("in %d bytes, got %d rows, or not in order", memory, len(got))
		}
		if n, err := f.Count(t.Context(), options...); n != 14_000 || err != nil {
			t.Errorf("in %d bytes, counted %d, %v", memory, n, err)
		}
		wantFiles(t, dir)
	}
}

func TestUnionAndRebatchRestart(t *testing.T) {
	want := ndjson(t, ids(7)) + ndjson(t, ids(5))
	for _, partitions := range []int{1, 3} {
		out, spill := filepath.Join(t.TempDir(), "out"), t.TempDir()
		c := runWithRestarts(t, func(trip loader.Loader) flow.Flow {
			return ids(7).Load(trip).Union(ids(5).Load(trip)).Load(trip).Rebatch(5).Load(trip).Load(loader.NDJSON(out))
		}, flow.Partitions(partitions), flow.SpillTo(storage.Local(), spill))
		if got := read(t, out); got != want || c.Read != 12 || c.Written != 48 || c.Filtered != 0 {
			t.Errorf("got %q, counts %+v", got, c)
		}
		wantFiles(t, spill)
	}
}

func TestRebatchMakesChunksOfOneSize(t *testing.T) {
	for _, options := range [][]flow.Option{nil, {flow.ChunkSize(1700), flow.MemoryLimit(1)}} {
		var sizes []int
		next := int64(2)
		for chunk, err := range ids(10_000).Filter(expr.Col("id").IsEven()).Rebatch(1500).Chunks(t.Context(), options...) {
			if sizes = append(sizes, chunk.Len()); err != nil {
				t.Fatal(err)
			}
			for row := range chunk.All() {
				if idOf(row) != next {
					t.Fatalf("got %v, want id %d", row, next)
				}
				next += 2
			}
		}
		if !slices.Equal(sizes, []int{1500, 1500, 1500, 500}) {
			t.Errorf("got chunks of %v", sizes)
		}
	}
}

func TestCacheComputesOnce(t *testing.T) {
	for _, memory := range []int64{1, 200_000, 1 << 30} {
		dir := t.TempDir()
		var calls atomic.Int64
		cache, err := ids(9000).Map(func(r rows.Row) (rows.Row, error) {
			calls.Add(1)
			return r, nil
		}).Cache(t.Context(), flow.MemoryLimit(memory), flow.Partitions(3), flow.SpillTo(storage.Local(), dir))
		if err != nil {
			t.Fatal(err)
		}
		if files, _ := filepath.Glob(filepath.Join(dir, "*", "*")); (files == nil) != (memory == 1<<30) {
			t.Errorf("in %d bytes, the files are %q", memory, files)
		}
		want := fetchIDs(t, ids(9000))
		if got := fetchIDs(t, cache.Union(cache.Limit(2))); !slices.Equal(got, append(want, 1, 2)) {
			t.Errorf("in %d bytes, got %d rows, or not in order", memory, len(got))
		}
		var got []int64
		for row, err := range cache.All(t.Context()) {
			if err := errors.Join(err, cache.Close()); err != nil {
				t.Fatal(err)
			}
			got = append(got, idOf(row))
		}
		if !slices.Equal(got, want) || calls.Load() != 9000 {
			t.Errorf("closed while it was read, it gave %d rows, after %d calls", len(got), calls.Load())
		}
		_, err = cache.Count(t.Context())
		wantError(t, err, "the cache is closed")
		wantFiles(t, dir)
	}
}

func TestFailedCacheLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := ids(9).Map(failOn(8)).Cache(t.Context(), flow.ChunkSize(2), flow.MemoryLimit(1), flow.SpillTo(storage.Local(), dir))
	wantError(t, err, "boom")
	wantFiles(t, dir)
}

func TestJobRestartsFromACacheOfTheSameRows(t *testing.T) {
	cached := func(f flow.Flow, chunkSize int) flow.Flow {
		cache, err := f.Cache(t.Context(), flow.ChunkSize(chunkSize))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cache.Close() })
		return cache.Flow
	}
	out, size := filepath.Join(t.TempDir(), "out"), 0
	runWithRestarts(t, func(trip loader.Loader) flow.Flow {
		size++
		return cached(ids(9), size).Load(trip).Load(loader.NDJSON(out))
	})
	if got := read(t, out); got != ndjson(t, ids(9)) {
		t.Errorf("got %q", got)
	}
	job := flow.Job(batch.InMemory(), "job", nil)
	_, err := cached(ids(3), 9).Map(failOn(2)).Run(t.Context(), job)
	wantError(t, err, "boom")
	_, err = cached(ids(3).SortBy(expr.Col("id").Desc()), 9).Map(failOn(2)).Run(t.Context(), job)
	if !errors.Is(err, extractor.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}
