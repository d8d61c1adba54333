// Package grow makes the large arrays of hash tables, which are read and written at random.
package grow

import "unsafe"

// hugeFrom is the size from which an array outgrows what the processor can map in small pages.
const hugeFrom = 4 << 20

// Make returns n zero values, in huge pages if they are many and the system has those.
func Make[T any](n int) []T {
	s := make([]T, n)
	if size := Size(s); size >= hugeFrom {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}

// Room returns s with capacity for n more values. It doubles, where append would add a quarter.
func Room[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(Make[T](max(len(s)+n, 2*cap(s)))[:0], s...)
}

// To returns s, which has never been longer, extended with zeros to at least n values.
func To[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return Room(s, n-len(s))[:n]
}

// Size returns the bytes of the capacity of s.
func Size[T any](s []T) int { return cap(s) * int(unsafe.Sizeof(*new(T))) }
