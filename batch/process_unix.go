//go:build unix

package batch

import (
	"fmt"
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

// startGuarded starts cmd, which is to lead a process group, beside a guard that kills that group
// if this process dies before dismiss is called. The guard is a shell that waits for the end of a
// pipe. Where there is no shell, cmd runs without one.
func startGuarded(cmd *exec.Cmd) (dismiss func(), err error) {
	guard := exec.Command("/bin/sh", "-c", `read group || exit; read end; kill -s KILL -- "-$group"`)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of what ends this process's group
	pipe, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil {
		return func() {}, cmd.Start()
	}
	if err = cmd.Start(); err == nil {
		_, _ = fmt.Fprintln(pipe, cmd.Process.Pid) // it fails only if someone killed the guard
	}
	return func() {
		_ = guard.Process.Kill()
		_ = guard.Wait() // it reports the kill
	}, err
}
