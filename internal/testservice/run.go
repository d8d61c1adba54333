package testservice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// Run starts on loopback each server that the environment does not name,
// installing it first where needed, runs the command with their addresses in
// its environment, and stops them again, also on an error or when ctx ends.
//
// A server that is not installed is left out when there is no conda, and the
// tests that were skipped are listed at the end. In CI those tests fail.
func Run(ctx context.Context, command []string, stdout, stderr io.Writer) error {
	return run(ctx, services, command, stdout, stderr)
}

func run(ctx context.Context, services []service, command []string, stdout, stderr io.Writer) (err error) {
	scratch, err := makeScratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	skipLog := filepath.Join(scratch, "skipped")
	env := append(os.Environ(), skipLogVar+"="+skipLog)
	if os.Getenv("CI") != "" {
		env = append(env, requiredVar+"=1")
	}
	for _, s := range services {
		if os.Getenv(s.variable) != "" {
			continue
		}
		running, err := s.installAndStart(ctx, scratch, stderr)
		if errors.Is(err, conda.ErrNoInstaller) {
			fmt.Fprintf(stderr, "running without %s: %v\n", s.name, err)
			continue
		}
		if err != nil {
			return fmt.Errorf("start %s: %w", s.name, err)
		}
		defer running.stop()
		fmt.Fprintf(stderr, "started %s at %s\n", s.name, running.address)
		env = append(env, s.variable+"="+running.address)
	}

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, stdout, stderr
	cmd.WaitDelay = stopTimeout
	stopAsGroup(cmd, syscall.SIGINT)
	err = cmd.Run()
	if skipped, readErr := os.ReadFile(skipLog); readErr == nil {
		fmt.Fprintf(stderr, "these tests were skipped:\n%s", skipped)
	}
	return err
}

// makeScratch makes the folder that holds each server's own.
func makeScratch() (string, error) {
	scratch, err := os.MkdirTemp("", "rowmill-services-")
	if err != nil {
		return "", err
	}
	if err := os.Chmod(scratch, 0o711); err != nil { // servers may run as another user
		return "", errors.Join(err, os.Remove(scratch))
	}
	return scratch, nil
}

func (s service) installAndStart(ctx context.Context, scratch string, log io.Writer) (*process, error) {
	prefix, err := s.env.Install(ctx, log)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(scratch, s.name)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	return s.start(ctx, prefix, dir)
}
