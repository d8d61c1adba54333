package batch

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrCircuitOpen is the error of a call that a [Breaker] did not make. It comes marked as
// [Transient], and no policy skips it.
var ErrCircuitOpen = errors.New("the circuit is open")

// A Breaker spares a service that is down, for all the steps and partitions of one process that share it.
type Breaker struct {
	limit int
	pause time.Duration

	mu       sync.Mutex
	failures int // in a row
	last     error
	until    time.Time
}

// NewBreaker returns a breaker that opens after the given number of outages in a row, and then lets
// one call through after each pause, until one meets no outage. An outage is an error that [Skip]
// does not blame on the item.
func NewBreaker(outages int, pause time.Duration) *Breaker {
	return &Breaker{limit: max(outages, 1), pause: pause}
}

// Do calls fn, or returns an [ErrCircuitOpen] that quotes the last outage.
func (b *Breaker) Do(fn func() error) error {
	if err := b.admit(); err != nil {
		return err
	}
	err := fn()
	b.mu.Lock()
	defer b.mu.Unlock()
	if isOutage(err) {
		b.failures, b.last, b.until = b.failures+1, err, time.Now().Add(b.pause)
	} else {
		b.failures = 0
	}
	return err
}

func (b *Breaker) admit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.failures < b.limit:
	case time.Now().Before(b.until):
		return Transient(fmt.Errorf("%w after: %v", ErrCircuitOpen, b.last)) //nolint:errorlint // it was another call's error
	default:
		b.until = time.Now().Add(b.pause)
	}
	return nil
}
