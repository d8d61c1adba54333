// Package testservice gives tests the real servers and sample files that they need.
//
// A test asks for a server, as in [Elastic], and is skipped when the
// environment names none, so plain "go test" needs nothing installed.
// "make test" calls [Run], which starts the servers around the tests.
package testservice

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Run tells the tests through these variables how to treat what is missing.
const (
	requiredVar = "ROWMILL_REQUIRE_SERVICES" // when set, a missing server fails the test
	skipLogVar  = "ROWMILL_SKIP_LOG"         // a file that takes a line for each skipped test
)

// Corpus returns the path of a file or folder, such as "vega/cars.json", in the
// sample data kept at ../shared/corpus from the module's root. It skips the
// test when that folder is absent.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatal(err)
	}
	corpus := filepath.Join(root, "..", "shared", "corpus")
	if _, err := os.Stat(corpus); errors.Is(err, os.ErrNotExist) {
		skip(t, "needs the sample data in "+corpus)
	}
	return filepath.Join(corpus, filepath.FromSlash(name))
}

// address returns where the environment says that the server is.
func (s service) address(t testing.TB) string {
	t.Helper()
	address := os.Getenv(s.variable)
	if address != "" {
		return address
	}
	reason := fmt.Sprintf("needs %s: run \"make test\" with micromamba, mamba or conda on PATH, or set %s", s.name, s.variable)
	if os.Getenv(requiredVar) != "" {
		t.Fatal(reason)
	}
	skip(t, reason)
	return ""
}

// skip skips a test that lacks something, such that "make test" lists it with the reason.
func skip(t testing.TB, reason string) {
	t.Helper()
	if path := os.Getenv(skipLogVar); path != "" {
		if err := appendLine(path, t.Name()+" "+reason); err != nil {
			t.Errorf("record the skipped test: %v", err)
		}
	}
	t.Skip(reason)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

// packageDir is noted at the start, since a test may change directory.
var packageDir, errPackageDir = os.Getwd()

func moduleRoot() (string, error) {
	if errPackageDir != nil {
		return "", errPackageDir
	}
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no go.mod in or above %s", packageDir)
}
