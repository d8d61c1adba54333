package testservice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// services lists what [Run] starts. Each has its own file.
var services = []service{openSearch, postgres, mySQL, temporal, seaweedFS}

const (
	startTimeout  = 5 * time.Minute
	stopTimeout   = 30 * time.Second
	probeInterval = 200 * time.Millisecond
	logTailBytes  = 4 << 10
)

// A service says how to install and run one kind of server.
type service struct {
	name     string
	variable string // the environment variable that holds the server's address
	env      conda.Env
	// prepare fills the server's private dir. Its programs are under prefix.
	prepare func(prefix, dir string) (launch, error)
	// probe returns the address of the server in dir, or why it is not ready.
	probe      func(ctx context.Context, dir string) (string, error)
	stopSignal syscall.Signal
}

// A launch is a server's command line and the variables that it adds to the environment.
type launch struct {
	args, env []string
}

// A process is a running service.
type process struct {
	address string
	cancel  context.CancelFunc
	exited  chan struct{}
}

// start runs the server in dir, and returns once it is ready. The server ends with ctx.
func (s service) start(ctx context.Context, prefix, dir string) (*process, error) {
	how, err := s.prepare(prefix, dir)
	if err != nil {
		return nil, err
	}
	logPath := filepath.Join(dir, "server.log")
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, how.args[0], how.args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), how.env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.WaitDelay = stopTimeout
	stopAsGroup(cmd, s.stopSignal)
	if err = dropRoot(cmd); err == nil {
		err = cmd.Start()
	}
	_ = log.Close() // only the server writes to it
	if err != nil {
		cancel()
		return nil, err
	}

	running := &process{cancel: cancel, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // a server only ever ends by a signal or with a log that says why
		close(running.exited)
	}()
	if running.address, err = s.await(ctx, dir, running.exited); err != nil {
		running.stop()
		return nil, fmt.Errorf("%w; its log ends:\n%s", err, tail(logPath))
	}
	return running, nil
}

func (s service) await(ctx context.Context, dir string, exited <-chan struct{}) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		address, err := s.probe(ctx, dir)
		if err == nil {
			return address, nil
		}
		select {
		case <-exited:
			return "", errors.New("the server ended before it was ready")
		case <-ctx.Done():
			return "", fmt.Errorf("%w: the server is not ready: %w", ctx.Err(), err)
		case <-time.After(probeInterval):
		}
	}
}

// stop returns once the server has ended.
func (p *process) stop() {
	p.cancel()
	<-p.exited
}

func tail(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(text[max(0, len(text)-logTailBytes):]))
}
