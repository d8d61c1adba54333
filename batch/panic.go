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

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// recovered turns a panic's value into an error. A context's missing key needs no stack.
func recovered(value any) error {
	if missing, ok := value.(*KeyError); ok {
		return missing
	}
	return &PanicError{Value: value, Stack: debug.Stack()}
}

// catch returns fn's error or its panic.
func catch(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = recovered(p)
		}
	}()
	return fn()
}
