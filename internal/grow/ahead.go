package grow

import (
	"iter"
	"unsafe"
)

const (
	// cached is the size up to which an array stays in a core's own cache.
	cached = 512 << 10
	// Run is about how many loads a core keeps in flight.
	Run = 128
)

// FetchAt starts n values from each s[at[i]] on their way to the cache. Positions outside s do no harm.
func FetchAt[T any](s []T, at []int32, n int) {
	size := unsafe.Sizeof(s[0])
	prefetch(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*size, size, uintptr(n)*size-1, at)
}

// Ahead yields the bounds of runs that cover at, for a loop that uses n values from s[at[i]] on.
// While it works on one run, those of the next are on their way to the cache.
func Ahead[T any](s []T, at []int32, n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		size, step := unsafe.Sizeof(s[0]), len(at)
		if len(s)*int(size) > cached {
			step = Run
		}
		for from := 0; from < len(at); from += step {
			to := min(from+step, len(at))
			if to < len(at) {
				FetchAt(s, at[to:min(to+Run, len(at))], n)
			}
			if !yield(from, to) {
				return
			}
		}
	}
}
