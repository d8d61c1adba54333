//go:build unix

package batch_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func shell(script string) batch.CommandTasklet { return batch.Command("sh", "-c", script) }

func runCommand(t *testing.T, c batch.CommandTasklet) (batch.Report, error) {
	return runStep(t, batch.TaskletStep("command", c))
}

func TestCommandSettings(t *testing.T) {
	dir := t.TempDir()
	var both bytes.Buffer
	report, err := runCommand(t, batch.Command("sh", "-c", `cat; echo "${PWD##*/} $GREETING $0"; echo note >&2`, "$(a); *").
		Dir(dir).Env("GREETING=hello").Output(&both, &both).Capture("out", 100))
	expect.Is(t, err, nil)
	want := filepath.Base(dir) + " hello $(a); *\n"
	expect.Equal(t, []any{report.Context.String("out"), both.Len()}, []any{want, len(want + "note\n")})
}

func TestCommandFailures(t *testing.T) {
	_, err := runCommand(t, shell(`yes | head -c 1000000; yes | head -c 1000000 >&2; echo the end >&2; exit 3 # secret`))
	expect.Says(t, err, `command "sh": exit status 3: y`)
	if text := err.Error(); len(text) > 600 || !strings.HasSuffix(text, "the end") || strings.Contains(text, "secret") {
		t.Errorf("got %q", text)
	}
	_, err = runCommand(t, batch.Command("no such program"))
	expect.Is(t, err, exec.ErrNotFound)
	_, err = runCommand(t, shell("yes | head -c 1000000").Capture("out", 10))
	expect.Says(t, err, "longer than 10 bytes")
	_, err = runCommand(t, batch.Command("sleep", "60").Timeout(time.Millisecond))
	expect.Is(t, err, context.DeadlineExceeded)
	_, err = runCommand(t, shell("kill -9 $$").MapExit(func(int) (string, error) { return "", nil }))
	expect.Says(t, err, "signal: killed")
}

func TestCommandExitMapping(t *testing.T) {
	report, err := runCommand(t, shell("exit 1").MapExit(func(status int) (string, error) { return fmt.Sprint("EXIT", status), nil }))
	expect.Is(t, err, nil)
	expect.Equal(t, []any{report.Status, report.ExitCode}, []any{batch.Completed, "EXIT1"})
}

func TestCommandGroupEnds(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(batch.Repository, context.CancelFunc) error
		want error
		got  string
	}{
		"cancel": {func(_ batch.Repository, cancel context.CancelFunc) error { cancel(); return nil }, context.Canceled, "TERM\n"},
		"stop": {func(repo batch.Repository, _ context.CancelFunc) error {
			return batch.Stop(t.Context(), repo, "job", nil)
		}, batch.ErrStopped, "TERM\n"},
		"signal": {func(batch.Repository, context.CancelFunc) error { return syscall.Kill(os.Getpid(), syscall.SIGTERM) }, batch.ErrStopped, "TERM\n"},
	} {
		t.Run(name, func(t *testing.T) {
			// The pipe ends only when the grandchild, which ignores SIGTERM, is gone too.
			pipe := filepath.Join(t.TempDir(), "pipe")
			expect.Is(t, syscall.Mkfifo(pipe, 0o600), nil)
			command := shell(`exec >"$PIPE" 2>/dev/null; trap 'echo TERM; exit 0' TERM; (trap '' TERM; echo ready; exec sleep 600) & wait`).Env("PIPE=" + pipe).Grace(time.Minute)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			repo, ended := batch.InMemory(), make(chan error)
			go func() {
				_, err := batch.NewJob("job", batch.TaskletStep("command", command)).Run(ctx, repo, nil)
				ended <- err
			}()
			file, err := os.Open(pipe)
			expect.Is(t, err, nil)
			defer func() { expect.Is(t, file.Close(), nil) }()
			lines := bufio.NewReader(file)
			_, err = lines.ReadString('\n')
			expect.Is(t, err, nil)
			expect.Is(t, c.end(repo, cancel), nil)
			expect.Is(t, <-ended, c.want)
			rest, _ := io.ReadAll(lines)
			expect.Equal(t, string(rest), c.got)
		})
	}
}

func TestCommandThatIgnoresTermIsKilled(t *testing.T) {
	_, err := runCommand(t, shell(`trap '' TERM; sleep 600`).Timeout(100*time.Millisecond).Grace(time.Millisecond))
	expect.Says(t, err, "timed out after 100ms")
}

func TestCommandGroupDiesWithTheJob(t *testing.T) {
	const pipeVariable = "TEST_PIPE"
	if os.Getenv(pipeVariable) != "" {
		_, err := runCommand(t, shell(`exec >"$TEST_PIPE"; trap 'echo TERM' TERM; (trap '' TERM; echo ready; sleep 30; echo survived) & wait; wait`).Grace(time.Minute))
		t.Fatal(err)
	}
	pipe := filepath.Join(t.TempDir(), "pipe")
	expect.Is(t, syscall.Mkfifo(pipe, 0o600), nil)
	job := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	job.Env = append(os.Environ(), pipeVariable+"="+pipe)
	expect.Is(t, job.Start(), nil)
	file, err := os.Open(pipe)
	expect.Is(t, err, nil)
	defer func() { expect.Is(t, file.Close(), nil) }()
	lines := bufio.NewReader(file)
	_, err = lines.ReadString('\n')
	expect.Is(t, err, nil)
	// A signal that is passed on shows that the job has finished starting the program.
	expect.Is(t, job.Process.Signal(syscall.SIGTERM), nil)
	_, err = lines.ReadString('\n')
	expect.Is(t, err, nil)
	expect.Is(t, job.Process.Kill(), nil)
	expect.Says(t, job.Wait(), "killed")
	rest, _ := io.ReadAll(lines)
	expect.Equal(t, string(rest), "")
}
