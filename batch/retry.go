package batch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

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

// A RetryPolicy repeats a call that fails with a passing error. The zero value never repeats.
type RetryPolicy struct {
	attempts    int
	first, most time.Duration
	retryable   func(error) bool
	onRetry     func(attempt int, err error)
}

// Retry returns a policy that makes up to the given number of attempts, the first included, while
// the error is [Transient]. It waits 100 ms at first, and twice as long each time up to 10 s.
func Retry(attempts int) RetryPolicy {
	return RetryPolicy{attempts: attempts, first: 100 * time.Millisecond, most: 10 * time.Second}
}

// Backoff sets the first wait and the longest. Jitter shortens each by up to a half.
func (p RetryPolicy) Backoff(first, most time.Duration) RetryPolicy {
	p.first, p.most = first, max(first, most)
	return p
}

// If sets which errors are retried, in place of [IsTransient].
func (p RetryPolicy) If(retryable func(error) bool) RetryPolicy {
	p.retryable = retryable
	return p
}

// OnRetry calls fn with each failed attempt, counted from 1, that is to be repeated.
func (p RetryPolicy) OnRetry(fn func(attempt int, err error)) RetryPolicy {
	p.onRetry = fn
	return p
}

// Do calls fn until it succeeds, its error is not to be retried, the attempts run out or ctx ends.
func (p RetryPolicy) Do(ctx context.Context, fn func() error) error {
	return p.Again(ctx, fn(), fn)
}

// Again is like [RetryPolicy.Do], and goes on from a first attempt that returned err.
func (p RetryPolicy) Again(ctx context.Context, err error, fn func() error) error {
	retryable := p.retryable
	if retryable == nil {
		retryable = IsTransient
	}
	wait := p.first
	for attempt := 1; err != nil && p.attempts > 1 && mayRepeat(err) && retryable(err); attempt++ {
		if attempt == p.attempts {
			return fmt.Errorf("after %d attempts: %w", attempt, err)
		}
		if p.onRetry != nil {
			p.onRetry(attempt, err)
		}
		if ended := sleep(ctx, wait-rand.N(max(wait/2, 1))); ended != nil {
			return errors.Join(ended, err)
		}
		wait += min(wait, p.most-wait)
		err = fn()
	}
	return err
}

// A finalError comes from a call that must not be repeated, whatever the policy.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func mayRepeat(err error) bool {
	_, final := errors.AsType[finalError](err)
	return !final && !isFatal(err)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}

// concernsRun reports an error that is about the run and not the work, so that nothing may absorb it.
func concernsRun(err error) bool {
	_, engine := errors.AsType[engineError](err)
	return engine || errors.Is(err, ErrStopped) || errors.Is(err, ErrFenced)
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
