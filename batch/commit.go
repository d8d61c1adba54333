package batch

import (
	"cmp"
	"context"
	"errors"
)

// Commit saves Context and adds delta, which may be negative, and one commit to the step's
// counts: all or nothing. It returns [ErrFenced] if another process has taken over. Having saved,
// it returns [ErrStopped] if a stop was asked, or the cause if ctx has ended.
func (e *StepExecution) Commit(ctx context.Context, delta Counts) error {
	delta.Commits++
	if err := e.save(ctx, delta); err != nil {
		return err
	}
	return e.committed(ctx, delta)
}

// Transact runs work in a transaction of the repository, and commits as [StepExecution.Commit]
// does within it: work's writes through that transaction and the checkpoint land together or not
// at all. The repository must be a [Transactor].
func (e *StepExecution) Transact(ctx context.Context, work func(ctx context.Context) (Counts, error)) error {
	transactor, ok := e.session.repo.(Transactor)
	if !ok {
		return errors.New("the repository has no transaction to share")
	}
	var delta Counts
	var saved Record
	err := transactor.Transact(ctx, func(ctx context.Context) (err error) {
		if delta, err = work(ctx); err != nil {
			return err
		}
		delta.Commits++
		saved = e.checkpoint(delta)
		return e.session.store(ctx, saved)
	})
	if err != nil {
		e.inDoubt = e.inDoubt || saved.Revision > 0
		return err
	}
	e.rollbacks = 0
	if err := e.session.remember(e.node, []Record{saved}); err != nil {
		return err
	}
	return e.committed(ctx, delta)
}

// commitWork runs work and commits, in one transaction if shared. If work fails, it is counted as
// a rollback and its error comes first; any other error comes second.
func (e *StepExecution) commitWork(ctx context.Context, shared bool, work func(context.Context) (Counts, error)) (failure, err error) {
	before, exitCode := e.Context, e.exitCode
	attempt := func(ctx context.Context) (delta Counts, _ error) {
		delta, failure = work(ctx)
		return delta, failure
	}
	if shared {
		err = e.Transact(ctx, attempt)
	} else if delta, _ := attempt(ctx); failure == nil {
		err = e.Commit(ctx, delta)
	}
	if statusOf(failure) != Failed {
		return nil, cmp.Or(failure, err)
	}
	e.Context, e.exitCode = before, exitCode
	e.rollbacks++
	for _, l := range e.listeners {
		if l.OnRollback != nil {
			l.OnRollback(ctx, e, failure)
		}
	}
	return failure, nil
}

func (e *StepExecution) committed(ctx context.Context, delta Counts) error {
	e.activity.committed(delta)
	for _, l := range e.listeners {
		if l.AfterCommit != nil {
			l.AfterCommit(ctx, e, delta)
		}
	}
	return e.interrupted(ctx)
}

// interrupted returns the reason, if any, not to begin more work.
func (e *StepExecution) interrupted(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e.Stopping() {
		return ErrStopped
	}
	return nil
}

// checkpoint returns the step's next record.
func (e *StepExecution) checkpoint(delta Counts) Record {
	r := e.session.last(e.node)
	r.Revision++
	r.Context = e.Context
	e.noteProgress(&r.Context)
	r.Counts = r.Counts.Add(delta)
	r.Counts.Rollbacks += e.rollbacks
	return r
}

func (e *StepExecution) save(ctx context.Context, delta Counts, children ...Record) error {
	if e.start == 0 {
		return errors.New("this step runs in another process, and only it can save")
	}
	if err := e.session.save(ctx, e.node, append(children, e.checkpoint(delta))...); err != nil {
		e.inDoubt = true
		return err
	}
	e.rollbacks = 0
	return nil
}
