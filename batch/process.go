package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/rowmill/rowmill/internal/errs"
)

const partitionVariable = "ROWMILL_PARTITION"

// servesChildren is proof that a child of this program will not run main from the top.
var servesChildren atomic.Bool

// Processes runs each partition in a child process, up to limit at once; zero means GOMAXPROCS.
// The child is this program, with the same arguments, so main must begin with [ServeChild]. The
// repository must be persistent. A child that dies fails only its partition, and none outlives
// its parent.
func Processes(limit int) Executor { return processes(limit) }

type processes int

func (p processes) Limit() int { return int(p) }

func (processes) Execute(ctx context.Context, task *Task) error {
	if !servesChildren.Load() {
		return errors.New("child processes need a call to batch.ServeChild at the top of main")
	}
	if !task.parent.Persistent() {
		return errors.New("child processes cannot share an in-memory repository")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	address, err := json.Marshal(task.Address)
	if err != nil {
		return err
	}
	var stderr tail
	cmd := exec.CommandContext(ctx, self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), partitionVariable+"="+string(address))
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = os.Stdout, io.MultiWriter(&stderr, os.Stderr), time.Second
	// The child exits when this pipe closes, which it does however the parent ends.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	defer isolate(cmd)()
	if err := cmd.Run(); err != nil {
		return errs.Also(context.Cause(ctx), fmt.Errorf("child process: %w%s", err, stderr.quote()))
	}
	return nil
}

// ServeChild returns at once, unless this process is a child started by [Processes]. Then it calls
// open with the job's name, runs its one partition and exits.
func ServeChild(open func(ctx context.Context, job string) (Repository, Job, error)) {
	servesChildren.Store(true)
	address, isChild := os.LookupEnv(partitionVariable)
	if !isChild {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // any end of it means that the parent is gone
		os.Exit(1)
	}()
	if err := serveChild(context.Background(), address, open); err != nil {
		if statusOf(err) == Failed {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	os.Exit(0)
}

func serveChild(ctx context.Context, address string, open func(context.Context, string) (Repository, Job, error)) error {
	var at Address
	if err := errors.Join(os.Unsetenv(partitionVariable), json.Unmarshal([]byte(address), &at)); err != nil {
		return fmt.Errorf("%s: %w", partitionVariable, err)
	}
	repo, job, err := open(ctx, at.Job)
	if err != nil {
		return err
	}
	err = runPartition(ctx, repo, job, at, true)
	if closer, ok := repo.(io.Closer); ok {
		err = errs.Also(err, closer.Close())
	}
	return err
}
