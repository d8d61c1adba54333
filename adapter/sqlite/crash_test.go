//go:build unix

package sqlite_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

// A process is one run of the test program.
type process struct {
	*exec.Cmd
	lines  *bufio.Scanner
	stderr bytes.Buffer
	chunks []string
}

// start runs the program. Its lease is so long that only the lock can explain a takeover.
func start(t *testing.T, dir, mode string, env ...string) *process {
	t.Helper()
	self, err := os.Executable()
	expect.Is(t, err, nil)
	p := &process{Cmd: exec.CommandContext(t.Context(), self)}
	p.Dir, p.Stderr = dir, &p.stderr
	p.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0", modeVariable+"="+mode, leaseVariable+"=1h"), env...)
	stdout, err := p.StdoutPipe()
	expect.Is(t, errors.Join(err, p.Start()), nil)
	p.lines = bufio.NewScanner(stdout)
	return p
}

// next reads one line, and reports whether there was one.
func (p *process) next() bool {
	more := p.lines.Scan()
	if chunk, ok := strings.CutPrefix(p.lines.Text(), "chunk "); ok {
		p.chunks = append(p.chunks, chunk)
	}
	return more
}

// holding waits until the program holds an item, and returns the process that does.
func (p *process) holding(t *testing.T) (pid int) {
	t.Helper()
	for p.next() {
		if text, ok := strings.CutPrefix(p.lines.Text(), "holding "); ok {
			pid, err := strconv.Atoi(text)
			expect.Is(t, err, nil)
			return pid
		}
	}
	t.Fatalf("the program ended early: %v", p.end())
	return 0
}

// end waits for the program and all its children, which share its output.
func (p *process) end() error {
	for p.next() {
	}
	if err := p.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, &p.stderr)
	}
	return nil
}

func history(t *testing.T, dir string) []batch.Execution {
	t.Helper()
	runs, err := batch.History(t.Context(), openAt(t, filepath.Join(dir, "jobs.db")), "import")
	expect.Is(t, err, nil)
	return runs
}

// checkResult checks the files and the counts of a finished job.
func checkResult(t *testing.T, dir string) {
	t.Helper()
	var want strings.Builder
	for n := 1; n <= itemCount; n++ {
		if n%37 != 0 {
			fmt.Fprintln(&want, n, "żółć 東京")
		}
	}
	all := func(pattern string) (text string) {
		names, err := filepath.Glob(filepath.Join(dir, pattern))
		expect.Is(t, err, nil)
		for _, name := range names {
			text += read(t, name)
		}
		return text
	}
	expect.Equal(t, all("*.out"), want.String())
	rejects := all("*.rejects")
	for n := 37; n <= itemCount; n += 37 {
		expect.Equal(t, strings.Count(rejects, fmt.Sprintf(" process %d unlucky unlucky}\n", n)), 1)
	}
	runs, sum := history(t, dir), batch.Counts{}
	for _, run := range runs {
		sum = sum.Add(run.Counts)
	}
	expect.Equal(t, sum, batch.Counts{Read: 200, Written: 195, Skipped: 5, ProcessSkipped: 5, Commits: 20})
	expect.Equal(t, []any{runs[len(runs)-1].Status, runs[len(runs)-1].Total}, []any{batch.Completed, sum})
}

func TestKilledAtSeededMoments(t *testing.T) {
	moments := map[string]uint64{"plain": 40, "goroutines": 40, "processes": 20}
	for mode, count := range moments {
		if testing.Short() || os.Getenv("CI") != "" {
			count /= 5
		}
		for seed := range count {
			t.Run(fmt.Sprint(mode, seed), func(t *testing.T) {
				dir, random := t.TempDir(), rand.New(rand.NewPCG(seed, 0))
				killed := start(t, dir, mode)
				pause := time.Duration(random.IntN(1500)) * time.Microsecond
				if seed%4 == 0 {
					pause *= 20 // among the first calls, which create the repository
				} else {
					for range 1 + random.IntN(itemCount/chunkSize) {
						killed.next()
					}
				}
				time.Sleep(pause)
				expect.Is(t, killed.Process.Kill(), nil)
				if err := killed.end(); err != nil {
					expect.Says(t, err, "killed")
				}
				again := start(t, dir, mode)
				expect.Is(t, again.end(), nil)
				checkResult(t, dir)
				allowed := map[string]int{"plain": 1, "goroutines": 2, "processes": 2}[mode]
				if repeated := len(killed.chunks) + len(again.chunks) - itemCount/chunkSize; repeated > allowed {
					t.Errorf("%d chunks were repeated", repeated)
				}
			})
		}
	}
}

func TestLiveOwnerIsRespectedAndDeadOneReplaced(t *testing.T) {
	dir := t.TempDir()
	first := start(t, dir, "plain", holdVariable+"=31", leaseVariable+"=20s")
	first.holding(t)
	expect.Says(t, start(t, dir, "plain").end(), batch.ErrAlreadyRunning.Error())
	expect.Equal(t, history(t, dir)[0].Status, batch.Started)
	expect.Is(t, first.Process.Kill(), nil)
	expect.Says(t, first.end(), "killed")
	expect.Equal(t, history(t, dir)[0].Status, batch.Failed)
	expect.Is(t, batch.Stop(t.Context(), openAt(t, filepath.Join(dir, "jobs.db")), "import", nil), batch.ErrNotRunning)

	again := start(t, dir, "plain")
	expect.Is(t, again.end(), nil)
	expect.Equal(t, again.chunks[0], "31 false")
	checkResult(t, dir)
}

// pause stops a process outside any transaction, since one would keep every other writer waiting.
func pause(t *testing.T, dir string, pid int) {
	t.Helper()
	tx, err := openAt(t, filepath.Join(dir, "jobs.db")).DB().BeginTx(t.Context(), nil)
	expect.Is(t, err, nil)
	expect.Is(t, syscall.Kill(pid, syscall.SIGSTOP), nil)
	_, err = syscall.Wait4(pid, nil, syscall.WUNTRACED, nil)
	expect.Is(t, errors.Join(err, tx.Rollback()), nil)
}

func TestPausedOwnerCommitsNothing(t *testing.T) {
	dir := t.TempDir()
	paused := start(t, dir, "plain", holdVariable+"=31", leaseVariable+"=500ms")
	pid := paused.holding(t)
	pause(t, dir, pid)
	heir := start(t, dir, "plain")
	expect.Is(t, heir.end(), nil)
	expect.Equal(t, heir.chunks[0], "31 true")

	expect.Is(t, syscall.Kill(pid, syscall.SIGCONT), nil)
	expect.Says(t, paused.end(), batch.ErrFenced.Error())
	expect.Equal(t, paused.chunks[3:], []string{"31 false"})
	checkResult(t, dir)
}

func TestStopFromOutside(t *testing.T) {
	for name, stop := range map[string]func(t *testing.T, dir string, p *process) error{
		"SIGTERM": func(_ *testing.T, _ string, p *process) error { return p.Process.Signal(syscall.SIGTERM) },
		"Stop": func(t *testing.T, dir string, _ *process) error {
			return batch.Stop(t.Context(), openAt(t, filepath.Join(dir, "jobs.db")), "import", nil)
		},
	} {
		for _, mode := range []string{"plain", "processes"} {
			t.Run(name+" "+mode, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				stopped := start(t, dir, mode, holdVariable+"=31", leaseVariable+"=2s")
				stopped.holding(t)
				expect.Is(t, stop(t, dir, stopped), nil)
				expect.Says(t, stopped.end(), batch.ErrStopped.Error())
				expect.Equal(t, history(t, dir)[0].Status, batch.Stopped)
				again := start(t, dir, mode)
				expect.Is(t, again.end(), nil)
				expect.Equal(t, len(stopped.chunks)+len(again.chunks), itemCount/chunkSize)
				checkResult(t, dir)
			})
		}
	}
}

func TestDeadChildFailsOnlyItsPartition(t *testing.T) {
	dir := t.TempDir()
	parent := start(t, dir, "processes", holdVariable+"=71")
	expect.Is(t, syscall.Kill(parent.holding(t), syscall.SIGKILL), nil)
	expect.Says(t, parent.end(), `step "import": step "partition1": child process: signal: killed`)
	var got []batch.Status
	for _, p := range history(t, dir)[0].Step("import").Steps {
		got = append(got, p.Status)
	}
	expect.Equal(t, got, []batch.Status{batch.Completed, batch.Failed, batch.Completed, batch.Completed})
	again := start(t, dir, "processes")
	expect.Is(t, again.end(), nil)
	expect.Equal(t, again.chunks, []string{"71 true", "81 true", "91 true"})
	checkResult(t, dir)
}

func TestNoChildOutlivesItsParent(t *testing.T) {
	parent := start(t, t.TempDir(), "processes", holdVariable+"=1")
	parent.holding(t)
	expect.Is(t, parent.Process.Kill(), nil)
	expect.Says(t, parent.end(), "killed") // a child that lived on would keep the output open
}
