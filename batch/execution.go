package batch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A StepExecution is one start of a step: its way to the repository and to its children.
// Context, Commit and SetExitCode are for one goroutine at a time; the rest is safe for any.
type StepExecution struct {
	// Context starts as the step last committed it. It is saved by Commit and when the step
	// completes. If the step fails, changes since the last Commit are dropped.
	Context ExecutionContext

	session   *session
	node      *node
	parent    *StepExecution
	listeners []Listener
	activity  *Activity // or nil, if nobody observes
	start     int
	round     int
	exitCode  string
	rollbacks int64 // not saved yet
	inDoubt   bool  // a save failed, and may have landed all the same
	nextIndex int   // for a child that starts for the first time; guarded by the session
	promoting sync.Mutex
}

// Name returns the step's name.
func (e *StepExecution) Name() string { return e.node.name }

// Path returns the names that lead from the job to this step.
func (e *StepExecution) Path() []string {
	if e.parent == nil {
		return nil
	}
	return append(e.parent.Path(), e.Name())
}

// Params returns the job's parameters.
func (e *StepExecution) Params() Params { return maps.Clone(e.session.params) }

// InstanceID names the job's instance. It is the same after a restart, unique across
// repositories and safe in a file name.
func (e *StepExecution) InstanceID() string { return e.session.lease.Instance }

// Persistent reports whether the repository outlives the process.
func (e *StepExecution) Persistent() bool { return e.session.repo.Persistent() }

// Attempt counts this step's starts in the instance, from 1.
func (e *StepExecution) Attempt() int { return e.start }

// Contested reports that an earlier start of this step may still be alive, if only paused. It can
// commit nothing, but it can still write to the files that it has open.
func (e *StepExecution) Contested() bool {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	return slices.ContainsFunc(e.node.records, func(r Record) bool {
		return r.Start < e.start && r.Ended.IsZero() && (r.Remote || e.session.lease.Contested)
	})
}

// Stopping reports whether a stop was asked. It is cheap.
func (e *StepExecution) Stopping() bool {
	select {
	case <-e.session.stop:
		return true
	default:
		return false
	}
}

// StopAsked returns a channel that is closed once a stop is asked.
func (e *StepExecution) StopAsked() <-chan struct{} { return e.session.stop }

// Total returns the committed counts of the step and its children over all of the instance's executions.
func (e *StepExecution) Total() Counts {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	return e.node.total()
}

// SetExitCode sets the code that the job's transitions match, in place of the step's status.
// A step that does not complete cannot have the code COMPLETED.
func (e *StepExecution) SetExitCode(code string) { e.exitCode = code }

// JobContext returns the context that all of the job's steps share. See [StepExecution.Promote].
func (e *StepExecution) JobContext() ExecutionContext { return e.session.last(&e.session.root).Context }

// Promote copies keys from Context to the job's context, and saves that for later steps and restarts.
func (e *StepExecution) Promote(ctx context.Context, keys ...string) error {
	job := e
	for job.parent != nil {
		job = job.parent
	}
	job.promoting.Lock()
	defer job.promoting.Unlock()
	promoted := job.Context
	for _, key := range keys {
		i, found := e.Context.find(key)
		if !found {
			return &KeyError{Key: key, in: "execution context", want: "key"}
		}
		promoted.set(e.Context.slots[i])
	}
	job.Context = promoted
	if err := job.save(ctx, Counts{}); err != nil {
		return fmt.Errorf("promoting %q: %w", keys, err)
	}
	return nil
}

// RunChild runs a step as a child of this one, under the child's name, and returns its report.
// The child restarts as a job's step does: it is skipped if it completed in an earlier execution,
// and else resumes from its own Context. Its counts are part of this step's. The report's Steps
// are a [PartitionStep]'s partitions in order, whichever execution completed them.
// Children with different names may run at the same time.
func (e *StepExecution) RunChild(ctx context.Context, step Step) (Report, error) {
	n := e.session.child(e.node, step.Name())
	err := e.runChild(ctx, n, step)
	return e.session.report(n), err
}

// Children reports on the step's children as they were last saved, in order.
func (e *StepExecution) Children() []Report { return e.session.report(e.node).Steps }

// Sibling reports on another child of this step's parent, such as an earlier step of the job.
func (e *StepExecution) Sibling(name string) Report {
	return e.session.report(e.session.child(e.parent.node, name))
}
