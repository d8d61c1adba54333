package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/errs"
)

// A Job is a named sequence of steps. It is immutable, and may run many instances at once.
//
// A Job is a [Step] too, whose steps then run as children within the outer job's instance.
type Job struct {
	name         string
	steps        []Step
	listeners    []Listener
	observers    []Observer
	validators   []func(Params) error
	routes       []route
	noRestart    bool
	stopOnSignal bool
}

// NewJob returns a job that runs the steps in order, and ends at the first that does not complete.
func NewJob(name string, steps ...Step) Job { return Job{name: name, steps: slices.Clone(steps)} }

// Name returns the job's name.
func (j Job) Name() string { return j.name }

// Listen adds a listener to the job and all its steps.
func (j Job) Listen(l Listener) Job {
	j.listeners = append(slices.Clip(j.listeners), l)
	return j
}

// Validate adds a check of the parameters. If it fails, Run stores nothing.
func (j Job) Validate(check func(Params) error) Job {
	j.validators = append(slices.Clip(j.validators), check)
	return j
}

// NoRestart refuses a second execution of an instance, with [ErrNotRestartable].
func (j Job) NoRestart() Job {
	j.noRestart = true
	return j
}

// StopOnSignal makes SIGINT and SIGTERM stop the job at its next commit. A second signal has its
// usual effect.
func (j Job) StopOnSignal() Job {
	j.stopOnSignal = true
	return j
}

// Run starts the instance that params identify, or restarts it. The error is nil only if the job
// completed. With [ErrAlreadyComplete] comes the execution that ended the instance.
func (j Job) Run(ctx context.Context, repo Repository, params Params) (Execution, error) {
	return j.run(ctx, repo, params, nil)
}

// run is Run with the stop channel of an outer job, or nil.
func (j Job) run(ctx context.Context, repo Repository, params Params, outerStop <-chan struct{}) (run Execution, err error) {
	s, ctx := newSession(WithObservers(ctx, j.observers...), repo, j.name)
	defer s.cancel(nil)
	s.params = maps.Clone(params)
	encoded, key, err := params.encode()
	if err == nil {
		err = cmp.Or(j.check(), j.validate(params), context.Cause(ctx))
	}
	if err == nil {
		if s.lease, err = repo.Acquire(ctx, j.name, key, s.notify); err != nil {
			err = engineError{err}
		}
	}
	if err != nil {
		return run, fmt.Errorf("job %q: %w", j.name, err)
	}
	defer func() { err = errs.Also(err, s.release(ctx)) }()
	if j.stopOnSignal || outerStop != nil {
		defer s.watchForStop(ctx, j.stopOnSignal, outerStop)()
	}
	e, err := j.begin(ctx, s, encoded)
	if err != nil {
		run = s.result()
		run.markCrashed()
		return run, fmt.Errorf("job %q: %w", j.name, err)
	}
	err = e.run(ctx, j, func(ctx context.Context) error { return j.executeRoot(ctx, e) })
	run = s.result()
	if err != nil {
		unsaved := run.Status == Started && !errors.Is(err, ErrFenced)
		run.markCrashed()
		if unsaved {
			run.Status, run.ExitCode = Unknown, string(Unknown)
			err = fmt.Errorf("job %q: the outcome is unknown until it is run again: %w", j.name, err)
		}
	}
	for _, l := range slices.Backward(j.listeners) {
		if l.AfterJob != nil {
			l.AfterJob(ctx, run, err)
		}
	}
	return run, err
}

func (j Job) validate(params Params) error {
	for _, check := range j.validators {
		if err := catch(func() error { return check(params) }); err != nil {
			return fmt.Errorf("invalid parameters: %w", err)
		}
	}
	return nil
}

// begin saves a new execution of the instance, if the last one allows it.
func (j Job) begin(ctx context.Context, s *session, params ExecutionContext) (*StepExecution, error) {
	if err := s.load(ctx, &s.root, true); err != nil {
		return nil, engineError{err}
	}
	last := s.last(&s.root)
	s.execution = last.Start
	switch {
	case last.Status == Completed:
		return nil, ErrAlreadyComplete
	case last.Status == Abandoned:
		return nil, fmt.Errorf("%w: it was abandoned", ErrAlreadyComplete)
	case last.Start > 0 && j.noRestart:
		return nil, ErrNotRestartable
	}
	s.execution++
	r := Record{
		Start: s.execution, Revision: last.Revision + 1, Execution: s.execution, Round: 1,
		Status: Started, Context: last.Context, Params: params, Started: time.Now(),
	}
	e := &StepExecution{Context: r.Context, session: s, node: &s.root, start: r.Start, round: r.Round}
	if err := s.save(ctx, &s.root, r); err != nil {
		return nil, engineError{err}
	}
	return e, nil
}

func (j Job) executeRoot(ctx context.Context, e *StepExecution) error {
	for _, l := range j.listeners {
		if l.BeforeJob != nil {
			if err := l.BeforeJob(ctx, e.Params()); err != nil {
				return fmt.Errorf("job %q: %w", j.name, err)
			}
		}
	}
	e.listeners = j.listeners
	if err := j.walk(ctx, e); err != nil {
		return err
	}
	if !e.ranChild() {
		e.SetExitCode(Noop)
	}
	return nil
}

func (e *StepExecution) ranChild() bool {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	for _, c := range e.node.children {
		if lastOf(c.records).Execution == e.session.execution {
			return true
		}
	}
	return false
}

// Execute runs the job's steps as children of e.
func (j Job) Execute(ctx context.Context, e *StepExecution) error {
	if err := cmp.Or(j.check(), j.validate(e.Params())); err != nil {
		return err
	}
	outer := e.listeners
	defer func() { e.listeners = outer }()
	e.listeners = slices.Concat(outer, j.listeners)
	return j.walk(WithObservers(ctx, j.observers...), e)
}

// Locate returns one of the job's steps.
func (j Job) Locate(_ context.Context, _ *StepExecution, child string) (Step, error) {
	return findStep(j.steps, child)
}

func findStep(steps []Step, name string) (Step, error) {
	if i := indexOfStep(steps, name); i >= 0 {
		return steps[i], nil
	}
	return nil, fmt.Errorf("there is no step %q", name)
}

func checkNames(steps []Step) error {
	for i, step := range steps {
		if step == nil || step.Name() == "" {
			return fmt.Errorf("step %d is nil or has no name", i+1)
		}
		if indexOfStep(steps, step.Name()) < i {
			return fmt.Errorf("two steps are named %q", step.Name())
		}
	}
	return nil
}

func indexOfStep(steps []Step, name string) int {
	return slices.IndexFunc(steps, func(s Step) bool { return s.Name() == name })
}

func (s *session) release(ctx context.Context) error {
	if err := s.repo.Release(context.WithoutCancel(ctx), s.lease); err != nil {
		return engineError{fmt.Errorf("job %q: releasing the instance: %w", s.job, err)}
	}
	return nil
}

func (s *session) result() Execution {
	return Execution{Report: s.report(&s.root), InstanceID: s.lease.Instance, Number: s.execution, Params: s.params}
}
