package flow_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/storage"
)

func TestFailingEachCallLosesAndDoublesNothing(t *testing.T) {
	for _, s := range []scenario{
		{Format: "csv", Partitions: 1}, {Format: "csv", Partitions: 2},
		{Format: "ndjson", Partitions: 1}, {Format: "ndjson", Partitions: 2},
	} {
		s.Records, s.ChunkSize = 24, 9
		t.Run(fmt.Sprint(s.Format, s.Partitions), func(t *testing.T) {
			t.Parallel()
			want, points := s.undisturbed(t), map[string]bool{}
			for n := int64(1); ; n++ {
				point := failCall(t, s.create(t), want, n)
				if point == "" {
					break
				}
				points[point] = true
			}
			for _, point := range []string{"save", "after save", "load", "read", "write", "sync", "rename", "after rename", "close input", "close output"} {
				if !points[point] {
					t.Errorf("no %q was failed", point)
				}
			}
		})
	}
}

// failCall fails the nth call and restarts. It returns the call's name, or "" if the run made fewer.
func failCall(t *testing.T, s scenario, want outcome, n int64) (point string) {
	t.Helper()
	var calls atomic.Int64
	hook := fault.Hook(func(name string) error {
		if calls.Add(1) != n {
			return nil
		}
		point = name
		return syscall.ENOSPC
	})
	store, repo := hook.Store(storage.Local()), hook.Repository(batch.InMemory())
	report, err := s.run(t.Context(), store, repo, new(meter), flow.Workers(1))
	when := fmt.Sprintf("call %d, %q", n, point)
	if point != "" {
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("%s: got %v, want the injected error", when, err)
		}
		want.checkWhole(t, s, when)
		report, err = s.run(t.Context(), store, repo, new(meter))
	}
	if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
		t.Fatalf("%s: the restart failed: %v", when, err)
	}
	want.check(t, s, report, when)
	return point
}
