package batch

import (
	"errors"
	"fmt"
	"slices"
)

// Status is the state of a job's or a step's execution. It is also the default exit code.
type Status string

// The statuses, in rising order of severity.
const (
	Completed Status = "COMPLETED"
	Planned   Status = "PLANNED" // a partition that has not started
	Started   Status = "STARTED"
	Stopping  Status = "STOPPING"
	Stopped   Status = "STOPPED"
	Failed    Status = "FAILED"
	Abandoned Status = "ABANDONED"
	// Unknown is the status that Run reports if it could not save the job's outcome. It is never
	// stored: the next Run goes on from whatever the repository holds.
	Unknown Status = "UNKNOWN"
)

// Noop is the exit code of a job that completed without running a step.
const Noop = "NOOP"

// worstExitCode merges two exit codes. A custom code outranks the built-in ones.
func worstExitCode(a, b string) string {
	rank := func(code string) int {
		known := []string{"", string(Completed), Noop, string(Stopped), string(Failed)}
		if i := slices.Index(known, code); i >= 0 {
			return i
		}
		return len(known)
	}
	if rank(b) > rank(a) || rank(b) == rank(a) && b > a {
		return b
	}
	return a
}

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

// statusOf tells how a step that returned err ends. A stop joined with a failure is a failure.
func statusOf(err error) Status {
	switch e := err.(type) { //nolint:errorlint // walks the tree itself
	case nil:
		return Completed
	case interface{ Unwrap() []error }:
		for _, cause := range e.Unwrap() {
			if statusOf(cause) == Failed {
				return Failed
			}
		}
	case interface{ Unwrap() error }:
		if statusOf(e.Unwrap()) == Failed {
			return Failed
		}
	}
	if errors.Is(err, ErrStopped) {
		return Stopped
	}
	return Failed
}
