package batch

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/internal/errs"
)

// RepeatStatus says whether to call a tasklet again.
type RepeatStatus int

// What a tasklet returns.
const (
	Finished RepeatStatus = iota
	Continuable
)

// A Tasklet does a step's work in one call or many. The step commits after each call, and drops
// the counts and Context of one that fails. A restart goes on with the last committed Context.
type Tasklet interface {
	Execute(ctx context.Context, c *Contribution, chunk *ChunkContext) (RepeatStatus, error)
}

// TaskletFunc makes a [Tasklet] of a function.
type TaskletFunc func(ctx context.Context, c *Contribution, chunk *ChunkContext) (RepeatStatus, error)

// Execute calls f.
func (f TaskletFunc) Execute(ctx context.Context, c *Contribution, chunk *ChunkContext) (RepeatStatus, error) {
	return f(ctx, c, chunk)
}

// A Contribution is what one call of a tasklet adds to the step's counts.
type Contribution struct{ Counts }

// AddRead counts n items as read.
func (c *Contribution) AddRead(n int64) { c.Read += n }

// AddWritten counts n items as written.
func (c *Contribution) AddWritten(n int64) { c.Written += n }

// AddFiltered counts n items as dropped on purpose.
func (c *Contribution) AddFiltered(n int64) { c.Filtered += n }

// A ChunkContext gives one call of a tasklet its step's Context, parameters and news of a stop.
type ChunkContext struct{ *StepExecution }

// A RepeatedStep calls a tasklet until it is finished. See [TaskletStep].
type RepeatedStep struct {
	name    string
	tasklet Tasklet
	retry   RetryPolicy
	shared  bool
}

// TaskletStep returns a step that calls the tasklet until it returns [Finished]. A stop takes
// effect between calls.
func TaskletStep(name string, tasklet Tasklet) RepeatedStep {
	return RepeatedStep{name: name, tasklet: tasklet}
}

// Retry repeats a call that fails with a passing error, from the same Context.
func (s RepeatedStep) Retry(policy RetryPolicy) RepeatedStep {
	s.retry = policy
	return s
}

// InTransaction makes each call and its commit one transaction. See [StepExecution.Transact].
func (s RepeatedStep) InTransaction() RepeatedStep {
	s.shared = true
	return s
}

// Name returns the step's name.
func (s RepeatedStep) Name() string { return s.name }

// finishedKey holds the exit code of a finished tasklet, so that no restart calls it again.
const finishedKey = "batch.finished"

// Execute calls the tasklet.
func (s RepeatedStep) Execute(ctx context.Context, e *StepExecution) error {
	if s.tasklet == nil {
		return errors.New("the tasklet is nil")
	}
	if err := e.claim("tasklet"); err != nil {
		return err
	}
	call := func(ctx context.Context) (Counts, error) {
		var c Contribution
		status, err := s.tasklet.Execute(ctx, &c, &ChunkContext{e})
		if err == nil && status == Finished {
			e.Context.SetString(finishedKey, e.exitCode)
		}
		return c.Counts, err
	}
	for !e.Context.Has(finishedKey) {
		var afterwards error
		failure := s.retry.Do(ctx, func() (failure error) {
			failure, afterwards = e.commitWork(ctx, s.shared, call)
			return failure
		})
		finished := e.session.last(e.node).Context.Has(finishedKey)
		if err := errs.Also(failure, afterwards); err != nil && !finished {
			return err
		}
	}
	e.SetExitCode(e.Context.String(finishedKey))
	return nil
}
