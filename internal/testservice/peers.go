package testservice

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// PeerPrograms are the paths of the programs that Rowmill is compared with.
type PeerPrograms struct {
	DuckDB string
	Python string // with Polars and PyArrow
}

var peersEnv = conda.Env{
	Name:     "peers",
	Packages: []string{"duckdb-cli", "polars", "pyarrow"},
	Files:    []string{"bin/duckdb", "bin/python", "include/parquet/api/reader.h"},
}

// InstallPeers returns the peers, after installing them if need be.
func InstallPeers(ctx context.Context, log io.Writer) (PeerPrograms, error) {
	prefix, err := peersEnv.Install(ctx, log)
	return PeerPrograms{filepath.Join(prefix, "bin", "duckdb"), filepath.Join(prefix, "bin", "python")}, err
}

// Peers returns the peers to a test. Only under "make test" does it install them.
// Without them it skips the test, or fails it in CI.
func Peers(t testing.TB) PeerPrograms {
	t.Helper()
	const reason = `needs DuckDB, Polars and PyArrow: run "make test" with micromamba, mamba or conda on PATH`
	if os.Getenv(skipLogVar) == "" && !peersEnv.Installed() {
		skip(t, reason)
	}
	peers, err := InstallPeers(t.Context(), t.Output())
	if errors.Is(err, conda.ErrNoInstaller) && os.Getenv(requiredVar) == "" {
		skip(t, reason)
	} else if err != nil {
		t.Fatal(err)
	}
	return peers
}
