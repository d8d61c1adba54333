package batch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/rowmill/rowmill/internal/pause"
)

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
		if ended := pause.For(ctx, wait-rand.N(max(wait/2, 1))); ended != nil {
			return errors.Join(ended, err)
		}
		wait += min(wait, p.most-wait)
		err = fn()
	}
	return err
}
