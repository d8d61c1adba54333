package batch

import "runtime"

// tokens is a semaphore for the short waits between the lanes of a loop.
type tokens chan struct{}

func newTokens(free, most int) tokens {
	t := make(tokens, most)
	for range free {
		t.give()
	}
	return t
}

func (t tokens) give() { t <- struct{}{} }

// polls lasts about as long as the work on a chunk.
const polls = 2000

// take reports whether it got a token before done was closed. It polls before it sleeps, since
// waking a core takes a good part of a chunk's time, during which the serial work would stand still.
func (t tokens) take(done <-chan struct{}) bool {
	for range polls {
		select {
		case <-t:
			return true
		case <-done:
			return false
		default:
			runtime.Gosched()
		}
	}
	select {
	case <-t:
		return true
	case <-done:
		return false
	}
}
