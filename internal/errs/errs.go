// Package errs prepares errors for their callers.
package errs

import (
	"errors"
	"fmt"
	"io"
)

// NotEnd keeps a failure that wraps io.EOF, as a dropped connection's does, from passing for the end of the input.
func NotEnd(failure error) error {
	if errors.Is(failure, io.EOF) {
		return fmt.Errorf("%w: %s", io.ErrUnexpectedEOF, failure.Error())
	}
	return failure
}

// Also returns err with a later failure added. Unlike errors.Join, it leaves a lone error as it is.
func Also(err, later error) error {
	switch {
	case later == nil:
		return err
	case err == nil:
		return later
	}
	return errors.Join(err, later)
}
