package grow

import "unsafe"

const cacheLine = 64

// lines numbers the cache lines that Fetch asks for at most.
var lines = func() (at [128]int32) {
	for i := range at {
		at[i] = int32(i)
	}
	return at
}()

// Fetch starts data on its way to the cache, or the first few thousand bytes of it.
func Fetch(data []byte) {
	size := uintptr(min(len(data), len(lines)*cacheLine))
	prefetch(unsafe.Pointer(unsafe.SliceData(data)), size, cacheLine, (size-1)%cacheLine, lines[:(size+cacheLine-1)/cacheLine])
}

// Load brings an array into this core's cache. Read straight through, it comes several times as fast as in jumps.
func Load[T any](s []T) {
	load(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), Size(s[:len(s):len(s)])))
}

//go:noinline
func load(data []byte) (sum byte) {
	for i := 0; i < len(data); i += cacheLine {
		sum += data[i]
	}
	return sum
}
