package grow

import "unsafe"

// prefetch asks for two bytes at each position of an array: the value's first, and the one that
// is reach after it. It does not wait, and never faults.
//
//go:noescape
func prefetch(base unsafe.Pointer, length, size, reach uintptr, at []int32)
