//go:build !purego

package hashtable

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

func pick(buckets []bucket, hashes []uint64, l *lookup, numbers, last uint32) {
	if hasAVX2 {
		pickAVX2(buckets, hashes, l, numbers, last)
	} else {
		pickPortably(buckets, hashes, l, numbers, last)
	}
}

func confirm(stored []byte, bounds []int32, data unsafe.Pointer, offsets []int32, l *lookup) int {
	if hasAVX2 {
		return confirmAVX2(stored, bounds, data, offsets, l)
	}
	return confirmPortably(stored, bounds, data, offsets, l)
}

//go:noescape
func pickAVX2(buckets []bucket, hashes []uint64, l *lookup, numbers, last uint32)

//go:noescape
func confirmAVX2(stored []byte, bounds []int32, data unsafe.Pointer, offsets []int32, l *lookup) int
