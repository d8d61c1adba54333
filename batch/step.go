package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/errs"
)

// A Step is a named piece of a job. Its name must be the same in every execution.
type Step interface {
	Name() string
	// Execute does the work, going on from the execution's Context. The step completes if it
	// returns nil, is stopped if it returns ErrStopped, and fails on another error or a panic.
	Execute(ctx context.Context, e *StepExecution) error
}

// NewStep makes a step of a function.
func NewStep(name string, execute func(ctx context.Context, e *StepExecution) error) Step {
	return funcStep{name, execute}
}

type funcStep struct {
	name    string
	execute func(context.Context, *StepExecution) error
}

func (s funcStep) Name() string { return s.name }

func (s funcStep) Execute(ctx context.Context, e *StepExecution) error { return s.execute(ctx, e) }

// A ConfiguredStep is a step with options that suit every kind of step.
type ConfiguredStep struct {
	Step
	startLimit int
	always     bool
	listeners  []Listener
}

// Configure gives access to the options of any step.
func Configure(step Step) ConfiguredStep {
	if configured, ok := step.(ConfiguredStep); ok {
		return configured
	}
	return ConfiguredStep{Step: step}
}

// StartLimit fails the job with [ErrStartLimit] rather than start the step more than n times in
// one instance. Zero, the default, is no limit.
func (s ConfiguredStep) StartLimit(n int) ConfiguredStep {
	s.startLimit = n
	return s
}

// AllowStartIfComplete runs the step again in a restart, afresh, even though it completed.
func (s ConfiguredStep) AllowStartIfComplete() ConfiguredStep {
	s.always = true
	return s
}

// Listen adds a listener to the step and its children.
func (s ConfiguredStep) Listen(l Listener) ConfiguredStep {
	s.listeners = append(slices.Clip(s.listeners), l)
	return s
}

// A Listener hears of a job's progress. Every field is optional. The partitions of a step call it
// concurrently, each in the process where it runs.
type Listener struct {
	// BeforeJob can fail the job before its first step.
	BeforeJob func(ctx context.Context, params Params) error
	// AfterJob gets what Run is about to return, if the job started.
	AfterJob func(ctx context.Context, run Execution, err error)
	// BeforeStep can fail the step before it does anything.
	BeforeStep func(ctx context.Context, e *StepExecution) error
	// AfterStep gets the step's error before the outcome is saved. It can set the exit code,
	// promote keys, or fail the step, but it cannot undo a failure.
	AfterStep func(ctx context.Context, e *StepExecution, err error) error
	// AfterCommit gets the counts that a commit added.
	AfterCommit func(ctx context.Context, e *StepExecution, delta Counts)
	// OnRollback gets the error of each failed write or tasklet call.
	OnRollback func(ctx context.Context, e *StepExecution, err error)
}

// runChild starts, resumes or skips the step whose records n holds.
func (e *StepExecution) runChild(ctx context.Context, n *node, step Step) error {
	config := Configure(step)
	r, due := e.nextStart(n, config.always)
	if !due {
		return nil
	}
	err := e.interrupted(ctx)
	if err == nil && config.startLimit > 0 && r.Start > config.startLimit {
		err = fmt.Errorf("%w: it has started %d times", ErrStartLimit, r.Start-1)
	}
	if err == nil {
		err = e.session.save(ctx, n, r)
	}
	if err != nil {
		return &StepError{Step: n.name, Err: engineError{err}}
	}
	child := &StepExecution{
		Context: r.Context, session: e.session, node: n, parent: e, start: r.Start, round: r.Round,
		listeners: slices.Concat(e.listeners, config.listeners),
	}
	if err := child.run(ctx, config.Step, func(ctx context.Context) error { return child.execute(ctx, config.Step) }); err != nil {
		return &StepError{Step: n.name, Err: err}
	}
	return nil
}

// claim marks the Context as that of one kind of step. Another kind would not find its position
// there, and would repeat what was committed.
func (e *StepExecution) claim(kind string) error {
	const key = "batch.kind"
	if e.Context.Has(key) && e.Context.String(key) != kind {
		return fmt.Errorf("the checkpoint is that of a %s step, and this is a %s step", e.Context.String(key), kind)
	}
	e.Context.SetString(key, kind)
	return nil
}

// nextStart returns the record with which a child starts, unless the child is to be skipped.
func (e *StepExecution) nextStart(n *node, always bool) (r Record, due bool) {
	s := e.session
	s.mu.Lock()
	defer s.mu.Unlock()
	last, again := lastOf(n.records), n.reached
	n.reached, n.estimate = true, nil
	r = Record{
		Path: n.path, Start: last.Start + 1, Revision: last.Revision + 1, Execution: s.execution,
		Index: last.Index, Round: last.Round + 1, ParentRound: e.round, Remote: s.remote,
		Status: Started, Started: time.Now(),
	}
	if last.ParentRound != e.round {
		r.Index = e.nextIndex
	}
	e.nextIndex = max(e.nextIndex, r.Index+1)
	switch {
	case last.ParentRound != e.round:
	case last.Status == Planned:
		r.Start, r.Round, r.Context = last.Start, last.Round, last.Context
	case last.Status == Completed:
		return r, again || always
	case last.Status == Abandoned && !again:
		return r, false
	default:
		r.Round, r.Context = last.Round, last.Context
	}
	return r, true
}

func (e *StepExecution) execute(ctx context.Context, step Step) error {
	err := catch(func() error {
		for _, l := range e.listeners {
			if l.BeforeStep != nil {
				if err := l.BeforeStep(ctx, e); err != nil {
					return err
				}
			}
		}
		return step.Execute(ctx, e)
	})
	if errors.Is(err, ErrAlreadyComplete) {
		// It is about another instance, and the job's caller would take it for this one's success.
		err = errors.New(err.Error())
	}
	for _, l := range slices.Backward(e.listeners) {
		if l.AfterStep != nil {
			if after := catch(func() error { return l.AfterStep(ctx, e, err) }); !errors.Is(err, after) {
				if err == nil {
					e.exitCode = "" // it described a success
				}
				err = errs.Also(err, after)
			}
		}
	}
	return err
}

// run calls work and saves its outcome, however it ends.
func (e *StepExecution) run(ctx context.Context, step Step, work func(context.Context) error) (err error) {
	err = errGoexit
	defer func() {
		failure := e.finish(ctx, err)
		if !errors.Is(failure, ErrFenced) || !errors.Is(err, ErrFenced) {
			err = errs.Also(err, failure)
		}
		if err != nil && (failure != nil || e.inDoubt) {
			err = engineError{err}
		}
		e.activity.end(err)
	}()
	return catch(func() error { return work(e.announce(ctx, step)) })
}

func (e *StepExecution) finish(ctx context.Context, cause error) error {
	if e.inDoubt {
		// Whichever checkpoint the repository holds is the one to keep.
		if err := e.session.load(context.WithoutCancel(ctx), e.node, false); err != nil {
			return err
		}
		if e.session.last(e.node).Start != e.start {
			return ErrFenced
		}
	}
	return e.session.amend(ctx, e.node, func(r *Record) {
		r.end(cause)
		r.Counts.Rollbacks += e.rollbacks
		if cause == nil {
			r.Context = e.Context
		}
		if e.exitCode != "" && (cause == nil || e.exitCode != string(Completed)) {
			r.ExitCode = e.exitCode
		}
	})
}

func (r *Record) end(cause error) {
	r.Status, r.Ended = statusOf(cause), time.Now()
	r.ExitCode = string(r.Status)
	if r.Status == Failed {
		r.Failure = cause.Error()
	}
}
