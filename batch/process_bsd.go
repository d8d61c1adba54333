//go:build unix && !linux

package batch

import "syscall"

func dieWithParent(*syscall.SysProcAttr) (done func()) { return func() {} }
