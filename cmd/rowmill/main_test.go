package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rowmill/rowmill/adapter/blob/blobtest"
	"github.com/rowmill/rowmill/internal/testservice"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"rowmill": main}) }

func TestScripts(t *testing.T) { runScripts(t, "testdata", nil) }

func TestPostgres(t *testing.T) {
	runScripts(t, "testdata/postgres", map[string]string{"DB": ownDatabase(t)})
}

func TestElastic(t *testing.T) {
	server, index := testservice.ElasticIndex(t)
	server = strings.NewReplacer("http://", "elastic+http://", "https://", "elastic://").Replace(server)
	runScripts(t, "testdata/elastic", map[string]string{"INDEX": server + "/" + index})
}

func TestS3(t *testing.T) {
	endpoint := testservice.S3(t)
	bucket, err := blobtest.Open(t.Context(), endpoint, "", http.DefaultClient) // creates it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bucket.Close() })
	runScripts(t, "testdata/s3", map[string]string{
		"FOLDER":           fmt.Sprintf("s3://rowmill-tests/command-%d", time.Now().UnixNano()),
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": testservice.S3AccessKey, "AWS_SECRET_ACCESS_KEY": testservice.S3SecretKey,
	})
}

func runScripts(t *testing.T, dir string, variables map[string]string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("LocalAppData", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for name, value := range variables {
				env.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": expectStatus, "await": await, "capture": capture, "generate": generate, "unstaged": expectUnstaged,
		},
	})
}

// status N ARGS… runs the command, which must exit with N.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("rowmill", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// await PATTERN ARGS… runs the command until its output matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for end := time.Now().Add(time.Minute); ts.Exec("rowmill", args[1:]...) != nil || !pattern.MatchString(ts.ReadFile("stdout")); {
		if time.Now().After(end) {
			ts.Fatalf("no output matched %s", pattern)
		}
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// generate FILE N writes CSV of N rows.
func generate(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(writeRows(ts.MkAbs(args[0]), n))
}

func writeRows(path string, n int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "id,name")
	for i := range n {
		fmt.Fprintf(w, "%d,row %d\n", i, i)
	}
	return errors.Join(w.Flush(), file.Close())
}

// unstaged checks that no run has left a hidden folder.
func expectUnstaged(ts *testscript.TestScript, negated bool, _ []string) {
	if left := staged(ts.MkAbs(".")); len(left) > 0 != negated {
		ts.Fatalf("the staged folders are %q", left)
	}
}

func staged(folder string) []string {
	left, _ := filepath.Glob(filepath.Join(folder, "*rowmill-*"))
	return left
}
