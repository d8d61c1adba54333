package batch_test

import (
	"context"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestMostSpecificTransitionWins(t *testing.T) {
	for code, want := range map[string]string{"CAT": "CAT", "COT": "C?T", "COAT": "C*T", "COW": "C*", "D.G": "*", "DOGS": "????"} {
		patterns := []string{"*", "C*", "C?T", "CAT", "C*T", "????"}
		for shift := range patterns {
			var tr trace
			steps := []batch.Step{tr.step("a", code)}
			for _, p := range patterns {
				steps = append(steps, tr.step(p))
			}
			job := batch.NewJob("job", steps...)
			for i := range patterns {
				p := patterns[(i+shift)%len(patterns)]
				job = job.On("a", p, batch.GoTo(p)).On(p, "*", batch.End())
			}
			run(t, batch.InMemory(), job, nil)
			expect.Equal(t, tr.take(), "a "+want)
		}
	}
}

func TestEndings(t *testing.T) {
	var tr trace
	job := batch.NewJob("job", tr.step("a", "EMPTY"), tr.step("b"))
	for _, c := range []struct {
		job         batch.Job
		status      batch.Status
		ran, reason string
	}{
		{job, batch.Completed, "a b", ""},
		{job.On("a", "*", batch.Next()), batch.Completed, "a b", ""},
		{job.On("a", "EMPTY", batch.End()), batch.Completed, "a", ""},
		{job.On("a", "EMPTY", batch.Fail()), batch.Failed, "a", `step "a" ended with "EMPTY", which fails the job`},
		{job.On("a", "COMPLETED", batch.Next()), batch.Failed, "a", `step "a" ended with "EMPTY", which no transition matches`},
	} {
		got, _ := c.job.Run(t.Context(), batch.InMemory(), nil)
		expect.Equal(t, []any{got.Status, tr.take(), got.Failure}, []any{c.status, c.ran, c.reason})
	}
}

func TestStopAndRestart(t *testing.T) {
	var tr trace
	repo, job := batch.InMemory(), batch.NewJob("job", tr.step("a"), tr.step("b"), tr.step("c", errBoom)).On("a", "*", batch.StopAndRestart("c"))
	expect.Equal(t, run(t, repo, job, batch.ErrStopped).Status, batch.Stopped)
	run(t, repo, job, errBoom)
	run(t, repo, job, nil)
	expect.Equal(t, tr.take(), "a c c")
}

func TestRoutedFailureIsAbandoned(t *testing.T) {
	var tr trace
	repo := batch.InMemory()
	job := batch.NewJob("job", tr.step("a", errBoom), tr.step("b"), tr.step("mend", errBoom)).On("a", "FAILED", batch.GoTo("mend"))
	run(t, repo, job, errBoom)
	expect.Equal(t, run(t, repo, job, nil).Step("a").Status, batch.Abandoned)
	expect.Equal(t, tr.take(), "a mend mend")
}

func TestStopIsNotRouted(t *testing.T) {
	run(t, batch.InMemory(), batch.NewJob("job", new(trace).step("a", batch.ErrStopped)).On("a", "*", batch.End()), batch.ErrStopped)
}

func TestOldExitCodeDrivesTheRestart(t *testing.T) {
	var tr trace
	repo, job := batch.InMemory(), batch.NewJob("job", tr.step("a", "X"), tr.step("b"), tr.step("c", errBoom)).On("a", "X", batch.GoTo("c"))
	run(t, repo, job, errBoom)
	run(t, repo, job, nil)
	expect.Equal(t, tr.take(), "a c c")
}

// loopingJob runs a and b three times, and then c.
func loopingJob(a, b, c batch.Step) batch.Job {
	again := batch.Decider("again", func(_ context.Context, e *batch.StepExecution) (string, error) {
		if e.Sibling("b").Total.Written < 3 {
			return "YES", nil
		}
		return "NO", nil
	})
	return batch.NewJob("job", a, b, again, c).On("again", "YES", batch.GoTo("a")).On("again", "NO", batch.Next())
}

func TestLoopResumesInItsRound(t *testing.T) {
	var tr trace
	repo := batch.InMemory()
	job := loopingJob(tr.step("a", nil, errBoom), batch.NewJob("b", tr.step("b1", nil, nil, errBoom), batch.TaskletStep("b2", countTo(1, nil))), tr.step("c"))
	for _, want := range []string{"a b1 a", "a b1 a b1"} {
		run(t, repo, job, errBoom)
		expect.Equal(t, tr.take(), want)
	}
	expect.Equal(t, run(t, repo, job, nil).Total.Written, 3)
	expect.Equal(t, tr.take(), "b1 c")
}

func TestSplit(t *testing.T) {
	var tr trace
	var both sync.WaitGroup
	both.Add(2)
	meet := batch.NewStep("meet", func(context.Context, *batch.StepExecution) error {
		both.Done()
		both.Wait()
		return nil
	})
	repo, job := batch.InMemory(), batch.NewJob("job", batch.Split("split",
		batch.NewJob("left", meet, tr.step("a", errBoom)),
		batch.NewJob("right", meet, tr.step("b", batch.ErrStopped, batch.ErrStopped)),
		tr.step("c", "CUSTOM")))
	expect.Equal(t, run(t, repo, job, errBoom).Status, batch.Failed)
	expect.Equal(t, run(t, repo, job, batch.ErrStopped).Status, batch.Stopped)
	tr.take()
	expect.Equal(t, []string{run(t, repo, job, nil).Step("split").ExitCode, tr.take()}, []string{"CUSTOM", "b"})
}

func TestJobStepResumesTheSameChild(t *testing.T) {
	child := batch.NewJob("child", batch.TaskletStep("count", countTo(4, map[int64]error{3: errBoom})))
	repo, job := batch.InMemory(), batch.NewJob("job", batch.JobStep(child, func(e *batch.StepExecution) batch.Params {
		return batch.Params{"attempt": e.Attempt()}
	}))
	run(t, repo, job, errBoom)
	expect.Equal(t, run(t, repo, job, nil).Total.Written, 4)
	history, err := batch.History(t.Context(), repo, "child")
	expect.Is(t, err, nil)
	expect.Equal(t, []any{len(history), history[1].Number, history[1].Params.Int("attempt")}, []any{2, 2, int64(1)})
}

func TestStopReachesJobStep(t *testing.T) {
	repo := batch.InMemory()
	child := batch.NewJob("child", batch.NewStep("wait", func(ctx context.Context, e *batch.StepExecution) error {
		expect.Is(t, batch.Stop(ctx, repo, "job", nil), nil)
		<-e.StopAsked()
		return batch.ErrStopped
	}))
	expect.Equal(t, run(t, repo, batch.NewJob("job", batch.JobStep(child, nil)), batch.ErrStopped).Status, batch.Stopped)
}
