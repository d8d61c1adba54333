package batch

import "runtime"

// tokens is a semaphore for the lanes of a loop.
type tokens chan struct{}

func newTokens(free, most int) tokens {
	t := make(tokens, most)
	for range free {
		t <- struct{}{}
	}
	return t
}

// give yields its core to a lane that was waiting. The scheduler would otherwise queue that lane
// behind the giver, and the serial work would stand still until another core woke to take it.
func (t tokens) give() {
	if t <- struct{}{}; len(t) == 0 {
		runtime.Gosched()
	}
}

// take reports whether it got a token before done was closed.
func (t tokens) take(done <-chan struct{}) bool {
	select {
	case <-t:
		return true
	case <-done:
		return false
	}
}
