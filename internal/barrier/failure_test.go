package barrier_test

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// eachSpilling runs every kind of barrier with too little memory. It calls fail in place of
// the store's 1st, 2nd, 4th... call of the given name, and gives check the outcome.
func eachSpilling(t *testing.T, call string, fail func() error, check func(*testing.T, error)) {
	ids := make([]int64, 20_000)
	for i := range ids {
		ids[i] = int64(i)
	}
	in := flow.Extract(extractor.Chunks(rows.New(nil, len(ids), []string{"id"}, []rows.Column{rows.FixedColumn(entry.Int64Type, ids, nil)})))
	for name, f := range map[string]flow.Flow{
		"sort":    in.SortBy(expr.Col("id").Desc()),
		"group":   in.GroupBy("id").Aggregate(expr.Count()),
		"join":    in.SemiJoin(in, flow.On("id")),
		"window":  in.Window(flow.Over("id"), expr.RowNumber()),
		"rebatch": in.Rebatch(len(ids)),
	} {
		t.Run(name, func(t *testing.T) {
			for n := int64(1); ; n *= 2 {
				var calls atomic.Int64
				store := fault.Hook(func(name string) error {
					if name == call && calls.Add(1) == n {
						return fail()
					}
					return nil
				}).Store(storage.Local())
				_, err := f.Fetch(t.Context(), flow.ChunkSize(2000), flow.Workers(4), flow.Partitions(1), flow.MemoryLimit(128<<10), flow.SpillTo(store, t.TempDir()))
				if calls.Load() < n {
					expect.Is(t, err, nil)
					expect.Equal(t, n > 1, true)
					return
				}
				check(t, err)
			}
		})
	}
}

func TestPanicOnAnyGoroutineFailsTheRun(t *testing.T) {
	eachSpilling(t, "write", func() error { panic(rows.ErrTooLarge) }, func(t *testing.T, err error) {
		if _, ok := errors.AsType[*batch.PanicError](err); !ok || !errors.Is(err, rows.ErrTooLarge) {
			t.Fatalf("got %v, want the panic", err)
		}
	})
}

func TestDroppedConnectionDoesNotPassForTheEnd(t *testing.T) {
	eachSpilling(t, "read", func() error { return fmt.Errorf("get: %w", io.EOF) }, func(t *testing.T, err error) {
		expect.Is(t, err, io.ErrUnexpectedEOF)
		expect.Says(t, err, "get: EOF")
	})
}
