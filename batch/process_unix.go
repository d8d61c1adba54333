//go:build unix

package batch

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate makes cmd lead its own process group. Call the result once cmd has ended.
func isolate(cmd *exec.Cmd) (done func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return dieWithParent(cmd.SysProcAttr)
}

// signalGroup signals the group that p leads. A group that is already gone is no error.
func signalGroup(p *os.Process, sig os.Signal) {
	if number, ok := sig.(syscall.Signal); ok {
		_ = syscall.Kill(-p.Pid, number)
	}
}
