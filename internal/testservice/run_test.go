//go:build unix

package testservice

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

const variable = "ROWMILL_SCRIPT_ADDRESS"

// script is a service that runs a shell script, whose address is what it writes to the file "ready".
func script(t *testing.T, text string) []service {
	t.Setenv("ROWMILL_ENVS", t.TempDir())
	return []service{{
		name:       "script",
		variable:   variable,
		env:        conda.Env{Name: "script"},
		prepare:    func(_, _ string) (launch, error) { return launch{args: []string{"/bin/sh", "-c", text}}, nil },
		stopSignal: syscall.SIGTERM,
		probe: func(_ context.Context, dir string) (string, error) {
			address, err := os.ReadFile(filepath.Join(dir, "ready"))
			return strings.TrimSpace(string(address)), err
		},
	}}
}

const servePID = "echo $$ > pid && mv pid ready && exec sleep 600"

// cancelOnWrite cancels a run as soon as its command prints.
type cancelOnWrite struct {
	printed strings.Builder
	cancel  context.CancelFunc
}

func (w *cancelOnWrite) Write(p []byte) (int, error) {
	defer w.cancel()
	return w.printed.Write(p)
}

func TestRunStopsItsServers(t *testing.T) {
	for _, c := range []struct {
		name, then      string
		cancel, wantErr bool
	}{
		{name: "success", then: "true"},
		{name: "failure", then: "false", wantErr: true},
		{name: "cancel", then: "exec sleep 600", cancel: true, wantErr: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			out := &cancelOnWrite{cancel: func() {}}
			if c.cancel {
				out.cancel = cancel
			}
			err := run(ctx, script(t, servePID), []string{"/bin/sh", "-c", "echo $" + variable + "; " + c.then}, out, t.Output())
			if (err != nil) != c.wantErr {
				t.Fatalf("got error %v", err)
			}
			pid, err := strconv.Atoi(strings.TrimSpace(out.printed.String()))
			if err != nil {
				t.Fatalf("the command got no address: %v", err)
			}
			if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("the server is still there: %v", err)
			}
		})
	}
}

func TestRunShowsWhyAServerFailed(t *testing.T) {
	err := run(t.Context(), script(t, "echo no such setting >&2; exit 1"), []string{"true"}, t.Output(), t.Output())
	if err == nil || !strings.Contains(err.Error(), "no such setting") {
		t.Errorf("got %v, want the server's log", err)
	}
}

func TestRunUsesANamedServer(t *testing.T) {
	t.Setenv(variable, "given")
	var out bytes.Buffer
	err := run(t.Context(), script(t, "exit 1"), []string{"/bin/sh", "-c", "echo $" + variable}, &out, t.Output())
	if err != nil || out.String() != "given\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestRunWithoutConda(t *testing.T) {
	const childVar = "ROWMILL_ASK_FOR_ELASTIC"
	if os.Getenv(childVar) != "" {
		Elastic(t)
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		childVar: "1", "PATH": "", "ROWMILL_ENVS": t.TempDir(), openSearch.variable: "", requiredVar: "", "CI": "",
	} {
		t.Setenv(name, value)
	}
	command := []string{self, "-test.run=^TestRunWithoutConda$"}

	var out, log bytes.Buffer
	err = Run(t.Context(), command, &out, &log)
	if err != nil || !strings.Contains(log.String(), "skipped:\nTestRunWithoutConda needs OpenSearch") {
		t.Errorf("got %v and %q, want the skipped test named", err, log.String())
	}

	t.Setenv("CI", "true")
	err = Run(t.Context(), command, &out, &log)
	if _, failed := errors.AsType[*exec.ExitError](err); !failed || !strings.Contains(out.String(), "needs OpenSearch") {
		t.Errorf("in CI got %v and %q, want the test to fail", err, out.String())
	}
}
