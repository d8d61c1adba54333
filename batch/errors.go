package batch

import (
	"context"
	"errors"
	"fmt"
)

var (
	// ErrAlreadyComplete refuses to run an instance that completed or was abandoned.
	ErrAlreadyComplete = errors.New("this instance is already complete")
	// ErrAlreadyRunning refuses to touch an instance whose owner is alive.
	ErrAlreadyRunning = errors.New("this instance is already running")
	// ErrNotRunning refuses to stop an instance that nobody runs.
	ErrNotRunning = errors.New("this instance is not running")
	// ErrNotRestartable refuses a second execution of a job marked [Job.NoRestart].
	ErrNotRestartable = errors.New("this job may not be restarted")
	// ErrNoInstance reports that the repository has no such instance.
	ErrNoInstance = errors.New("no such instance")
	// ErrStopped reports that a stop was asked. A step that returns it ends [Stopped].
	ErrStopped = errors.New("stopped on request")
	// ErrFenced refuses a commit because another process has taken the work over.
	ErrFenced = errors.New("another process has taken over")
	// ErrStartLimit fails a step that has used up its [ConfiguredStep.StartLimit].
	ErrStartLimit = errors.New("the start limit is reached")
	// ErrNewerFormat refuses data that a later version of this library stored.
	ErrNewerFormat = errors.New("stored by a newer version of Rowmill")
)

// A StepError names the step in which an error happened.
type StepError struct {
	Step string
	Err  error
}

func (e *StepError) Error() string { return fmt.Sprintf("step %q: %v", e.Step, e.Err) }

// Unwrap returns the cause.
func (e *StepError) Unwrap() error { return e.Err }

type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// Transient marks an error as one that may pass if the call is repeated. It keeps nil as nil.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return transientError{err}
}

// IsTransient reports whether err, or an error that it wraps, was marked by [Transient].
func IsTransient(err error) bool {
	_, ok := errors.AsType[transientError](err)
	return ok
}

type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Fatal marks an error that no policy may retry or skip, as when a reader cannot go on. It keeps nil as nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// isFatal reports an error that no policy may retry or skip.
func isFatal(err error) bool {
	_, panicked := errors.AsType[*PanicError](err)
	_, marked := errors.AsType[fatalError](err)
	return panicked || marked || concernsRun(err) || errors.Is(err, context.Canceled)
}

// A finalError comes from a call that must not be repeated, whatever the policy.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func mayRepeat(err error) bool {
	_, final := errors.AsType[finalError](err)
	return !final && !isFatal(err)
}

// An engineError is a step's failure to start or to be saved, which no transition may route.
type engineError struct{ error }

func (e engineError) Unwrap() error { return e.error }

// concernsRun reports an error that is about the run and not the work, so that nothing may absorb it.
func concernsRun(err error) bool {
	_, engine := errors.AsType[engineError](err)
	return engine || errors.Is(err, ErrStopped) || errors.Is(err, ErrFenced)
}

// IsInterrupted reports whether err ended a job or a partition for a reason that is not the work's
// own: it could not start, the repository failed, or another process took over. Running it again
// may succeed, and the repository may not have the error.
func IsInterrupted(err error) bool {
	_, ok := errors.AsType[engineError](err)
	return ok && !errors.Is(err, ErrStartLimit) || errors.Is(err, ErrFenced)
}
