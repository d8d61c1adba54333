package testservice

import (
	"context"
	"io"
	"path/filepath"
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

func prepareTemporal(prefix, dir string) (launch, error) {
	port, err := keptPort(dir)
	return launch{
		args: []string{
			filepath.Join(prefix, "bin", "temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
			"--db-filename", "temporal.db", "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF",
			"--dynamic-config-value", "frontend.enableServerVersionCheck=false", "--disable-config-file", "--disable-config-env",
		},
		env: []string{"TEMPORAL_VERSION_CHECK_DISABLED=1", "OTEL_SDK_DISABLED=true", "HOME=" + dir},
	}, err
}

// probeTemporal looks for the address, which the server prints once it serves.
func probeTemporal(_ context.Context, dir string) (string, error) {
	port, err := portOnceLogged(dir, "Server: ")
	return "127.0.0.1:" + port, err
}

// StartTemporal starts a new server on loopback, installing it first if need be.
func StartTemporal(ctx context.Context, log io.Writer) (*Server, error) {
	return temporal.own(ctx, log)
}
