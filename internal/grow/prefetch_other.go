//go:build !amd64

package grow

import "unsafe"

// prefetch loads the bytes that its twin in assembly asks for, in a loop so short that the loads overlap.
//
//go:noinline
func prefetch(base unsafe.Pointer, length, size, reach uintptr, at []int32) (sum byte) {
	for _, i := range at {
		if first := uintptr(i) * size; i >= 0 && first+reach < length {
			sum += *(*byte)(unsafe.Add(base, first)) + *(*byte)(unsafe.Add(base, first+reach))
		}
	}
	return sum
}
