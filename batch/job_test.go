package batch_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestIdentity(t *testing.T) {
	noon := time.Date(2027, 1, 2, 12, 0, 0, 1, time.UTC)
	for name, c := range map[string]struct {
		first, second batch.Params
		want          error
	}{
		"none":            {nil, batch.Params{}, batch.ErrAlreadyComplete},
		"integer widths":  {batch.Params{"a": 1}, batch.Params{"a": uint8(1)}, batch.ErrAlreadyComplete},
		"time zones":      {batch.Params{"a": noon}, batch.Params{"a": noon.In(time.FixedZone("", 3600))}, batch.ErrAlreadyComplete},
		"non-identifying": {batch.Params{"a": batch.NonIdentifying(1)}, batch.Params{"a": batch.NonIdentifying(2)}, batch.ErrAlreadyComplete},
		"value":           {batch.Params{"a": 1 << 53}, batch.Params{"a": 1<<53 + 1}, nil},
		"type":            {batch.Params{"a": 1}, batch.Params{"a": "1"}, nil},
		"name":            {batch.Params{"a": 1}, batch.Params{"b": 1}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			repo, job := batch.InMemory(), batch.NewJob("job")
			_, err := job.Run(t.Context(), repo, c.first)
			expect.Is(t, err, nil)
			_, err = job.Run(t.Context(), repo, c.second)
			expect.Is(t, err, c.want)
		})
	}
}

func TestParamsSurviveStorage(t *testing.T) {
	repo, now := batch.InMemory(), time.Now()
	_, err := batch.NewJob("job").Run(t.Context(), repo, batch.Params{
		"s": "~a:b", "i": int64(math.MinInt64), "f": 0.1, "b": batch.NonIdentifying(true), "t": now,
	})
	expect.Is(t, err, nil)
	history, err := batch.History(t.Context(), repo, "job")
	expect.Is(t, err, nil)
	p := history[0].Params
	expect.Equal(t, []any{p.String("s"), p.Int("i"), p.Float("f"), p.Bool("b"), p.Time("t")}, []any{"~a:b", int64(math.MinInt64), 0.1, true, now})
}

func TestBadLaunchStoresNothing(t *testing.T) {
	a := new(trace).step("a")
	for want, c := range map[string]struct {
		job    batch.Job
		params batch.Params
	}{
		`parameter "p": cannot store this []int`:  {batch.NewJob("job"), batch.Params{"p": []int{1}}},
		`parameter "p": cannot store this uint64`: {batch.NewJob("job"), batch.Params{"p": uint64(math.MaxUint64)}},
		`invalid parameters: no string "day"`:     {job: batch.NewJob("job").Validate(func(p batch.Params) error { return errors.New(p.String("day")) })},
		"needs a name":                            {job: batch.NewJob("")},
		`two steps are named "a"`:                 {job: batch.NewJob("job", a, a)},
		"step 2 is nil":                           {job: batch.NewJob("job", a, nil)},
		`there is no step "b"`:                    {job: batch.NewJob("job", a).On("a", "*", batch.GoTo("b"))},
		"given twice":                             {job: batch.NewJob("job", a).On("a", "*", batch.End()).On("a", "*", batch.Fail())},
	} {
		repo := batch.InMemory()
		_, err := c.job.Run(t.Context(), repo, c.params)
		expect.Says(t, err, want)
		instances, _ := repo.Instances(t.Context(), "")
		expect.Equal(t, len(instances), 0)
	}
}

func TestRestart(t *testing.T) {
	var tr trace
	repo := batch.InMemory()
	job := batch.NewJob("job", tr.step("a"), batch.Configure(tr.step("always")).AllowStartIfComplete(), tr.step("b", errBoom, batch.ErrStopped), tr.step("c"))
	first, err := job.Run(t.Context(), repo, nil)
	expect.Equal(t, err.Error(), `step "b": boom`)
	expect.Equal(t, []any{tr.take(), first.Status, first.Step("b").Failure, first.Step("c").Status}, []any{"a always b", batch.Failed, "boom", batch.Status("")})
	run(t, repo, job.NoRestart(), batch.ErrNotRestartable)
	expect.Equal(t, []any{run(t, repo, job, batch.ErrStopped).Status, tr.take()}, []any{batch.Stopped, "always b"})
	last := run(t, repo, job, nil)
	expect.Equal(t, []any{tr.take(), last.Number, last.InstanceID, last.Step("a").Ran, last.Step("a").Status}, []any{"always b c", 3, first.InstanceID, false, batch.Completed})
	expect.Equal(t, run(t, repo, job, batch.ErrAlreadyComplete).Status, batch.Completed)
	expect.Equal(t, tr.take(), "")
}

func TestContextOnRestart(t *testing.T) {
	var seen []int64
	counter := batch.NewStep("counter", func(ctx context.Context, e *batch.StepExecution) error {
		seen = append(seen, e.Context.IntOr("n", 0), e.Total().Read)
		e.Context.SetInt("n", 7)
		expect.Is(t, e.Commit(ctx, batch.Counts{Read: 5}), nil)
		e.Context.SetInt("n", 8)
		if e.Attempt() == 1 {
			return errBoom
		}
		return e.Commit(ctx, batch.Counts{Read: -1})
	})
	repo, job := batch.InMemory(), batch.NewJob("job", batch.Configure(counter).AllowStartIfComplete(), new(trace).step("b", errBoom))
	run(t, repo, job, errBoom)
	second := run(t, repo, job, errBoom).Step("counter")
	run(t, repo, job, nil)
	expect.Equal(t, seen, []int64{0, 0, 7, 5, 0, 9})
	expect.Equal(t, []batch.Counts{second.Counts, second.Total}, []batch.Counts{{Read: 4, Commits: 2}, {Read: 9, Commits: 3}})
}

func TestStartLimit(t *testing.T) {
	var tr trace
	repo := batch.InMemory()
	job := batch.NewJob("job", batch.Configure(tr.step("a", errBoom, errBoom)).StartLimit(2)).On("a", "FAILED", batch.Fail())
	run(t, repo, job, errBoom)
	run(t, repo, job, errBoom)
	expect.Equal(t, []any{run(t, repo, job, batch.ErrStartLimit).Status, tr.take()}, []any{batch.Failed, "a a"})
}

func TestJobThatRunsNoStepIsNoop(t *testing.T) {
	var tr trace
	repo := batch.InMemory()
	run(t, repo, batch.NewJob("job", tr.step("a"), tr.step("b", errBoom)), errBoom)
	expect.Equal(t, run(t, repo, batch.NewJob("job", tr.step("a")), nil).ExitCode, batch.Noop)
}

func TestAbruptEnds(t *testing.T) {
	for want, fn := range map[string]func(*batch.StepExecution){
		"panic: oops": func(*batch.StepExecution) { panic("oops") },
		`step "s": no integer "min" in the execution context`: func(e *batch.StepExecution) { e.Context.Int("min") },
		`no string "n"`: func(e *batch.StepExecution) { e.Context.SetInt("n", 1); _ = e.Context.String("n") },
	} {
		report, err := runStep(t, batch.NewStep("s", func(_ context.Context, e *batch.StepExecution) error { fn(e); return nil }))
		expect.Says(t, err, want)
		expect.Equal(t, report.Status, batch.Failed)
	}
}

func TestGoexitReleasesTheInstance(t *testing.T) {
	repo, done := batch.InMemory(), make(chan struct{})
	job := batch.NewJob("job", batch.NewStep("s", func(_ context.Context, e *batch.StepExecution) error {
		if e.Attempt() == 1 {
			runtime.Goexit()
		}
		return nil
	}))
	go func() {
		defer close(done)
		_, err := job.Run(t.Context(), repo, nil)
		t.Errorf("Run returned %v", err)
	}()
	<-done
	expect.Equal(t, run(t, repo, job, nil).Number, 2)
}

func TestStopJoinedWithFailureFails(t *testing.T) {
	report, _ := runStep(t, new(trace).step("s", errors.Join(batch.ErrStopped, errBoom)))
	expect.Equal(t, report.Status, batch.Failed)
}

func TestCancelKeepsTheCheckpointAndIsNotRouted(t *testing.T) {
	var tr trace
	ctx, cancel := context.WithCancel(t.Context())
	got, err := batch.NewJob("job", batch.NewStep("a", func(ctx context.Context, e *batch.StepExecution) error {
		cancel()
		return e.Commit(ctx, batch.Counts{Written: 1})
	}), tr.step("b")).On("a", "*", batch.End()).Run(ctx, batch.InMemory(), nil)
	expect.Is(t, err, context.Canceled)
	expect.Equal(t, []any{got.Status, got.Counts.Written, tr.take()}, []any{batch.Failed, int64(1), ""})
}

func TestListeners(t *testing.T) {
	var tr trace
	listener := batch.Listener{
		BeforeJob:   func(context.Context, batch.Params) error { tr.note("job"); return nil },
		AfterJob:    func(_ context.Context, run batch.Execution, _ error) { tr.note(string(run.Status)) },
		BeforeStep:  func(_ context.Context, e *batch.StepExecution) error { tr.note("<" + e.Name()); return nil },
		AfterStep:   func(_ context.Context, e *batch.StepExecution, _ error) error { tr.note(e.Name() + ">"); return nil },
		AfterCommit: func(context.Context, *batch.StepExecution, batch.Counts) { tr.note("commit") },
		OnRollback:  func(_ context.Context, _ *batch.StepExecution, err error) { tr.note(err.Error()) },
	}
	job := batch.NewJob("job", batch.NewJob("inner", batch.TaskletStep("a", countTo(3, map[int64]error{2: errBoom})))).Listen(listener)
	run(t, batch.InMemory(), job, errBoom)
	expect.Equal(t, tr.take(), "job <inner <a commit boom a> inner> FAILED")

	refuse := batch.Listener{AfterStep: func(context.Context, *batch.StepExecution, error) error { return errBoom }}
	report, err := runStep(t, batch.Configure(tr.step("a")).Listen(refuse))
	expect.Is(t, err, errBoom)
	expect.Equal(t, report.Status, batch.Failed)
}

func TestPromotedKeysSurviveRestart(t *testing.T) {
	var got []int64
	repo, job := batch.InMemory(), batch.NewJob("job",
		batch.NewStep("a", func(ctx context.Context, e *batch.StepExecution) error {
			e.Context.SetInt("total", 42)
			expect.Says(t, e.Promote(ctx, "absent"), `"absent"`)
			return e.Promote(ctx, "total")
		}),
		new(trace).step("b", errBoom),
		batch.NewStep("c", func(_ context.Context, e *batch.StepExecution) error {
			got = []int64{e.JobContext().Int("total"), e.Sibling("a").Context.Int("total")}
			return nil
		}))
	run(t, repo, job, errBoom)
	run(t, repo, job, nil)
	expect.Equal(t, got, []int64{42, 42})
}

func TestPlainJobStartsNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	_, err := runStep(t, batch.NewStep("s", func(context.Context, *batch.StepExecution) error {
		if now := runtime.NumGoroutine(); now > before {
			t.Errorf("%d goroutines, up from %d", now, before)
		}
		return nil
	}))
	expect.Is(t, err, nil)
}

func BenchmarkOneStepJob(b *testing.B) {
	step := batch.NewStep("s", func(ctx context.Context, e *batch.StepExecution) error { return e.Commit(ctx, batch.Counts{Read: 1}) })
	b.ReportAllocs()
	for b.Loop() {
		if _, err := batch.NewJob("j", step).Run(b.Context(), batch.InMemory(), nil); err != nil {
			b.Fatal(err)
		}
	}
}
