// Package grow makes large arrays that are read and written at random, such as those of hash tables,
// and helps to move their bytes.
package grow

import "unsafe"

const (
	heapFrom = 32 << 10 // the size from which the runtime gives an array pages of its own
	hugeFrom = 4 << 20  // the size from which it outgrows what the processor can map in small pages
)

// Make is like make, with huge pages where they pay.
func Make[T any](n, capacity int) []T {
	s := make([]T, n, capacity)
	if size := Size(s); size >= heapFrom {
		adviseHuge(uintptr(unsafe.Pointer(unsafe.SliceData(s))), uintptr(size))
	}
	return s
}

// Room returns s with capacity for n more values. It doubles, where append would add a quarter.
func Room[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(Make[T](0, max(len(s)+n, 2*cap(s))), s...)
}

// To returns s extended with zeros to at least n values.
func To[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	s = Room(s, n-len(s))
	clear(s[len(s):n]) // a fresh page that is read before it is written faults twice
	return s[:n]
}

// Size returns the bytes of the capacity of s.
func Size[T any](s []T) int { return cap(s) * int(unsafe.Sizeof(*new(T))) }
