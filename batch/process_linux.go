package batch

import (
	"runtime"
	"syscall"
)

// dieWithParent has the kernel kill the child when the thread that starts it ends, and so keeps
// that thread until the result is called.
func dieWithParent(attr *syscall.SysProcAttr) (done func()) {
	attr.Pdeathsig = syscall.SIGKILL
	runtime.LockOSThread()
	return runtime.UnlockOSThread
}
