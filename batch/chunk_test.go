package batch_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

// A list is a writer with no position. It refuses any write that holds an item that refuse fails.
type list[T any] struct {
	items  []T
	refuse func(T) error
}

func (l *list[T]) Write(_ context.Context, items []T) error {
	for _, item := range items {
		if l.refuse != nil {
			if err := l.refuse(item); err != nil {
				return err
			}
		}
	}
	l.items = append(l.items, items...)
	return nil
}

// A tape is a list that goes back to its checkpoint, as a staged file does.
type tape[T any] struct {
	list[T]
	fail func(call string) error
}

func (t *tape[T]) call(name string) error {
	if t.fail == nil {
		return nil
	}
	return t.fail(name)
}

func (t *tape[T]) Open(_ context.Context, _ *batch.StepExecution, saved batch.ExecutionContext) error {
	t.items = t.items[:saved.IntOr("length", int64(len(t.items)))]
	return t.call("open")
}

func (t *tape[T]) Save(_ context.Context, position *batch.ExecutionContext) error {
	position.SetInt("length", int64(len(t.items)))
	return t.call("save")
}

func (t *tape[T]) Finish(context.Context) error { return t.call("finish") }
func (t *tape[T]) Close() error                 { return t.call("close") }

func failOn(err error, bad ...int) func(int) error {
	return func(n int) error {
		if slices.Contains(bad, n) {
			return err
		}
		return nil
	}
}

func failOnce(err error, bad int) func(int) error {
	return func(n int) (failure error) {
		if n == bad {
			failure, err = err, nil
		}
		return failure
	}
}

func checking(check func(int) error) batch.Processor[int, int] {
	return batch.ProcessorFunc[int, int](func(_ context.Context, n int) (int, error) { return n, check(n) })
}

// upTo reads 1 to last, with an error in place of those that check fails.
func upTo(last int, check func(int) error) batch.Reader[int] {
	return batch.FromSeq(func(yield func(int, error) bool) {
		for n := 1; n <= last && yield(n, check(n)); n++ {
		}
	})
}

// positionless reads 1 to last, and starts over once next is set to 0.
func positionless(next *int, last int) batch.Reader[int] {
	return batch.ReaderFunc[int](func(context.Context) (int, error) {
		if *next == last {
			return 0, io.EOF
		}
		*next++
		return *next, nil
	})
}

func TestNoEmptyLastChunk(t *testing.T) {
	for items, commits := range map[int]int64{0: 0, 1: 1, 20: 2, 21: 3} {
		var out list[int]
		report, err := runStep(t, batch.ChunkStep("copy", 10, batch.FromSlice(numbers(items)), nil, &out))
		expect.Is(t, err, nil)
		expect.Equal(t, out.items, numbers(items))
		expect.Equal(t, report.Counts, batch.Counts{Read: int64(items), Written: int64(items), Commits: commits})
	}
}

func TestRestartFollowsCommittedItems(t *testing.T) {
	out := list[int]{refuse: failOnce(errBoom, 3)}
	repo, job := batch.InMemory(), batch.NewJob("job", batch.ChunkStep("copy", 2, batch.FromSlice(numbers(6)), nil, &out))
	got, err := job.Run(t.Context(), repo, nil)
	expect.Equal(t, err.Error(), `step "copy": write items 3 to 4: boom`)
	expect.Equal(t, got.Counts, batch.Counts{Read: 2, Written: 2, Commits: 1, Rollbacks: 1})
	expect.Equal(t, run(t, repo, job, nil).Counts, batch.Counts{Read: 4, Written: 4, Commits: 2})
	expect.Equal(t, out.items, numbers(6))
}

func TestOneBadItemCostsOnlyItself(t *testing.T) {
	out, rejects := list[int]{refuse: failOn(errBoom, 7)}, list[batch.Reject[int]]{}
	report, err := runStep(t, batch.ChunkStep("copy", 10, batch.FromSlice(numbers(10)), checking(failOn(batch.ErrFiltered, 3, 6, 9)), &out).
		Skip(batch.Skip(1)).Rejects(&rejects))
	expect.Is(t, err, nil)
	expect.Equal(t, out.items, []int{1, 2, 4, 5, 8, 10})
	expect.Equal(t, report.Counts, batch.Counts{Read: 10, Filtered: 3, Written: 6, Skipped: 1, WriteSkipped: 1, Commits: 4, Rollbacks: 4})
	expect.Equal(t, fmt.Sprint(rejects.items, report.Skips()), "[{[copy] 7 write 7 boom boom}] [{[] 7 write {} boom boom}]")
}

func TestOneLimitCoversAllPhases(t *testing.T) {
	out, rejects := list[int]{refuse: failOn(errBoom, 6, 9)}, list[batch.Reject[int]]{}
	repo := batch.InMemory()
	job := batch.NewJob("job", batch.ChunkStep("copy", 20, upTo(12, failOn(errBoom, 2)), checking(failOn(errBoom, 4)), &out).
		Skip(batch.Skip(3)).Rejects(&rejects))
	_, err := job.Run(t.Context(), repo, nil)
	expect.Is(t, err, batch.ErrSkipLimit)
	expect.Says(t, err, "write item 9: the skip limit is reached (3): boom")

	total := run(t, repo, job, nil).Total
	total.Commits, total.Rollbacks = 0, 0
	expect.Equal(t, total, batch.Counts{Read: 11, Written: 8, Skipped: 4, ReadSkipped: 1, ProcessSkipped: 1, WriteSkipped: 2})
	expect.Equal(t, out.items, []int{1, 3, 5, 7, 8, 10, 11, 12})
	expect.Equal(t, fmt.Sprint(rejects.items), "[{[copy] 2 read 2 boom boom} {[copy] 4 process 4 boom boom} {[copy] 6 write 6 boom boom} {[copy] 9 write 9 boom boom}]")
}

func TestNothingIsSkippedUnasked(t *testing.T) {
	_, err := runStep(t, batch.ChunkStep("copy", 2, upTo(5, failOn(errBoom, 3)), nil, &list[int]{}))
	expect.Says(t, err, "read item 3: boom")
	_, err = runStep(t, batch.ChunkStep("copy", 2, upTo(5, failOn(nil)), checking(failOn(errBoom, 4)), &list[int]{}))
	expect.Says(t, err, "process item 4: boom")
	_, err = runStep(t, batch.ChunkStep("copy", 2, upTo(5, failOn(nil)), checking(failOn(batch.ErrDone, 5)), &list[int]{}))
	expect.Says(t, err, "process item 5: batch: no more chunks are needed")
	_, err = runStep(t, batch.ChunkStep("copy", 2, upTo(5, failOn(batch.Transient(errBoom), 3)), nil, &list[int]{}).Retry(batch.Retry(3)))
	expect.Says(t, err, "read item 3: boom")
}

func TestReaderThatAlwaysFailsHitsTheLimit(t *testing.T) {
	broken := batch.ReaderFunc[int](func(context.Context) (int, error) { return 0, errBoom })
	report, err := runStep(t, batch.ChunkStep("copy", 50, broken, nil, &list[int]{}).Skip(batch.Skip(150)))
	expect.Is(t, err, batch.ErrSkipLimit)
	expect.Equal(t, []int{int(report.Counts.ReadSkipped), len(report.Skips())}, []int{150, 100})
}

func TestRetryInEveryPhase(t *testing.T) {
	passing, next, retries := batch.Transient(errBoom), 0, trace{}
	source, flaky := positionless(&next, 6), failOnce(passing, 1)
	reader := batch.ReaderFunc[int](func(ctx context.Context) (int, error) {
		if err := flaky(next); err != nil {
			return 0, err
		}
		return source.Read(ctx)
	})
	out := list[int]{refuse: failOnce(passing, 5)}
	report, err := runStep(t, batch.ChunkStep("copy", 2, reader, checking(failOnce(passing, 3)), &out).
		Retry(batch.Retry(2).Backoff(0, 0).OnRetry(func(int, error) { retries.note("again") })).Skip(batch.Skip(9)))
	expect.Is(t, err, nil)
	expect.Equal(t, []any{out.items, report.Counts, retries.take()}, []any{numbers(6), batch.Counts{Read: 6, Written: 6, Commits: 3, Rollbacks: 1}, "again again again"})
}

func TestItemErrorsNeedNoBisection(t *testing.T) {
	var written []int
	busy := failOnce(batch.Transient(errBoom), 2)
	writer := batch.WriterFunc[int](func(_ context.Context, items []int) error {
		failed := batch.ItemErrors{}
		for i, n := range items {
			if n == 4 {
				failed[i] = errBoom
			} else if err := busy(n); err != nil {
				failed[i] = err
			} else {
				written = append(written, n)
			}
		}
		return failed
	})
	report, err := runStep(t, batch.ChunkStep("copy", 5, batch.FromSlice(numbers(5)), nil, writer).Retry(batch.Retry(2).Backoff(0, 0)).Skip(batch.Skip(1)))
	expect.Is(t, err, nil)
	expect.Equal(t, []any{written, report.Counts}, []any{[]int{1, 3, 5, 2}, batch.Counts{Read: 5, Written: 4, Skipped: 1, WriteSkipped: 1, Commits: 1}})
}

func TestReaderWithoutPosition(t *testing.T) {
	next, out := 0, list[int]{refuse: failOnce(errBoom, 5)}
	repo, step := batch.InMemory(), batch.ChunkStep("copy", 2, positionless(&next, 8), nil, &out)
	run(t, repo, batch.NewJob("job", step), errBoom)
	next = 0
	_, err := batch.NewJob("job", step).Run(t.Context(), repo, nil)
	expect.Says(t, err, "4 items were committed, but the reader saves no position")
	_, err = batch.NewJob("job", batch.ChunkStep("copy", 2, positionless(new(int), 3), nil, &out).Replay()).Run(t.Context(), repo, nil)
	expect.Says(t, err, "the source has changed: 4 items were committed, and it now ends after 3")
	run(t, repo, batch.NewJob("job", step.Replay()), nil)
	expect.Equal(t, out.items, numbers(8))
}

func TestSelfResumingReaderIsNeverAhead(t *testing.T) {
	out := list[int]{refuse: failOnce(errBoom, 3)}
	unwritten := batch.ReaderFunc[int](func(context.Context) (int, error) {
		if len(out.items) == 6 {
			return 0, io.EOF
		}
		return len(out.items) + 1, nil
	})
	repo, job := batch.InMemory(), batch.NewJob("job", batch.ChunkStep("copy", 1, unwritten, nil, &out).SelfResuming())
	run(t, repo, job, errBoom)
	run(t, repo, job, nil)
	expect.Equal(t, out.items, numbers(6))
}

func TestShrunkSource(t *testing.T) {
	for _, source := range []func(int) batch.Reader[int]{
		func(n int) batch.Reader[int] { return batch.FromSlice(numbers(n)) },
		func(n int) batch.Reader[int] { return upTo(n, failOn(nil)) },
	} {
		repo, out := batch.InMemory(), list[int]{refuse: failOnce(errBoom, 5)}
		run(t, repo, batch.NewJob("job", batch.ChunkStep("copy", 2, source(8), nil, &out)), errBoom)
		_, err := batch.NewJob("job", batch.ChunkStep("copy", 2, source(3), nil, &out)).Run(t.Context(), repo, nil)
		expect.Says(t, err, "the source has changed")
	}
}

// A handle is a reader that is a Stream only to be opened and closed.
type handle struct{ batch.Reader[int] }

func (handle) Open(context.Context, *batch.StepExecution, batch.ExecutionContext) error { return nil }
func (handle) Save(context.Context, *batch.ExecutionContext) error                      { return nil }
func (handle) Close() error                                                             { return nil }

func TestCheckpointThatDoesNotFit(t *testing.T) {
	out := &list[int]{}
	chunks := func(reader batch.Reader[int]) batch.Step { return batch.ChunkStep("copy", 2, reader, nil, out) }
	for want, steps := range map[string][2]batch.Step{
		"the reader saves no position":                       {chunks(handle{positionless(new(int), 8)}), chunks(handle{positionless(new(int), 8)})},
		"another kind of reader":                             {chunks(batch.FromSlice(numbers(8))), chunks(positionless(new(int), 8))},
		"that of a chunk step, and this is a partition step": {chunks(batch.FromSlice(numbers(8))), batch.PartitionStep("copy", blank(1), counter)},
	} {
		*out = list[int]{refuse: failOnce(errBoom, 5)}
		repo := batch.InMemory()
		run(t, repo, batch.NewJob("job", steps[0]), errBoom)
		_, err := batch.NewJob("job", steps[1]).Run(t.Context(), repo, nil)
		expect.Says(t, err, want)
		expect.Equal(t, out.items, numbers(4))
	}
}

func TestWorkersKeepOrder(t *testing.T) {
	var out list[string]
	format := batch.ProcessorFunc[int, string](func(_ context.Context, n int) (string, error) { return fmt.Sprint(n), nil })
	_, err := runStep(t, batch.ChunkStep("format", 7, batch.FromSlice(numbers(1000)), format, &out).Workers(4))
	expect.Is(t, err, nil)
	expect.Equal(t, fmt.Sprint(out.items), fmt.Sprint(numbers(1000)))
}

func TestShortChunkDoesNotEndTheStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out list[int]
		slow := upTo(9, func(int) error { time.Sleep(time.Second); return nil })
		report, err := runStep(t, batch.ChunkStep("copy", 100, slow, nil, &out).MaxWait(3*time.Second))
		expect.Is(t, err, nil)
		expect.Equal(t, []any{out.items, report.Counts.Commits}, []any{numbers(9), int64(3)})
	})
}

func TestMisbuiltChunkStep(t *testing.T) {
	_, err := runStep(t, batch.ChunkStep("copy", 0, batch.FromSlice([]int{1}), nil, &list[int]{}))
	expect.Says(t, err, "the chunk size is 0")
	_, err = runStep(t, batch.ChunkStep("copy", 1, batch.FromSlice([]int{1}), nil, &list[string]{}))
	expect.Says(t, err, "a processor must turn int into string")
}

func BenchmarkChunkStep(b *testing.B) {
	same := batch.ProcessorFunc[int, int](func(_ context.Context, n int) (int, error) { return n, nil })
	discard := batch.WriterFunc[int](func(context.Context, []int) error { return nil })
	report, err := runStep(b, batch.ChunkStep("noop", 500, positionless(new(int), b.N), same, discard))
	expect.Is(b, err, nil)
	expect.Equal(b, report.Counts.Written, int64(b.N))
}
