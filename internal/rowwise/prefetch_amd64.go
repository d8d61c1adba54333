//go:build !purego

package rowwise

import "unsafe"

// prefetch starts to load the first, the middle and the last of size bytes into the cache.
//
//go:noescape
func prefetch(at unsafe.Pointer, size int)
