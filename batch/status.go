package batch

import (
	"errors"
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
