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

// All polls last about as long as the work on a chunk. Each looks many times before it yields,
// since yielding takes a lock that all cores share.
const polls, looks = 64, 2000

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
			for look := 0; look < looks && len(t) == 0; {
				look++
			}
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
