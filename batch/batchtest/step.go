package batchtest

import (
	"context"
	"testing"

	"github.com/rowmill/rowmill/batch"
)

// A Launcher runs one step without the rest of its job, on a repository in memory.
type Launcher struct {
	step        batch.Step
	repo        batch.Repository
	params      batch.Params
	own, shared batch.ExecutionContext
}

// Step returns a launcher of step.
func Step(step batch.Step) Launcher { return Launcher{step: step, repo: batch.InMemory()} }

// Tasklet returns a launcher that calls the tasklet until it is finished.
func Tasklet(tasklet batch.Tasklet) Launcher { return Step(batch.TaskletStep("tasklet", tasklet)) }

// Params sets the job's parameters.
func (l Launcher) Params(params batch.Params) Launcher {
	l.params = params
	return l
}

// Context sets the step's own context at its first start, as a partitioner or an earlier run would have left it.
func (l Launcher) Context(c batch.ExecutionContext) Launcher {
	l.own = c
	return l
}

// JobContext sets what earlier steps would have promoted.
func (l Launcher) JobContext(c batch.ExecutionContext) Launcher {
	l.shared = c
	return l
}

// An Outcome is the report of a launched step.
type Outcome struct {
	batch.Report
	// JobContext is what the next step would get.
	JobContext batch.ExecutionContext
}

// Run runs the step, and ends the test unless it completes.
func (l Launcher) Run(t testing.TB) Outcome {
	t.Helper()
	outcome, err := l.Try(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// Try runs the step and returns its error. After a failure, the next Run or Try restarts it.
func (l Launcher) Try(ctx context.Context) (Outcome, error) {
	name := l.step.Name()
	earlier := batch.NewStep("before "+name, func(ctx context.Context, e *batch.StepExecution) error {
		e.Context = l.shared
		return e.Promote(ctx, l.shared.Keys()...)
	})
	seed := batch.Listener{BeforeStep: func(_ context.Context, e *batch.StepExecution) error {
		if path := e.Path(); e.Name() == name && len(path) == 1 && len(e.Context.Keys()) == 0 {
			e.Context = l.own
		}
		return nil
	}}
	run, err := batch.NewJob("test", earlier, l.step).Listen(seed).Run(ctx, l.repo, l.params)
	return Outcome{run.Step(name), run.Context}, err
}
