//go:build !amd64 || purego

package rowwise

import "unsafe"

func prefetch(unsafe.Pointer, int) {}
