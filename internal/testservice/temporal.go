package testservice

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// Temporal returns the host and port of the Temporal server that ROWMILL_TEMPORAL_ADDRESS
// names. Without one it skips the test, or fails it under "make test" in CI.
// Tests share its default namespace, so each needs its own task queue.
func Temporal(t testing.TB) string {
	t.Helper()
	return temporal.address(t)
}

var temporal = service{
	name:       "Temporal",
	variable:   "ROWMILL_TEMPORAL_ADDRESS",
	env:        conda.Env{Name: "svc", Packages: []string{"temporalio-cli"}, Files: []string{"bin/temporal"}},
	prepare:    prepareTemporal,
	probe:      probeTemporal,
	stopSignal: syscall.SIGKILL,
}

// prepareTemporal keeps the port in dir, beside the database, so that a restart has both.
func prepareTemporal(prefix, dir string) (launch, error) {
	port, err := temporalPort(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if port, err = freePort(); err == nil {
			err = os.WriteFile(filepath.Join(dir, "port"), []byte(port), 0o600)
		}
	}
	return launch{
		args: []string{
			filepath.Join(prefix, "bin", "temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
			"--db-filename", "temporal.db", "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF",
			"--dynamic-config-value", "frontend.enableServerVersionCheck=false", "--disable-config-file", "--disable-config-env",
		},
		env: []string{"TEMPORAL_VERSION_CHECK_DISABLED=1", "OTEL_SDK_DISABLED=true", "HOME=" + dir},
	}, err
}

func temporalPort(dir string) (string, error) {
	port, err := os.ReadFile(filepath.Join(dir, "port"))
	return string(port), err
}

// probeTemporal looks for the address, which the server prints once it serves.
func probeTemporal(_ context.Context, dir string) (string, error) {
	port, portErr := temporalPort(dir)
	log, logErr := os.ReadFile(filepath.Join(dir, "server.log"))
	if err := errors.Join(portErr, logErr); err != nil {
		return "", err
	}
	if !strings.Contains(string(log), "Server: ") {
		return "", errors.New("still starting")
	}
	return "127.0.0.1:" + port, nil
}

// A TemporalServer is a server of the caller's own.
type TemporalServer struct {
	Address string

	prefix, dir string
	running     *server
}

// StartTemporal starts a new server on loopback, installing it first if need be.
func StartTemporal(ctx context.Context, log io.Writer) (s *TemporalServer, err error) {
	s = new(TemporalServer)
	if s.prefix, err = temporal.env.Install(ctx, log); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "rowmill-temporal-"); err != nil {
		return nil, err
	}
	if err := s.Restart(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	s.Address = s.running.address
	return s, nil
}

// Restart kills the server, and starts it again with the same address and database.
func (s *TemporalServer) Restart(ctx context.Context) (err error) {
	s.kill()
	s.running, err = temporal.start(ctx, s.prefix, s.dir)
	return err
}

// Stop ends the server and removes its data.
func (s *TemporalServer) Stop() error {
	s.kill()
	return os.RemoveAll(s.dir)
}

func (s *TemporalServer) kill() {
	if s.running != nil {
		s.running.stop()
	}
}
