package testservice

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
)

// WithCluster calls use while ROWMILL_TEMPORAL_ADDRESS and ROWMILL_POSTGRES_URL name servers.
// It starts on loopback each that the environment does not name already.
func WithCluster(ctx context.Context, log io.Writer, use func() error) (err error) {
	scratch, err := makeScratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	for _, s := range []service{postgres, temporal} {
		if os.Getenv(s.variable) != "" {
			continue
		}
		running, err := s.installAndStart(ctx, scratch, log)
		if err != nil {
			return err
		}
		defer running.stop()
		if err := os.Setenv(s.variable, running.address); err != nil {
			return err
		}
	}
	return use()
}

// WithCopies calls use while n copies of this program run, with a "name=value" added to their
// environment. It then kills them.
func WithCopies(ctx context.Context, n int, variable string, use func() error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for range n {
		cmd := exec.CommandContext(ctx, self, os.Args[1:]...)
		cmd.Env, cmd.Stderr = append(os.Environ(), variable), os.Stderr
		if err := cmd.Start(); err != nil {
			return err
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	}
	return use()
}
