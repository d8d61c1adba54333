package loader_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/internal/invariants"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/storage"
)

func TestMain(m *testing.M) {
	testkill.Serve(runVictim)
	goleak.VerifyTestMain(m)
}

func asJob(repo batch.Repository) []flow.Option {
	if repo == nil {
		repo = batch.InMemory()
	}
	return []flow.Option{flow.Job(repo, "load", nil)}
}

// A crash is a load of the ids from 20 to 50 that dies at one call to the store or the repository.
// Unless the mode is FailIfExists, the ids below 20 are there already.
type crash struct {
	Format string
	To     place
	Call   int64
}

var byKey = []string{"key"}

var crashes = []crash{
	{Format: "csv", To: place{PartitionBy: byKey}},
	{Format: "parquet", To: place{PartitionBy: byKey, MaxRows: 10, Mode: appendRows}},
	{Format: "json", To: place{MaxBytes: 1000, Mode: failIfExists}},
	{Format: "arrow", To: place{}},
	{Format: "ndjson", To: place{PartitionBy: byKey, Mode: replaceKeys}},
	{Format: "csv", To: place{Mode: appendRows}},
	{Format: "ndjson", To: place{Mode: failIfExists}},
}

func (c crash) format() fileFormat {
	if f, ok := blockFormats[c.Format]; ok {
		return f
	}
	return fileFormats[c.Format]
}

// start returns the crash in a new folder, and the rows that are there before and after the load.
func (c crash) start(t *testing.T, call int64) (_ crash, before, after []string) {
	c.Call, c.To.Path = call, filepath.Join(t.TempDir(), "out")
	if after = sortedLines(t, numbered(20, 50, 2)); c.To.Mode != failIfExists {
		c.format().load(t, numbered(0, 20, 2), c.To)
		before = sortedLines(t, numbered(0, 20, 2))
	}
	if c.To.Mode == appendRows {
		after = sortedLines(t, numbered(0, 50, 2))
	}
	return c, before, after
}

// run returns how many calls it made. die takes the place of each from c.Call on. repo may be nil.
func (c crash) run(ctx context.Context, repo batch.Repository, die func(call int64) error) (int64, error) {
	var calls atomic.Int64
	hook := fault.Hook(func(string) error {
		if call := calls.Add(1); c.Call > 0 && call >= c.Call {
			return die(call)
		}
		return nil
	})
	c.To.Store = hook.Store(storage.Local())
	options := []flow.Option{flow.ChunkSize(8), flow.Partitions(2)}
	if repo != nil {
		options = append(options, asJob(hook.Repository(repo))...)
	}
	_, err := numbered(20, 50, 2).Load(c.format().write(c.To)).Run(ctx, options...)
	if errors.Is(err, batch.ErrAlreadyComplete) {
		err = nil
	}
	return calls.Load(), err
}

func (c crash) showsOneOf(t *testing.T, states ...[]string) {
	t.Helper()
	got, err := lines(t.Context(), flow.Extract(c.format().read(c.To.Path)))
	slices.Sort(got)
	if err != nil && !errors.Is(err, os.ErrNotExist) || !slices.ContainsFunc(states, func(s []string) bool { return slices.Equal(s, got) }) {
		t.Fatalf("%+v shows %d rows: %v", c, len(got), err)
	}
}

// leavesOnly checks that a program which knows nothing of ledgers finds these rows too.
func (c crash) leavesOnly(t *testing.T, want []string) {
	t.Helper()
	c.showsOneOf(t, want)
	if info := sure(os.Stat(c.To.Path)); info.IsDir() {
		sure(0, os.RemoveAll(filepath.Join(c.To.Path, "_rowmill")))
		c.showsOneOf(t, want)
	}
}

var errInjected = errors.New("injected")

func TestEveryCallMayFail(t *testing.T) {
	for _, c := range crashes {
		t.Run(fmt.Sprint(c.Format, c.To.Mode), func(t *testing.T) {
			t.Parallel() // it mostly waits for the disk
			whole, _, _ := c.start(t, 0)
			calls, step := sure(whole.run(t.Context(), batch.InMemory(), nil)), int64(1)
			if invariants.Enabled || testing.Short() {
				step = 5
			}
			for call := calls; call > 0; call -= step + (calls-call)/25 { // closest around the publishing
				c, before, after := c.start(t, call)
				repo := batch.InMemory()
				_, _ = c.run(t.Context(), repo, func(int64) error { return errInjected })
				c.showsOneOf(t, before, after)
				c.Call = 0
				if _, err := c.run(t.Context(), repo, nil); err != nil {
					t.Fatalf("after a failure at call %d: %v", call, err)
				}
				c.leavesOnly(t, after)
			}
		})
	}
}

func TestRunWithoutAJobCleansUpOrIsReplaced(t *testing.T) {
	whole, _, _ := crashes[0].start(t, 0)
	calls := sure(whole.run(t.Context(), nil, nil))
	for call := calls; call > calls-70; call -= 2 {
		c, before, after := crashes[0].start(t, call)
		old := tree(c.To.Path)
		_, err := c.run(t.Context(), nil, func(n int64) error {
			if n == call || call%4 < 2 { // it fails once, or for good
				return errInjected
			}
			return nil
		})
		c.showsOneOf(t, before, after)
		if got := sortedLines(t, flow.Extract(fileFormats["csv"].read(c.To.Path))); call%4 >= 2 && slices.Equal(got, before) && !slices.Equal(tree(c.To.Path), old) {
			t.Errorf("%v at call %d left %q", err, call, tree(c.To.Path))
		}
		c.Call = 0
		sure(c.run(t.Context(), nil, nil))
		c.leavesOnly(t, after)
	}
}

func runVictim(c crash) error {
	repo := sure(sqlite.OpenRepository(context.Background(), c.To.Path+".db"))
	calls, err := c.run(context.Background(), repo, func(int64) error {
		testkill.Die()
		return nil
	})
	if err == nil {
		_, err = fmt.Print(calls)
	}
	return err
}

func TestKilledLoadResumes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, c := range slices.Concat(crashes, []crash{{Format: "avro"}, {Format: "excel"}, {Format: "xml"}}) {
		whole, _, _ := c.start(t, 0)
		calls := testkill.Count(t, whole)
		for _, window := range []int64{calls, 40, 15} { // of the last calls
			c, before, after := c.start(t, calls-random.Int64N(window))
			testkill.Count(t, c)
			c.showsOneOf(t, before, after)
			c.Call = 0
			testkill.Count(t, c)
			c.leavesOnly(t, after)
			if left := tree(filepath.Dir(c.To.Path)); slices.ContainsFunc(left, func(name string) bool { return strings.Contains(name, ".rowmill-job") }) {
				t.Errorf("%+v left %q", c, left)
			}
		}
	}
}
