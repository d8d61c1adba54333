package batch

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"syscall"

	"github.com/rowmill/rowmill/internal/sqlstate"
)

// ErrSkipLimit is joined to the error that would have been one skip too many.
var ErrSkipLimit = errors.New("the skip limit is reached")

// A SkipPolicy says which failed items a step may leave out. The zero value skips none.
type SkipPolicy struct {
	limit     int64
	skippable func(error) bool
}

// Skip returns a policy that skips up to limit items; the next one fails the step. It skips any
// error but those that are no fault of the item: [Transient] ones, deadlines, and those of the
// system, the network or a database, unless the database objects to a value.
func Skip(limit int64) SkipPolicy { return SkipPolicy{limit: limit} }

// If sets which errors are skipped. Panics, cancellations, stops, takeovers and [ErrCircuitOpen] never are.
func (p SkipPolicy) If(skippable func(error) bool) SkipPolicy {
	p.skippable = skippable
	return p
}

// Limit returns how many items may be skipped.
func (p SkipPolicy) Limit() int64 { return p.limit }

// Skippable reports whether err is of a kind that the policy skips.
func (p SkipPolicy) Skippable(err error) bool {
	switch {
	case p.limit <= 0 || err == nil || isFatal(err) || errors.Is(err, ErrCircuitOpen):
		return false
	case p.skippable != nil:
		return p.skippable(err)
	}
	return !isOutage(err)
}

func isOutage(err error) bool {
	_, system := errors.AsType[syscall.Errno](err)
	_, file := errors.AsType[*fs.PathError](err)
	_, network := errors.AsType[*net.OpError](err)
	return system || file || network || IsTransient(err) || errors.Is(err, context.DeadlineExceeded) || isDatabaseOutage(err)
}

// isDatabaseOutage knows drivers' errors by their methods, so as to link none of them.
func isDatabaseOutage(err error) bool {
	type numbered interface {
		error
		Code() int
	}
	if code := sqlstate.Of(err); code != "" {
		return !sqlstate.ConcernsRow(code)
	}
	if e, ok := errors.AsType[numbered](err); ok && fmt.Sprintf("%T", e) == "*sqlite.Error" {
		const tooBig, constraint, mismatch = 18, 19, 20
		return !slices.Contains([]int{tooBig, constraint, mismatch}, e.Code()&0xff)
	}
	return errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, sql.ErrTxDone)
}

// Check returns nil if err is to be skipped, and else the error with which to fail.
func (p SkipPolicy) Check(err error, skipped int64) error {
	switch {
	case !p.Skippable(err):
		return err
	case skipped >= p.limit:
		return fmt.Errorf("%w (%d): %w", ErrSkipLimit, p.limit, err)
	}
	return nil
}
