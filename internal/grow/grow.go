// Package grow makes large arrays that are read and written at random, such as those of hash tables,
// and helps to move their bytes.
package grow

import "unsafe"

// hugeFrom is the size from which an array outgrows what the processor can map in small pages.
const hugeFrom = 4 << 20

// Room returns s with capacity for n more values. It doubles, where append would add a quarter.
func Room[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	larger := make([]T, 0, max(len(s)+n, 2*cap(s)))
	if size := Size(larger); size >= hugeFrom {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(larger))), size))
	}
	return append(larger, s...)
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
