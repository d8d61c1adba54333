//go:build install

package rowmill_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	modules "golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// release is the same for both ways, so that under -trimpath the second compiles nothing.
var release = modules.Version{Path: strings.TrimSuffix(module, "/"), Version: "v0.0.1"}

// TestInstall gets Rowmill as a user would, from a module proxy and from git. Both are folders,
// and so is the proxy for all other modules. Run it with:
//
//	go test -tags install -run TestInstall -timeout 20m .
func TestInstall(t *testing.T) {
	checkout := shell{t: t, dir: "."}
	checkout.run("go", "mod", "download")
	others := fileURL(filepath.Join(checkout.run("go", "env", "GOMODCACHE"), "cache", "download"))
	want := checkout.run("go", "run", "./examples/quickstart")

	cache := t.TempDir()
	offline := []string{
		"GOMODCACHE=" + cache, "GOFLAGS=-modcacherw " + checkout.run("go", "env", "GOFLAGS"),
		"GOSUMDB=off", "GOPRIVATE=", "GOTOOLCHAIN=local", "GOWORK=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
	}
	proxy, archive := makeProxy(t)
	ways := map[string][]string{
		"zip": {"GOPROXY=" + fileURL(proxy) + "," + others, "GONOPROXY=none"},
		"git": {
			"GOPROXY=" + others, "GONOPROXY=" + release.Path, "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url." + fileURL(makeRepository(t, archive, offline)) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + release.Path,
		},
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			for _, fetched := range []string{release.String(), "cache/download/" + release.Path} {
				check(t, os.RemoveAll(filepath.Join(cache, fetched)))
			}
			bin := t.TempDir()
			user := shell{t, t.TempDir(), append(append(way, offline...), "GOBIN="+bin)}
			check(t, os.CopyFS(user.dir, os.DirFS("examples/quickstart")))
			user.run("go", "mod", "init", "example.com/first")
			user.run("go", "get", release.String())
			user.run("go", "get", ".")
			if got := user.run("go", "run", "."); got != want {
				t.Errorf("the quickstart printed\n%s\nwant\n%s", got, want)
			}

			user.run("go", "install", module+"cmd/rowmill@"+release.Version)
			command := filepath.Join(bin, "rowmill")
			if got := user.run(command, "--version"); got != "rowmill version "+release.Version {
				t.Errorf("the version is %q", got)
			}
			check(t, os.WriteFile(filepath.Join(user.dir, "in.csv"), []byte("id,zip\n1,007\n"), 0o600))
			if got := user.run(command, "convert", "in.csv", "-", "--to", "ndjson"); got != `{"id":1,"zip":"007"}` {
				t.Errorf("the command printed %q", got)
			}
		})
	}
}

// makeProxy returns a folder that serves the checkout as a release, and the zip in it.
func makeProxy(t *testing.T) (proxy, archive string) {
	var zipped bytes.Buffer
	check(t, zip.CreateFromDir(&zipped, release, "."))
	goMod, err := os.ReadFile("go.mod")
	check(t, err)
	proxy = t.TempDir()
	versions := filepath.Join(proxy, release.Path, "@v")
	check(t, os.MkdirAll(versions, 0o700))
	for name, content := range map[string][]byte{
		"list":                    []byte(release.Version + "\n"),
		release.Version + ".info": []byte(`{"Version":"` + release.Version + `"}`),
		release.Version + ".mod":  goMod,
		release.Version + ".zip":  zipped.Bytes(),
	} {
		check(t, os.WriteFile(filepath.Join(versions, name), content, 0o600))
	}
	return proxy, filepath.Join(versions, release.Version+".zip")
}

// makeRepository returns a git repository with the zip's files under the release's tag.
func makeRepository(t *testing.T, archive string, env []string) string {
	repository := shell{t, t.TempDir(), env}
	check(t, zip.Unzip(repository.dir, release, archive))
	repository.run("git", "init", "--quiet")
	repository.run("git", "add", "--all")
	repository.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Release")
	repository.run("git", "tag", release.Version)
	return repository.dir
}

// A shell runs programs in a folder, with additions to the environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	printed, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(printed))
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
