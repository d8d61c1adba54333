// Package conda installs the programs that tests and benchmarks need from conda-forge.
package conda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// ErrNoInstaller means that an environment is missing and nothing can install it.
var ErrNoInstaller = errors.New("none of micromamba, mamba and conda is on PATH")

// An Env is a conda environment in the folder that ROWMILL_ENVS names, by
// default rowmill-envs in the temporary folder.
type Env struct {
	Name     string
	Packages []string // as conda names them, such as "opensearch=3.5"
	Files    []string // slash-separated paths that exist once the packages are installed
}

// Prefix returns the environment's folder, which need not exist.
func (e Env) Prefix() (string, error) {
	return filepath.Abs(filepath.Join(cmp.Or(os.Getenv("ROWMILL_ENVS"), filepath.Join(os.TempDir(), "rowmill-envs")), e.Name))
}

// Installed reports whether Install would have nothing to do.
func (e Env) Installed() bool {
	prefix, err := e.Prefix()
	return err == nil && e.installedIn(prefix)
}

// Install returns the environment's folder, after installing its packages if
// any of its files is missing. The installer's output goes to log.
func (e Env) Install(ctx context.Context, log io.Writer) (prefix string, err error) {
	if prefix, err = e.Prefix(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return "", err
	}

	// The lock keeps a second run from using a half-installed environment.
	lock := flock.New(prefix+".lock", flock.SetPermissions(0o644))
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	if e.installedIn(prefix) {
		return prefix, nil
	}
	if err := e.runInstaller(ctx, prefix, log); err != nil {
		return "", fmt.Errorf("install %s: %w", strings.Join(e.Packages, ", "), err)
	}
	return prefix, nil
}

func (e Env) runInstaller(ctx context.Context, prefix string, log io.Writer) error {
	installer, err := findInstaller()
	if err != nil {
		return err
	}
	verb := "create"
	if exists(filepath.Join(prefix, "conda-meta")) {
		verb = "install"
	}
	fmt.Fprintf(log, "installing %s into %s\n", strings.Join(e.Packages, ", "), prefix)
	args := []string{verb, "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	cmd := exec.CommandContext(ctx, installer, append(args, e.Packages...)...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Run(); err != nil {
		return err
	}
	if !e.installedIn(prefix) {
		return fmt.Errorf("%s does not hold all of %q afterwards", prefix, e.Files)
	}
	return nil
}

func (e Env) installedIn(prefix string) bool {
	return !slices.ContainsFunc(e.Files, func(file string) bool {
		return !exists(filepath.Join(prefix, filepath.FromSlash(file)))
	})
}

func findInstaller() (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNoInstaller
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
