//go:build !linux

package grow

func adviseHuge(_, _ uintptr) {}
