package batch_test

import (
	"context"
	"testing"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func statuses(t *testing.T, repo batch.Repository) (all []batch.Status) {
	t.Helper()
	history, err := batch.History(t.Context(), repo, "")
	expect.Is(t, err, nil)
	for _, run := range history {
		all = append(all, run.Status)
	}
	return all
}

func TestWhileRunning(t *testing.T) {
	var tr trace
	repo := batch.InMemory()
	job := batch.NewJob("job", batch.NewStep("a", func(ctx context.Context, e *batch.StepExecution) error {
		run(t, repo, batch.NewJob("job"), batch.ErrAlreadyRunning)
		expect.Is(t, batch.Abandon(ctx, repo, "job", nil), batch.ErrAlreadyRunning)
		expect.Equal(t, []any{statuses(t, repo), e.Stopping()}, []any{[]batch.Status{batch.Started}, false})
		expect.Is(t, batch.Stop(ctx, repo, "job", nil), nil)
		expect.Equal(t, []any{statuses(t, repo), e.Stopping()}, []any{[]batch.Status{batch.Stopping}, true})
		return e.Commit(ctx, batch.Counts{Written: 1})
	}), tr.step("b"))
	got := run(t, repo, job, batch.ErrStopped)
	expect.Equal(t, []any{got.Step("a").Status, got.Counts.Written, tr.take()}, []any{batch.Stopped, int64(1), ""})
	expect.Is(t, batch.Stop(t.Context(), repo, "job", nil), batch.ErrNotRunning)
	expect.Is(t, batch.Stop(t.Context(), repo, "other", nil), batch.ErrNoInstance)
}

func TestAbandonIsFinal(t *testing.T) {
	repo, job := batch.InMemory(), batch.NewJob("job", new(trace).step("a", errBoom))
	run(t, repo, job, errBoom)
	expect.Is(t, batch.Abandon(t.Context(), repo, "job", nil), nil)
	expect.Equal(t, run(t, repo, job, batch.ErrAlreadyComplete).Status, batch.Abandoned)
	expect.Is(t, batch.Abandon(t.Context(), repo, "job", nil), batch.ErrAlreadyComplete)
}

func TestPruneKeepsUnfinishedAndRecent(t *testing.T) {
	repo := batch.InMemory()
	run(t, repo, batch.NewJob("done"), nil)
	run(t, repo, batch.NewJob("failed", new(trace).step("a", errBoom)), errBoom)
	for want, age := range []time.Duration{time.Hour, -time.Hour} {
		pruned, err := batch.Prune(t.Context(), repo, "", time.Now().Add(-age))
		expect.Is(t, err, nil)
		expect.Equal(t, pruned, want)
	}
	expect.Equal(t, statuses(t, repo), []batch.Status{batch.Failed})
}

func TestRunNext(t *testing.T) {
	repo, job := batch.InMemory(), batch.NewJob("job", new(trace).step("a", errBoom))
	var ids []int64
	for _, want := range []error{errBoom, nil, errBoom} {
		got, err := job.RunNext(t.Context(), repo, batch.Sequence("run"))
		expect.Is(t, err, want)
		ids = append(ids, got.Params.Int("run"))
	}
	expect.Equal(t, ids, []int64{1, 1, 2})
}
