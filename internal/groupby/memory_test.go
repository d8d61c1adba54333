package groupby_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/invariants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestSpilledGroupsAreNotReadBackWhole(t *testing.T) {
	if invariants.Enabled || testing.Short() {
		t.Skip("it groups four million rows")
	}
	const keys, limit = 2_000_000, 16 << 20
	dir, chunk := t.TempDir(), idChunk(0, keys)
	before, peak, chunks, next := liveBytes(), int64(0), 0, int64(0)
	_, err := flow.Extract(extractor.Chunks(chunk, chunk)).GroupBy("id").Aggregate(expr.Count()).
		Load(loader.Func(func(_ context.Context, groups rows.Rows) error {
			for i := range groups.Len() {
				if key, n := groups.Column(0).Value(i).Int(), groups.Column(1).Value(i).Int(); key != next || n != 2 {
					return fmt.Errorf("row %d has the key %d and the count %d", next, key, n)
				}
				next++
			}
			if chunks++; chunks&(chunks-1) == 0 {
				peak = max(peak, liveBytes()-before)
			}
			return nil
		})).Run(t.Context(), flow.MemoryLimit(limit), flow.Workers(2), flow.SpillTo(storage.Local(), dir))
	if err != nil || next != keys || chunks < 2 || peak > limit {
		t.Errorf("%d groups in %d chunks, with %d bytes in use: %v", next, chunks, peak, err)
	}
	wantNoFiles(t, dir)
}
