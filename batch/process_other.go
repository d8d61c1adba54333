//go:build !unix

package batch

import (
	"os"
	"os/exec"
	"strconv"
)

func isolate(*exec.Cmd) (done func()) { return func() {} }

func startGuarded(cmd *exec.Cmd) (dismiss func(), err error) { return func() {}, cmd.Start() }

// signalGroup ends p and its descendants, since Windows has no gentler signal to send.
func signalGroup(p *os.Process, sig os.Signal) {
	// After the first call p's id may be another process's, so only its handle is used.
	if sig == os.Kill || exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() != nil {
		_ = p.Kill() // it may have ended already
	}
}
