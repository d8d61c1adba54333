package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func bounds(partitions []batch.Partition) (all [][2]int64) {
	for _, p := range partitions {
		all = append(all, [2]int64{p.Context.Int("min"), p.Context.Int("max")})
	}
	return all
}

func TestSimplePartitioner(t *testing.T) {
	for _, c := range []struct {
		low, high int64
		grid      int
		want      [][2]int64
	}{
		{1, 10, 4, [][2]int64{{1, 3}, {4, 6}, {7, 9}, {10, 10}}},
		{1, 9, 4, [][2]int64{{1, 3}, {4, 6}, {7, 9}}},
		{5, 6, 9, [][2]int64{{5, 5}, {6, 6}}},
		{math.MinInt64, math.MaxInt64, 1, [][2]int64{{math.MinInt64, math.MaxInt64}}},
		{math.MinInt64, math.MaxInt64, 2, [][2]int64{{math.MinInt64, -1}, {0, math.MaxInt64}}},
		{2, 1, 4, nil},
		{1, 2, 0, nil},
	} {
		got, err := batch.SimplePartitioner(c.low, c.high).Partition(t.Context(), c.grid)
		expect.Equal(t, []any{bounds(got), err != nil}, []any{c.want, c.want == nil})
	}
}

func TestRangesHoldEachValueOnce(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		low, grid := rapid.Int64().Draw(r, "low"), rapid.IntRange(1, 50).Draw(r, "grid")
		high := rapid.Int64Min(low).Draw(r, "high")
		got, err := batch.SimplePartitioner(low, high).Partition(t.Context(), grid)
		for _, b := range bounds(got) {
			if b[0] != low || b[1] < b[0] {
				r.Fatalf("got %v", bounds(got))
			}
			low = b[1] + 1
		}
		if err != nil || low-1 != high || len(got) > grid {
			r.Fatalf("got %v, %v", bounds(got), err)
		}
	})
}

func TestFilePartitioner(t *testing.T) {
	t.Chdir(t.TempDir())
	expect.Is(t, errors.Join(os.WriteFile("b.csv", nil, 0o600), os.WriteFile("a.csv", nil, 0o600), os.Mkdir("dir.csv", 0o700)), nil)
	got, err := batch.FilePartitioner("."+string(filepath.Separator)+"b.csv", "*.csv").Partition(t.Context(), 1)
	expect.Is(t, err, nil)
	expect.Equal(t, []any{len(got), got[0].Context.String("file"), got[1].Context.String("file")}, []any{2, "a.csv", "b.csv"})
	_, err = batch.FilePartitioner("*.json").Partition(t.Context(), 1)
	expect.Is(t, err, os.ErrNotExist)
}

// outer is a custom step with a partition step as its child, as a flow is.
type outer struct {
	parts  batch.PartitionedStep
	report *batch.Report
}

func (outer) Name() string { return "outer/step" }

func (o outer) Execute(ctx context.Context, e *batch.StepExecution) (err error) {
	e.Context.SetString("plan", "saved")
	if err := e.Commit(ctx, batch.Counts{}); err != nil {
		return err
	}
	*o.report, err = e.RunChild(ctx, o.parts)
	return err
}

func (o outer) Locate(_ context.Context, e *batch.StepExecution, _ string) (batch.Step, error) {
	_ = e.Context.String("plan")
	return o.parts, nil
}

type handlerFunc func(context.Context, []*batch.Task) error

func (f handlerFunc) Handle(ctx context.Context, tasks []*batch.Task) error { return f(ctx, tasks) }

// byAddress runs each task as another process would, from its encoded address alone.
func byAddress(repo batch.Repository, job *batch.Job) batch.Handler {
	return handlerFunc(func(ctx context.Context, tasks []*batch.Task) error {
		for _, task := range tasks {
			var at batch.Address
			text, err := json.Marshal(task.Address)
			if err = errors.Join(err, json.Unmarshal(text, &at)); err != nil {
				return err
			}
			if err := batch.RunPartition(ctx, repo, *job, at); err != nil {
				task.Fail(err)
			}
		}
		return nil
	})
}

func TestRestartFollowsTheSavedPlan(t *testing.T) {
	for _, remote := range []bool{false, true} {
		var tr trace
		var job batch.Job
		var report batch.Report
		repo, failures := batch.InMemory(), map[string]map[int64]error{"partition1": {2: errBoom}}
		build := func(high int64, grid int) {
			parts := batch.PartitionStep("parts", batch.SimplePartitioner(1, high), func(p batch.Partition) batch.Step {
				tr.note(fmt.Sprint(p.Index, ":", p.Context.Int("max")))
				return batch.TaskletStep("ignored", countTo(p.Context.Int("max"), failures[p.Name]))
			}).GridSize(grid).Executor(batch.Sequential())
			if remote {
				parts = parts.Handler(byAddress(repo, &job))
			}
			job = batch.NewJob("job", batch.Split("split", batch.Configure(outer{parts, &report}).StartLimit(5)))
		}
		build(6, 3)
		_, err := job.Run(t.Context(), repo, nil)
		expect.Equal(t, err.Error(), `step "split": step "outer/step": step "parts": step "partition1": boom`)
		expect.Equal(t, []any{tr.take(), report.Status, report.Counts.Written}, []any{"0:2 1:4 2:6", batch.Failed, int64(9)})
		build(100, 7)
		got := run(t, repo, job, nil)
		expect.Equal(t, []any{tr.take(), got.Counts.Written, got.Total.Written, len(report.Steps)}, []any{"1:4", int64(3), int64(12), 3})
		for i, p := range report.Steps {
			expect.Equal(t, []any{p.Name, p.Context.Int("n"), p.Ran}, []any{fmt.Sprint("partition", i), int64(2*i + 2), i == 1})
		}
	}
}

func TestPartitionOutcomesMerge(t *testing.T) {
	for _, c := range []struct {
		outcomes []any
		status   batch.Status
		exitCode string
	}{
		{nil, batch.Completed, "COMPLETED"},
		{[]any{nil, batch.Noop}, batch.Completed, "NOOP"},
		{[]any{batch.Noop, "CUSTOM", nil}, batch.Completed, "CUSTOM"},
		{[]any{nil, batch.ErrStopped}, batch.Stopped, "STOPPED"},
		{[]any{batch.ErrStopped, errBoom, "CUSTOM"}, batch.Failed, "FAILED"},
	} {
		var tr trace
		report, _ := runStep(t, batch.PartitionStep("parts", blank(len(c.outcomes)), func(p batch.Partition) batch.Step {
			return tr.step(p.Name, c.outcomes[p.Index])
		}))
		expect.Equal(t, []any{report.Status, report.ExitCode, len(tr.names)}, []any{c.status, c.exitCode, len(c.outcomes)})
	}
}

func blank(n int) batch.Partitioner {
	return batch.PartitionerFunc(func(context.Context, int) ([]batch.Partition, error) { return make([]batch.Partition, n), nil })
}

func counter(batch.Partition) batch.Step { return batch.TaskletStep("count", countTo(1, nil)) }

func TestBrokenPartitionFailsAlone(t *testing.T) {
	for want, broken := range map[string]func(batch.Partition) batch.Step{
		`no integer "min"`: func(p batch.Partition) batch.Step { p.Context.Int("min"); return counter(p) },
		"returned no step": func(batch.Partition) batch.Step { return nil },
		"Goexit":           func(batch.Partition) batch.Step { runtime.Goexit(); return nil },
	} {
		report, err := runStep(t, batch.PartitionStep("parts", blank(3), func(p batch.Partition) batch.Step {
			if p.Index == 1 {
				return broken(p)
			}
			return counter(p)
		}))
		expect.Says(t, err, `step "partition1": `)
		expect.Says(t, err, want)
		expect.Equal(t, report.Counts.Written, 2)
	}
}

func TestMisbuiltPartitionStep(t *testing.T) {
	twins := batch.PartitionerFunc(func(context.Context, int) ([]batch.Partition, error) {
		return []batch.Partition{{Name: "partition1"}, {}}, nil
	})
	step, elsewhere := batch.PartitionStep("parts", blank(12), counter), batch.NewJob("job")
	for want, step := range map[string]batch.Step{
		"the grid size is 0":                    step.GridSize(0),
		`two partitions are named "partition1"`: batch.PartitionStep("parts", twins, counter),
		"the handler did not finish it":         step.Handler(handlerFunc(func(context.Context, []*batch.Task) error { return nil })),
		"no such instance in this process's":    step.Handler(byAddress(batch.InMemory(), &elsewhere)),
		"a call to batch.ServeChild":            step.Executor(batch.Processes(2)),
		"and 2 more failed":                     step.Executor(batch.Processes(2)),
		"boom":                                  step.Aggregate(func(context.Context, *batch.StepExecution, []batch.Report) error { return errBoom }),
	} {
		report, err := runStep(t, step)
		expect.Says(t, err, want)
		expect.Equal(t, report.ExitCode, "FAILED")
	}
}

func TestExecutorLimits(t *testing.T) {
	for seconds, executor := range map[float64]batch.Executor{12: batch.Sequential(), 4: batch.Goroutines(3), 1: batch.GoroutinePerTask()} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, err := runStep(t, batch.PartitionStep("parts", blank(12), func(p batch.Partition) batch.Step {
				time.Sleep(time.Second)
				return counter(p)
			}).Executor(executor))
			expect.Is(t, err, nil)
			expect.Equal(t, time.Since(began).Seconds(), seconds)
		})
	}
}

func TestSupersededWorkerCommitsNothing(t *testing.T) {
	var job batch.Job
	var address batch.Address
	var contested atomic.Bool
	repo := batch.InMemory()
	job = batch.NewJob("job", batch.PartitionStep("parts", blank(1), func(p batch.Partition) batch.Step {
		return batch.NewStep(p.Name, func(ctx context.Context, e *batch.StepExecution) error {
			if contested.Store(e.Contested()); e.Attempt() == 1 {
				expect.Is(t, batch.RunPartition(ctx, repo, job, address), nil)
			}
			return e.Commit(ctx, batch.Counts{Written: 1})
		})
	}).Handler(handlerFunc(func(ctx context.Context, tasks []*batch.Task) error {
		address = tasks[0].Address
		address.Token = 0
		err := batch.RunPartition(ctx, repo, job, address)
		expect.Is(t, err, batch.ErrFenced)
		expect.Equal(t, strings.Count(err.Error(), "taken over"), 1)
		return batch.RunPartition(ctx, repo, job, address)
	})))
	expect.Equal(t, []any{run(t, repo, job, nil).Total.Written, contested.Load()}, []any{int64(1), true})
}

func TestTenThousandPartitions(t *testing.T) {
	report, err := runStep(t, batch.PartitionStep("parts", blank(10_000), counter))
	expect.Is(t, err, nil)
	expect.Equal(t, []any{report.Counts.Written, report.Steps[9999].Name}, []any{int64(10_000), "partition9999"})
}
