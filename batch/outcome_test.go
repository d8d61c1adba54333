package batch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestErrorBesideItemErrorsIsNotDropped(t *testing.T) {
	for _, named := range []batch.ItemErrors{{}, {0: errors.New("bad item")}} {
		unflushed := batch.WriterFunc[int](func(context.Context, []int) error { return errors.Join(named, errBoom) })
		report, err := runStep(t, batch.ChunkStep("copy", 3, batch.FromSlice(numbers(3)), nil, unflushed).Skip(batch.Skip(9)))
		expect.Is(t, err, errBoom)
		expect.Equal(t, report.Counts, batch.Counts{Rollbacks: 1})
	}
}

func TestErrorBesideItemErrorsOfARetry(t *testing.T) {
	writer := batch.WriterFunc[int](func(_ context.Context, items []int) error {
		if len(items) > 1 {
			return fmt.Errorf("bulk: %w", batch.ItemErrors{1: batch.Transient(errors.New("busy"))})
		}
		return errors.Join(batch.ItemErrors{}, errBoom)
	})
	_, err := runStep(t, batch.ChunkStep("copy", 3, batch.FromSlice(numbers(3)), nil, writer).Retry(batch.Retry(2).Backoff(0, 0)))
	expect.Is(t, err, errBoom)
}

func TestSequenceThatGivesUpIsNotSkipped(t *testing.T) {
	last, out := 3, list[int]{}
	source := batch.FromSeq(func(yield func(int, error) bool) {
		for n := 1; n <= last; n++ {
			if !yield(n, nil) {
				return
			}
		}
		if last < 6 {
			yield(0, errBoom)
		}
	})
	repo, job := batch.InMemory(), batch.NewJob("job", batch.ChunkStep("copy", 2, source, nil, &out).Skip(batch.Skip(9)))
	run(t, repo, job, errBoom)
	last = 0
	run(t, repo, job, errBoom)
	last = 6
	run(t, repo, job, nil)
	expect.Equal(t, out.items, numbers(6))
}

func TestSequenceThatMarksItsEndMaySkipItsLastItem(t *testing.T) {
	source := batch.FromSeq(func(yield func(int, error) bool) { _ = yield(1, nil) && yield(2, errBoom) && yield(0, io.EOF) })
	report, err := runStep(t, batch.ChunkStep("copy", 2, source, nil, &list[int]{}).Skip(batch.Skip(9)))
	expect.Is(t, err, nil)
	expect.Equal(t, report.Counts, batch.Counts{Read: 1, Written: 1, Skipped: 1, ReadSkipped: 1, Commits: 1})
}

func TestLateFailureIsNotRoutedAsSuccess(t *testing.T) {
	var tr trace
	audit := batch.Listener{AfterStep: func(_ context.Context, e *batch.StepExecution, _ error) error {
		if e.Name() == "load" {
			return errBoom
		}
		return nil
	}}
	for _, step := range []batch.Step{
		batch.PartitionStep("load", blank(1), counter),
		batch.Split("load", tr.step("branch")),
		tr.step("load", "LOADED"),
		batch.NewStep("load", func(_ context.Context, e *batch.StepExecution) error { e.SetExitCode("COMPLETED"); return errBoom }),
	} {
		job := batch.NewJob("job", step).Listen(audit).On("load", "FAILED", batch.Fail()).On("load", "*", batch.End())
		expect.Equal(t, run(t, batch.InMemory(), job, errBoom).Step("load").ExitCode, "FAILED")
	}
}

func TestFailedJobIsNeverAlreadyComplete(t *testing.T) {
	var tr trace
	repo, inner := batch.InMemory(), batch.NewJob("inner", tr.step("a", errBoom))
	run(t, repo, inner, errBoom)
	expect.Is(t, batch.Abandon(t.Context(), repo, "inner", nil), nil)
	got, err := batch.NewJob("outer", batch.JobStep(inner, nil)).Run(t.Context(), repo, nil)
	expect.Says(t, err, "abandoned")
	expect.Equal(t, []any{got.Status, errors.Is(err, batch.ErrAlreadyComplete)}, []any{batch.Failed, false})
}

func TestNestedJobsRepositoryErrorIsNotRouted(t *testing.T) {
	var tr trace
	job := batch.NewJob("outer", batch.JobStep(batch.NewJob("inner", tr.step("a")), nil)).On("inner", "*", batch.End())
	for call := int64(1); ; call++ {
		faulty := batchtest.WithFault(batch.InMemory(), batchtest.Fault{Call: call})
		_, err := job.Run(t.Context(), faulty, nil)
		if !faulty.Fired() {
			return
		}
		expect.Is(t, err, batchtest.ErrInjected)
	}
}

func TestUnsavedOutcomeIsUnknown(t *testing.T) {
	const lastSave = 6
	for landed, next := range map[bool]error{true: batch.ErrAlreadyComplete, false: nil} {
		var tr trace
		repo, job := batch.InMemory(), batch.NewJob("job", tr.step("a"))
		got, err := job.Run(t.Context(), batchtest.WithFault(repo, batchtest.Fault{Call: lastSave, Landed: landed}), nil)
		expect.Says(t, err, "the outcome is unknown")
		expect.Equal(t, []batch.Status{got.Status, got.Step("a").Status}, []batch.Status{"UNKNOWN", batch.Completed})
		run(t, repo, job, next)
		expect.Equal(t, tr.take(), "a")
	}
}

type sqlState string

func (s sqlState) Error() string    { return string(s) }
func (s sqlState) SQLState() string { return string(s) }

func TestDatabaseOutageIsNotSkipped(t *testing.T) {
	for state, want := range map[sqlState]bool{"23505": true, "22P02": true, "P0001": true, "53100": false, "42P01": false, "40P01": false, "57P01": false} {
		expect.Equal(t, []any{state, batch.Skip(1).Skippable(fmt.Errorf("insert: %w", state))}, []any{state, want})
	}
}

func TestRepeatedRejectKeepsItsKey(t *testing.T) {
	const firstChunk = 6
	var rejects list[batch.Reject[int]]
	repo := batch.InMemory()
	job := batch.NewJob("job", batch.ChunkStep("copy", 3, batch.FromSlice(numbers(3)), checking(failOn(errBoom, 2)), &tape[int]{}).
		Skip(batch.Skip(1)).Rejects(&rejects))
	run(t, batchtest.WithFault(repo, batchtest.Fault{Call: firstChunk, Onwards: true}), job, batchtest.ErrInjected)
	expect.Equal(t, len(run(t, repo, job, nil).Step("copy").Skips()), 1)
	expect.Equal(t, fmt.Sprint(rejects.items), "[{[copy] 2 process 2 boom boom} {[copy] 2 process 2 boom boom}]")
}

func TestPartlyWrittenChunkIsSaidToRepeat(t *testing.T) {
	writer := batch.WriterFunc[int](func(context.Context, []int) error { return batch.ItemErrors{1: errBoom} })
	_, err := runStep(t, batch.ChunkStep("copy", 3, batch.FromSlice(numbers(3)), nil, writer))
	expect.Says(t, err, "write item 2: boom (a restart writes this chunk's written items again)")
}
