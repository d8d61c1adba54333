// Package errs combines the errors of a piece of work and its clean-up.
package errs

import "errors"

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
