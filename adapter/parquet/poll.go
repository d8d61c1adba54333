package parquet

import "runtime"

// poll reports whether ready became true within about the time that a page takes.
//
// A goroutine that sleeps is woken on the core of the one that wakes it. It would wait
// there, since the other cores are busy polling for the engine and take no work from it.
func poll(ready func() bool) bool {
	const times = 10_000
	for range times {
		if ready() {
			return true
		}
		runtime.Gosched()
	}
	return false
}

// yield breaks up long work in the background. For the same reason, a chunk that is queued on
// this core would wait for all of it, and hold up the chunks behind it.
func yield() { runtime.Gosched() }
