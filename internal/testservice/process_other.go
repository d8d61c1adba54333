//go:build !unix

package testservice

import (
	"os/exec"
	"syscall"
)

// stopAsGroup leaves cmd to be killed, since there are no process groups or signals here.
func stopAsGroup(*exec.Cmd, syscall.Signal) {}

// dropRoot does nothing, since there is no root here.
func dropRoot(*exec.Cmd) error { return nil }
