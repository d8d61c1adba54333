package batch_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/internal/expect"
)

// A runningSum is a processor with a position.
type runningSum struct{ sum int64 }

func (s *runningSum) Open(_ context.Context, _ *batch.StepExecution, saved batch.ExecutionContext) error {
	s.sum = saved.IntOr("sum", 0)
	return nil
}

func (s *runningSum) Save(_ context.Context, position *batch.ExecutionContext) error {
	position.SetInt("sum", s.sum)
	return nil
}

func (*runningSum) Close() error { return nil }

func (s *runningSum) Process(_ context.Context, n int) (int, error) {
	s.sum += int64(n)
	if n == 3 {
		return 0, batch.ErrFiltered
	}
	return int(s.sum), failOn(errBoom, 11)(n)
}

// A rig is a job that uses most of the engine, and the places that it writes to.
type rig struct {
	batch.Job
	out     [2]tape[int]
	rejects [2]tape[batch.Reject[int]]
}

func newRig(failStream func(string) error) *rig {
	r := &rig{}
	for i := range r.out {
		r.out[i].refuse, r.out[i].fail, r.rejects[i].fail = failOn(errBoom, 21, 36), failStream, failStream
	}
	load := batch.PartitionStep("load", batch.SimplePartitioner(0, 1), func(p batch.Partition) batch.Step {
		return batch.ChunkStep(p.Name, 5, upTo(12, failOn(errBoom, 9)), &runningSum{}, &r.out[p.Index]).
			Skip(batch.Skip(9).If(func(err error) bool { return err.Error() == "boom" })).Rejects(&r.rejects[p.Index])
	}).Executor(batch.Sequential())
	loop := loopingJob(batch.TaskletStep("a", countTo(2, nil)), batch.TaskletStep("b", countTo(1, nil)), batch.JobStep(batch.NewJob("c", batch.TaskletStep("count", countTo(2, nil))), nil))
	r.Job = batch.NewJob("rig", load, loop).On("load", "FAILED", batch.Fail()).On("load", "*", batch.Next())
	return r
}

// finish runs the job to its end, and checks that nothing was lost or doubled.
func (r *rig) finish(t *testing.T, repo batch.Repository) {
	got, err := r.Run(t.Context(), repo, nil)
	if got.Status != batch.Completed {
		t.Fatal(err)
	}
	got.Total.Commits, got.Total.Rollbacks = 0, 0
	expect.Equal(t, got.Total, batch.Counts{Read: 22, Written: 14 + 3*2 + 3 + 2, Filtered: 2, Skipped: 8, ReadSkipped: 2, ProcessSkipped: 2, WriteSkipped: 4})
	for i := range r.out {
		var positions []int64
		for _, reject := range r.rejects[i].items {
			positions = append(positions, reject.Position)
		}
		expect.Equal(t, []any{r.out[i].items, positions}, []any{[]int{1, 3, 10, 15, 28, 46, 69}, []int64{6, 8, 9, 11}})
	}
}

func TestEachRepositoryCallFails(t *testing.T) {
	for _, fault := range []batchtest.Fault{{}, {Landed: true}, {Onwards: true}, {Landed: true, Onwards: true}} {
		for fired := true; fired && !t.Failed(); {
			fault.Call++
			t.Run(fmt.Sprintf("%+v", fault), func(t *testing.T) {
				r, repo := newRig(nil), batch.InMemory()
				faulty := batchtest.WithFault(repo, fault)
				_, err := r.Run(t.Context(), faulty, nil)
				if fired = faulty.Fired(); fired {
					expect.Is(t, err, batchtest.ErrInjected)
				}
				r.finish(t, repo)
			})
		}
	}
}

func TestEachStreamCallFails(t *testing.T) {
	for n, fired := int64(1), true; fired && !t.Failed(); n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			var calls atomic.Int64
			repo, r := batch.InMemory(), newRig(func(call string) error {
				if calls.Add(1) == n {
					return fmt.Errorf("%s: %w", call, batchtest.ErrInjected)
				}
				return nil
			})
			got, err := r.Run(t.Context(), repo, nil)
			if fired = calls.Load() >= n; fired {
				expect.Is(t, err, batchtest.ErrInjected)
				expect.Equal(t, got.Step("load").Status, batch.Failed)
			}
			r.finish(t, repo)
		})
	}
}

func TestStopAtEveryCommit(t *testing.T) {
	r, repo := newRig(nil), batch.InMemory()
	stopping := r.Listen(batch.Listener{AfterCommit: func(ctx context.Context, _ *batch.StepExecution, _ batch.Counts) {
		expect.Is(t, batch.Stop(ctx, repo, "rig", nil), nil)
	}})
	for {
		got, err := stopping.Run(t.Context(), repo, nil)
		if err == nil && got.Number > 1 {
			break
		}
		expect.Equal(t, []any{got.Status, got.Step("load").Counts.Commits <= 1}, []any{batch.Stopped, true})
	}
	r.finish(t, repo)
}

func TestCrashShowsAsFailed(t *testing.T) {
	repo := batch.InMemory()
	run(t, batchtest.WithFault(repo, batchtest.Fault{Call: 6, Onwards: true}), batch.NewJob("job", batch.TaskletStep("a", countTo(3, nil))), batchtest.ErrInjected)
	history, err := batch.History(t.Context(), repo, "job")
	expect.Is(t, err, nil)
	expect.Equal(t, []any{history[0].Status, history[0].Step("a").Status, history[0].Counts.Written}, []any{batch.Failed, batch.Failed, int64(1)})
}
