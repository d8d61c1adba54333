package testservice

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// Postgres returns the URL of the PostgreSQL database that ROWMILL_POSTGRES_URL
// names. Without one it skips the test, or fails it under "make test" in CI.
// Tests share the database, so each needs its own schema or table names.
func Postgres(t testing.TB) string {
	t.Helper()
	return postgres.address(t)
}

var postgres = service{
	name:       "PostgreSQL",
	variable:   "ROWMILL_POSTGRES_URL",
	env:        conda.Env{Name: "svc", Packages: []string{"postgresql=18"}, Files: []string{"bin/initdb", "bin/postgres"}},
	prepare:    preparePostgres,
	probe:      probePostgres,
	stopSignal: syscall.SIGQUIT, // an immediate shutdown, which still frees shared memory
}

// startPostgres takes the programs' folder and a port. It is one script because
// initdb must run as the server's user.
const startPostgres = `test -d data || "$1/initdb" -D data -U postgres -A trust -E UTF8 --locale=C --no-sync &&
exec "$1/postgres" -D data -h 127.0.0.1 -p "$2" -c unix_socket_directories= -c fsync=off -c timezone=UTC`

func preparePostgres(prefix, dir string) (launch, error) {
	port, err := keptPort(dir)
	return launch{args: []string{"/bin/sh", "-c", startPostgres, "sh", filepath.Join(prefix, "bin"), port}}, err
}

func probePostgres(_ context.Context, dir string) (string, error) {
	const portLine, statusLine = 3, 7
	text, err := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
	if err != nil {
		return "", err
	}
	lines := strings.Split(string(text), "\n")
	if len(lines) <= statusLine || strings.TrimSpace(lines[statusLine]) != "ready" {
		return "", errors.New("still starting")
	}
	return "postgres://postgres@127.0.0.1:" + lines[portLine] + "/postgres?sslmode=disable", nil
}

// StartPostgres starts a new server on loopback, installing it first if need be.
func StartPostgres(ctx context.Context, log io.Writer) (*Server, error) {
	return postgres.own(ctx, log)
}

// OwnPostgres starts a server that ends with the test. It skips the test where [Postgres] does.
func OwnPostgres(t testing.TB) *Server {
	t.Helper()
	Postgres(t)
	server, err := StartPostgres(context.WithoutCancel(t.Context()), t.Output())
	if errors.Is(err, conda.ErrNoInstaller) {
		skip(t, "needs a PostgreSQL server of its own: "+err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}
