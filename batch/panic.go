package batch

import (
	"errors"
	"fmt"
	"runtime/debug"
)

var errGoexit = errors.New("a function called runtime.Goexit, as t.Fatal does")

// A PanicError is a panic in a user's function, caught and returned as an error.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // of the goroutine that panicked
}

func newPanicError(value any) *PanicError {
	return &PanicError{Value: value, Stack: debug.Stack()}
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
