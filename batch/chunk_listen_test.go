package batch_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestItemListener(t *testing.T) {
	var reads, processes, writes, retries, skips trace
	out := list[int]{refuse: failOn(errBoom, 4)}
	_, err := runStep(t, batch.ChunkStep("copy", 9, upTo(4, failOn(errBoom, 2)), checking(failOnce(batch.Transient(errBoom), 3)), &out).
		Retry(batch.Retry(2).Backoff(0, 0).OnRetry(func(int, error) { retries.note("policy") })).Skip(batch.Skip(2)).
		Listen(batch.ItemListener[int, int]{}).
		Listen(batch.ItemListener[int, int]{
			BeforeRead:    func(context.Context) { reads.note(">") },
			AfterRead:     func(_ context.Context, n int, err error) { reads.note(fmt.Sprint(n, err)) },
			BeforeProcess: func(_ context.Context, n int) { processes.note(fmt.Sprint(n, ">")) },
			AfterProcess:  func(_ context.Context, _, n int, err error) { processes.note(fmt.Sprint(n, err)) },
			BeforeWrite:   func(_ context.Context, items []int) { writes.note(fmt.Sprint(items)) },
			AfterWrite:    func(_ context.Context, _ []int, err error) { writes.note(fmt.Sprint(err)) },
			OnRetry: func(_ context.Context, phase batch.Phase, attempt int, _ error) {
				retries.note(fmt.Sprint(phase, attempt))
			},
			OnSkip: func(_ context.Context, r batch.Reject[int]) { skips.note(fmt.Sprint(r.Phase, r.Item)) },
		}))
	expect.Is(t, err, nil)
	expect.Equal(t, []string{reads.take(), processes.take(), writes.take(), retries.take(), skips.take()}, []string{
		"> 1 <nil> > 2 boom > 3 <nil> > 4 <nil> >",
		"1> 1 <nil> 3> 3 boom 3> 3 <nil> 4> 4 <nil>",
		"[1 3 4] boom [1] <nil> [3 4] boom [3] <nil> [4] boom",
		"policy process1",
		"read2 write4",
	})
}

func TestSkipListenerNeverHearsTwice(t *testing.T) {
	for call, fired := int64(1), true; fired; call++ {
		var skips trace
		job := batch.NewJob("job", batch.ChunkStep("copy", 2, batch.FromSlice(numbers(4)), checking(failOn(errBoom, 2, 3)), &tape[int]{}).
			Skip(batch.Skip(2)).Listen(batch.ItemListener[int, int]{
			OnSkip: func(_ context.Context, r batch.Reject[int]) { skips.note(fmt.Sprint(r.Item)) },
		}))
		repo := batch.InMemory()
		faulty := batchtest.WithFault(repo, batchtest.Fault{Call: call})
		_, _ = job.Run(t.Context(), faulty, nil)
		got, _ := job.Run(t.Context(), repo, nil)
		expect.Equal(t, []any{got.Status, skips.take()}, []any{batch.Completed, "2 3"})
		fired = faulty.Fired()
	}
}
