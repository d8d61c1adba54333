package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/internal/errs"
)

// A Handler gets a partition step's unfinished partitions done, here or elsewhere.
type Handler interface {
	// Handle returns once no task is running. For each it calls Run, or has another process pass
	// its Address to RunPartition. The step reads the outcomes from the repository, so Handle
	// returns an error only for a failure of its own.
	Handle(ctx context.Context, tasks []*Task) error
}

// A StepLocator is a step that can rebuild its children by name. Every step above a partition
// must be one for that partition to run in another process.
type StepLocator interface {
	Step
	// Locate returns the named child. The execution holds the step's last committed Context and
	// the job's parameters; it cannot commit.
	Locate(ctx context.Context, e *StepExecution, child string) (Step, error)
}

// An Address names a partition to another process. It holds no data, and encodes as JSON.
type Address struct {
	Job      string   `json:"job"`
	Instance string   `json:"instance"`
	Path     []string `json:"path"`
	// Token ties the partition to the launching process's lease. A handler whose workers are to
	// go on under a later launch sets it to zero.
	Token int64 `json:"token"`
	// Contested passes on [Lease.Contested].
	Contested bool `json:"contested,omitempty"`
}

// A Task is one partition to run.
type Task struct {
	Address Address

	parent  *StepExecution
	step    PartitionedStep
	node    *node
	ranHere bool
	err     error
}

func newTask(parent *StepExecution, step PartitionedStep, name string) *Task {
	s := parent.session
	return &Task{
		Address: Address{
			Job: s.job, Instance: s.lease.Instance, Path: append(parent.Path(), name),
			Token: s.lease.Token, Contested: s.lease.Contested,
		},
		parent: parent, step: step, node: s.child(parent.node, name),
	}
}

// Parent returns the execution of the partition step.
func (t *Task) Parent() *StepExecution { return t.parent }

// Run runs the partition in this process, or resumes it if an earlier call failed.
func (t *Task) Run(ctx context.Context) error {
	t.ranHere, t.err = true, t.named(errGoexit)
	t.err = t.run(ctx)
	return t.err
}

func (t *Task) run(ctx context.Context) error {
	if t.parent.session.last(t.node).Status == Completed {
		return nil
	}
	if err := t.parent.interrupted(ctx); err != nil {
		return t.named(err)
	}
	worker, err := t.step.Locate(ctx, t.parent, t.node.name)
	if err != nil {
		return t.named(err)
	}
	return t.parent.runChild(ctx, t.node, worker)
}

// Fail gives the reason why the partition could not be run, or why its process ended.
// An outcome that the partition saved itself takes precedence.
func (t *Task) Fail(err error) {
	if !t.ranHere {
		t.err = t.named(err)
	}
}

func (t *Task) named(err error) error { return &StepError{Step: t.node.name, Err: err} }

// outcome returns the error of a partition that did not complete, and nil for one that did.
func (t *Task) outcome(ctx context.Context) error {
	if t.ranHere {
		return t.err
	}
	s := t.parent.session
	switch r := s.last(t.node); {
	case r.Status == Completed:
		return nil
	case r.Status == Failed && r.Execution == s.execution:
		return t.named(errors.New(r.Failure))
	case r.Status == Stopped && r.Execution == s.execution:
		return t.named(ErrStopped)
	case t.err != nil:
		return t.err
	}
	return t.named(cmp.Or(t.parent.interrupted(ctx), errors.New("the handler did not finish it")))
}

// settle merges the outcomes of the tasks, once their handler has returned.
func settle(ctx context.Context, e *StepExecution, tasks []*Task, handlerErr error) error {
	for _, t := range tasks {
		if !t.ranHere {
			// The empty save fetches the news of a stop that only the workers have seen.
			if err := cmp.Or(e.session.load(context.WithoutCancel(ctx), e.node, true), e.session.store(ctx)); err != nil {
				return errs.Also(handlerErr, engineError{err})
			}
			break
		}
	}
	if handlerErr != nil {
		return handlerErr
	}
	outcomes := make([]error, len(tasks))
	for i, t := range tasks {
		outcomes[i] = t.outcome(ctx)
	}
	return worstOf(outcomes)
}

// worstOf joins the failures among the outcomes of parallel steps; without any, it returns a stop.
func worstOf(outcomes []error) error {
	const shown = 10
	var failures []error
	var stop error
	for _, err := range outcomes {
		if statusOf(err) == Failed {
			failures = append(failures, err)
		} else if stop == nil {
			stop = err
		}
	}
	switch {
	case len(failures) == 0:
		return stop
	case len(failures) == 1:
		return failures[0]
	case len(failures) > shown:
		failures = append(failures[:shown], fmt.Errorf("and %d more failed", len(failures)-shown))
	}
	return errors.Join(failures...)
}
