//go:build !amd64 || purego

package hashtable

import "unsafe"

func pick(buckets []bucket, hashes []uint64, l *lookup, numbers, last uint32) {
	pickPortably(buckets, hashes, l, numbers, last)
}

func confirm(stored []byte, bounds []int32, data unsafe.Pointer, offsets []int32, l *lookup) int {
	return confirmPortably(stored, bounds, data, offsets, l)
}
