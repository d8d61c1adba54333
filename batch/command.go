package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// A CommandTasklet runs a program. See [Command].
type CommandTasklet struct {
	name           string
	args, env      []string
	dir            string
	timeout, grace time.Duration
	stdout, stderr io.Writer
	captureKey     string
	captureLimit   int
	mapExit        func(int) (string, error)
}

// Command returns a tasklet that runs a program, without a shell and with nothing on its input.
// An exit status other than 0 fails the step, quoting the end of the program's standard error.
//
// On a timeout, a cancellation or a stop, the program's whole process group gets SIGTERM, and
// SIGKILL a second later. A SIGINT or SIGTERM to this process is passed on, and stops the job.
// If this process is killed, so is the group, on a Unix that has /bin/sh.
func Command(name string, args ...string) CommandTasklet {
	return CommandTasklet{name: name, args: slices.Clone(args), grace: time.Second}
}

// Timeout fails the step with [context.DeadlineExceeded] if the program runs longer. There is none by default.
func (c CommandTasklet) Timeout(d time.Duration) CommandTasklet {
	c.timeout = d
	return c
}

// Grace sets how long the program has between SIGTERM and SIGKILL.
func (c CommandTasklet) Grace(d time.Duration) CommandTasklet {
	c.grace = d
	return c
}

// Dir sets the program's working directory.
func (c CommandTasklet) Dir(dir string) CommandTasklet {
	c.dir = dir
	return c
}

// Env adds "NAME=value" pairs to the environment that the program inherits.
func (c CommandTasklet) Env(pairs ...string) CommandTasklet {
	c.env = slices.Concat(c.env, pairs)
	return c
}

// Output copies the program's two streams to the writers, which may be nil or one and the same.
// By default they are discarded.
func (c CommandTasklet) Output(stdout, stderr io.Writer) CommandTasklet {
	c.stdout, c.stderr = stdout, stderr
	return c
}

// Capture saves the standard output as a string in the step's Context. More than limit bytes fail the step.
func (c CommandTasklet) Capture(key string, limit int) CommandTasklet {
	c.captureKey, c.captureLimit = key, limit
	return c
}

// MapExit decides what each exit status means: an exit code for the step, "" for the usual one,
// or an error that fails it.
func (c CommandTasklet) MapExit(fn func(status int) (exitCode string, err error)) CommandTasklet {
	c.mapExit = fn
	return c
}

// Execute runs the program once.
func (c CommandTasklet) Execute(ctx context.Context, _ *Contribution, chunk *ChunkContext) (RepeatStatus, error) {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("timed out after %v: %w", c.timeout, context.DeadlineExceeded))
		defer cancel()
	}
	var stderr tail
	captured := head{limit: c.captureLimit}
	cmd := exec.Command(c.name, c.args...)
	cmd.Dir, cmd.WaitDelay = c.dir, max(c.grace, time.Second)
	cmd.Env = append(cmd.Environ(), c.env...)
	var outputs turnTaker
	if c.stdout != nil || c.captureKey != "" {
		cmd.Stdout = outputs.tee(&captured, c.stdout)
	}
	cmd.Stderr = outputs.tee(&stderr, c.stderr)

	err := c.run(ctx, cmd, chunk.StepExecution)
	if errors.Is(err, exec.ErrWaitDelay) && cmd.Stdout == nil && c.stderr == nil {
		err = nil // it left a process in the background, whose output nobody wants
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); c.mapExit != nil && (err == nil || failed && exit.Exited()) {
		var code string
		code, err = c.mapExit(cmd.ProcessState.ExitCode())
		chunk.SetExitCode(code)
	}
	if err == nil && c.captureKey != "" {
		if captured.overflowed {
			err = fmt.Errorf("its output is longer than %d bytes", c.captureLimit)
		}
		chunk.Context.SetString(c.captureKey, string(captured.kept))
	}
	if err != nil {
		// The arguments may hold secrets, so they are left out.
		return Finished, fmt.Errorf("command %q: %w%s", c.name, err, stderr.quote())
	}
	return Finished, nil
}

func (c CommandTasklet) run(ctx context.Context, cmd *exec.Cmd, e *StepExecution) error {
	signals := make(chan os.Signal, 1)
	catchSignals(signals)
	defer signal.Stop(signals)
	defer isolate(cmd)()
	dismiss, err := startGuarded(cmd)
	defer dismiss()
	if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	cause, sig := ErrStopped, os.Signal(syscall.SIGTERM)
	select {
	case err := <-exited:
		return err
	case <-ctx.Done():
		cause = context.Cause(ctx)
	case <-e.StopAsked():
	case sig = <-signals:
		defer e.session.requestStop(ctx)
	}
	signalGroup(cmd.Process, sig)
	select {
	case <-exited:
		signalGroup(cmd.Process, os.Kill)
	case <-time.After(c.grace):
		signalGroup(cmd.Process, os.Kill)
		<-exited
	}
	return cause
}
