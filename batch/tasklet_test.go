package batch_test

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

// countTo returns a tasklet that counts one a call, and fails once at each of the given numbers.
func countTo(last int64, failures map[int64]error) batch.Tasklet {
	return batch.TaskletFunc(func(_ context.Context, c *batch.Contribution, chunk *batch.ChunkContext) (batch.RepeatStatus, error) {
		n := chunk.Context.IntOr("n", 0) + 1
		chunk.Context.SetInt("n", n)
		c.AddWritten(1)
		if err := failures[n]; err != nil {
			delete(failures, n)
			return batch.Continuable, err
		}
		if n < last {
			return batch.Continuable, nil
		}
		return batch.Finished, nil
	})
}

func TestTaskletRollsBackOneCall(t *testing.T) {
	repo, job := batch.InMemory(), batch.NewJob("job", batch.TaskletStep("count", countTo(5, map[int64]error{3: errBoom})))
	first := run(t, repo, job, errBoom).Step("count")
	expect.Equal(t, []any{first.Counts, first.Context.Int("n")}, []any{batch.Counts{Written: 2, Commits: 2, Rollbacks: 1}, int64(2)})
	expect.Equal(t, run(t, repo, job, nil).Counts, batch.Counts{Written: 3, Commits: 3})
}

func TestTaskletRetriesFromTheSameContext(t *testing.T) {
	report, err := runStep(t, batch.TaskletStep("count", countTo(3, map[int64]error{2: batch.Transient(errBoom)})).Retry(batch.Retry(2).Backoff(0, 0)))
	expect.Is(t, err, nil)
	expect.Equal(t, report.Counts, batch.Counts{Written: 3, Commits: 3, Rollbacks: 1})
}

func TestTaskletStopsBetweenCalls(t *testing.T) {
	repo := batch.InMemory()
	job := batch.NewJob("job", batch.TaskletStep("count", countTo(2, nil))).Listen(batch.Listener{
		AfterCommit: func(ctx context.Context, _ *batch.StepExecution, _ batch.Counts) {
			expect.Is(t, batch.Stop(ctx, repo, "job", nil), nil)
		},
	})
	expect.Equal(t, run(t, repo, job, batch.ErrStopped).Counts.Written, 1)
	expect.Equal(t, run(t, repo, job, nil).Total.Written, 2)
}

func TestTransactionNeedsATransactor(t *testing.T) {
	_, err := runStep(t, batch.TaskletStep("count", countTo(1, nil)).InTransaction())
	expect.Says(t, err, "no transaction to share")
}

func TestRetryPolicy(t *testing.T) {
	passing := batch.Transient(errBoom)
	for name, c := range map[string]struct {
		policy batch.RetryPolicy
		err    error
		calls  int
	}{
		"zero":       {batch.RetryPolicy{}, passing, 1},
		"transient":  {batch.Retry(3), passing, 3},
		"lasting":    {batch.Retry(3), errBoom, 1},
		"classifier": {batch.Retry(4).If(func(error) bool { return true }), errBoom, 4},
		"fenced":     {batch.Retry(4).If(func(error) bool { return true }), batch.ErrFenced, 1},
		"success":    {batch.Retry(3), batch.Transient(nil), 1},
	} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			expect.Is(t, c.policy.Backoff(0, 0).Do(t.Context(), func() error { calls++; return c.err }), c.err)
			expect.Equal(t, calls, c.calls)
		})
	}
}

func TestBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		fail := func() error { times = append(times, time.Now()); return batch.Transient(errBoom) }
		expect.Says(t, batch.Retry(6).Backoff(time.Second, 5*time.Second).Do(t.Context(), fail), "after 6 attempts: boom")
		for i, most := range []float64{1, 2, 4, 5, 5} {
			if wait := times[i+1].Sub(times[i]).Seconds(); wait > most || wait < most/2 {
				t.Errorf("wait %d took %v", i+1, wait)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		err := batch.Retry(6).OnRetry(func(int, error) { cancel() }).Do(ctx, fail)
		expect.Equal(t, []bool{errors.Is(err, context.Canceled), errors.Is(err, errBoom), len(times) == 7}, []bool{true, true, true})
	})
}

func TestSkipPolicy(t *testing.T) {
	skips := func(p batch.SkipPolicy, err error, before int64) bool { return p.Check(err, before) == nil }
	all := batch.Skip(2).If(func(error) bool { return true })
	expect.Equal(t, []bool{
		skips(batch.SkipPolicy{}, errBoom, 0), skips(batch.Skip(2), errBoom, 1), skips(batch.Skip(2), errBoom, 2),
		skips(batch.Skip(2), batch.Transient(errBoom), 0), skips(all, batch.Transient(errBoom), 0),
		skips(all, context.Canceled, 0), skips(all, &batch.PanicError{}, 0), skips(batch.Skip(2), syscall.ENOSPC, 0),
	}, []bool{false, true, false, false, true, false, false, false})
}
