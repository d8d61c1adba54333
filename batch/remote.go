package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/pause"
)

// RunPartition runs a partition that a [Handler] sent from another process, or resumes it, and
// saves its outcome. It finds the partition's step in job by name, through each [StepLocator] on
// the way. It takes the partition over from any process that still runs it, and returns nil at
// once if the partition has completed. [ErrNoInstance] means that repo is not the launcher's.
func RunPartition(ctx context.Context, repo Repository, job Job, at Address) error {
	return runPartition(ctx, repo, job, at, false)
}

func runPartition(ctx context.Context, repo Repository, job Job, at Address, stopOnSignal bool) error {
	if at.Job != job.name || len(at.Path) == 0 {
		return fmt.Errorf("job %q has no partition %q of job %q", job.name, at.Path, at.Job)
	}
	s, ctx := newSession(WithObservers(ctx, job.observers...), repo, job.name)
	defer s.cancel(nil)
	s.lease, s.remote = Lease{Instance: at.Instance, Token: at.Token, Contested: at.Contested}, true
	var parent *StepExecution
	var worker Step
	if err := catch(func() (err error) {
		parent, worker, err = s.locate(ctx, job, at.Path)
		return err
	}); err != nil {
		return fmt.Errorf("job %q: locating %q: %w", job.name, at.Path, err)
	}
	n := s.child(parent.node, at.Path[len(at.Path)-1])
	if s.last(n).Status == Completed {
		return nil
	}
	defer background(ctx, s.poll)()
	defer s.watchForStop(ctx, stopOnSignal, nil)()
	return parent.runChild(ctx, n, worker)
}

// locate loads the records along a path, and returns the last step and its parent.
func (s *session) locate(ctx context.Context, job Job, path []string) (parent *StepExecution, step Step, err error) {
	n := &s.root
	if err := s.load(ctx, n, false); err != nil {
		return nil, nil, engineError{err}
	}
	if s.execution = s.last(n).Start; s.execution == 0 {
		return nil, nil, fmt.Errorf("%w in this process's repository", ErrNoInstance)
	}
	if s.params, err = decodeParams(s.last(n).Params); err != nil {
		return nil, nil, err
	}
	if err := s.store(ctx); err != nil {
		return nil, nil, engineError{err}
	}
	step = job
	var listeners []Listener
	for i, name := range path {
		config := Configure(step)
		listeners = slices.Concat(listeners, config.listeners)
		if nested, ok := config.Step.(Job); ok {
			listeners = append(listeners, nested.listeners...)
		}
		locator, ok := config.Step.(StepLocator)
		if !ok {
			return nil, nil, fmt.Errorf("step %q is no StepLocator, so its children cannot run in another process", n.name)
		}
		r := s.last(n)
		parent = &StepExecution{Context: r.Context, session: s, node: n, parent: parent, round: r.Round, listeners: listeners}
		n = s.child(n, name)
		if err := s.load(ctx, n, i == len(path)-1); err != nil {
			return nil, nil, engineError{err}
		}
		if s.last(n).ParentRound != r.Round {
			return nil, nil, fmt.Errorf("the repository has no step %q", name)
		}
		if step, err = locator.Locate(ctx, parent, name); err != nil {
			return nil, nil, err
		}
	}
	return parent, step, nil
}

// AbandonChildren ends for good the step's descendants that have not completed, for a step that
// starts over. Workers that an earlier launch left running commit nothing after it, and
// [StepExecution.Total] has all that they did commit.
func (e *StepExecution) AbandonChildren(ctx context.Context) error {
	if err := e.session.load(ctx, e.node, true); err != nil {
		return err
	}
	return e.session.abandonBelow(ctx, e.node)
}

func (s *session) abandonBelow(ctx context.Context, parent *node) error {
	s.mu.Lock()
	children := slices.Collect(maps.Values(parent.children))
	s.mu.Unlock()
	for _, n := range children {
		for last := s.last(n); last.Start > 0 && !isFinal(last.Status); last = s.last(n) {
			err := s.amend(ctx, n, func(r *Record) { r.Status, r.ExitCode = Abandoned, string(Abandoned) })
			if errors.Is(err, ErrFenced) { // by its worker's latest commit, unless the lease is lost
				err = cmp.Or(s.store(ctx), s.load(ctx, n, true))
			}
			if err != nil {
				return err
			}
		}
		if err := s.abandonBelow(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// poll brings news of a stop or a takeover to a session that holds no lease of its own.
func (s *session) poll(ctx context.Context) {
	for pause.For(ctx, time.Second) == nil {
		if err := s.store(ctx); errors.Is(err, ErrFenced) {
			s.notify(ErrFenced)
		}
	}
}
