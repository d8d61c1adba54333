package flow_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// failingOnce fails the nth call of one name.
func failingOnce(point string, n int64, err error) fault.Hook {
	var calls atomic.Int64
	return func(name string) error {
		if name == point && calls.Add(1) == n {
			return err
		}
		return nil
	}
}

func TestRestartWithOtherOptionsGivesTheSameFile(t *testing.T) {
	settings := [][]flow.Option{
		{flow.ChunkSize(2)},
		{flow.ChunkSize(3), flow.Workers(1), flow.Executor(batch.Goroutines(2))},
		{flow.ChunkSize(1), flow.Partitions(3)},
	}
	for i, first := range settings {
		for j, second := range settings {
			out, job := filepath.Join(t.TempDir(), "out.csv"), flow.Job(batch.InMemory(), "job", nil)
			if _, err := ids(7).Map(failOn(6)).Load(loader.CSV(out)).Run(t.Context(), append(first, job)...); !errors.Is(err, errBoom) {
				t.Fatal(err)
			}
			var mapped atomic.Int64
			count := func(r rows.Row) (rows.Row, error) { mapped.Add(1); return r, nil }
			report, err := ids(7).Map(count).Load(loader.CSV(out)).Run(t.Context(), append(second, job)...)
			if got := read(t, out); err != nil || got != "id\n1\n2\n3\n4\n5\n6\n7\n" || report.Counts.Written != 7 || mapped.Load() > 4 {
				t.Errorf("settings %d, then %d: %q, %d written, %d mapped again, %v", i, j, got, report.Counts.Written, mapped.Load(), err)
			}
		}
	}
}

func TestRestartThatSurveysDropsWhatTheGuessWrote(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	store := failingOnce("write", 4, errBoom).Store(storage.Local())
	f := flow.Extract(extractor.CSV(write(t, "in.csv", lateFraction))).Load(loader.CSV(out).Store(store))
	job, size := flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(50_000)
	if _, err := f.Run(t.Context(), job, size); !errors.Is(err, errBoom) {
		t.Fatal(err)
	}
	report, err := f.Run(t.Context(), job, size, flow.Skip(1, loader.NDJSONTo(io.Discard)))
	if got := read(t, out); err != nil || got != "id,qty\n"+strings.Repeat("1,1.0\n", wholeRows)+"2,2.5\n" || report.Counts.Read != wholeRows+1 {
		t.Errorf("%.30q, %+v, %v", got, report.Counts, err)
	}
}

func TestSkipThatARestartAddedCannotBeTakenAway(t *testing.T) {
	rejects := filepath.Join(t.TempDir(), "rejects.csv")
	job, size, skip := flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(1), flow.Skip(1, loader.CSV(rejects))
	run := func(refused int64, options ...flow.Option) error {
		_, err := ids(6).Map(failOn(2)).Load(loader.Func(func(_ context.Context, chunk rows.Rows) error {
			if idOf(chunk.Row(0)) == refused {
				return io.ErrClosedPipe
			}
			return nil
		})).Run(t.Context(), append(options, job, size)...)
		return err
	}
	wantError(t, run(0), "boom")
	wantError(t, run(4, skip), "closed pipe")
	if err := run(0); err == nil || !strings.Contains(err.Error(), "flow.Skip") {
		t.Errorf("without Skip: %v", err)
	}
	if err := run(0, skip); err != nil || strings.Count(read(t, rejects), "boom") != 1 {
		t.Errorf("the rejects are %q, %v", read(t, rejects), err)
	}
}

func TestSkipLimitOfAllPartitionsHoldsUntilItIsRaised(t *testing.T) {
	dir, job := t.TempDir(), flow.Job(batch.InMemory(), "job", nil)
	out, rejects := filepath.Join(dir, "out.csv"), filepath.Join(dir, "rejects.csv")
	f := ids(6).Map(failOn(1)).Map(failOn(6)).Load(loader.CSV(out))
	for range 2 {
		if _, err := f.Run(t.Context(), job, flow.Partitions(2), flow.Skip(1, loader.CSV(rejects))); !errors.Is(err, batch.ErrSkipLimit) {
			t.Fatalf("got %v, want the skip limit", err)
		}
	}
	report, err := f.Run(t.Context(), job, flow.Skip(2, loader.CSV(rejects)))
	if err != nil || read(t, out) != "id\n2\n3\n4\n5\n" || strings.Count(read(t, rejects), "boom") != 2 || report.Counts.Skipped != 2 {
		t.Errorf("%+v, %v", report.Counts, err)
	}
	wantFiles(t, dir, "out.csv", "rejects.csv")
}

func TestNoSaveThatFailsLeavesSpillFilesBehind(t *testing.T) {
	for n := int64(1); ; n++ {
		dir := t.TempDir()
		out := filepath.Join(dir, "out.csv")
		f := ids(3).SortBy(expr.Col("id").Desc()).Load(loader.CSV(out))
		options := []flow.Option{flow.Job(failingOnce("after save", n, errBoom).Repository(batch.InMemory()), "job", nil), flow.SpillTo(storage.Local(), dir)}
		if _, err := f.Run(t.Context(), options...); err == nil {
			return
		}
		if _, err := f.Run(t.Context(), options...); err != nil && !errors.Is(err, batch.ErrAlreadyComplete) || read(t, out) != "id\n3\n2\n1\n" {
			t.Fatalf("save %d: %v", n, err)
		}
		wantFiles(t, dir, "out.csv")
	}
}

func TestStopWhereNoCheckpointCanBeSavedStartsAfresh(t *testing.T) {
	repo, stop := batch.InMemory(), true
	var got loader.Memory
	f := ids(6).Load(loader.Func(func(ctx context.Context, chunk rows.Rows) error {
		if stop && idOf(chunk.Row(0)) == 3 {
			return batch.Stop(ctx, repo, "job", nil)
		}
		return nil
	})).Load(&got)
	if _, err := f.Run(t.Context(), flow.Job(repo, "job", nil), flow.ChunkSize(2)); !errors.Is(err, batch.ErrStopped) || got.Rows().Len() != 0 {
		t.Fatalf("%d rows, %v", got.Rows().Len(), err)
	}
	stop = false
	if report, err := f.Run(t.Context(), flow.Job(repo, "job", nil)); err != nil || got.Rows().Len() != 6 || report.Counts.Read != 6 {
		t.Errorf("%d rows, %+v, %v", got.Rows().Len(), report.Counts, err)
	}
}

// The first owner pauses at each of its calls in turn, while a second takes over and completes.
func TestPausedOwnerThatWakesSpoilsNothing(t *testing.T) {
	s := scenario{Format: "ndjson", Records: 24, ChunkSize: 12, Partitions: 1}
	want := s.undisturbed(t)
	for n := int64(1); ; n++ {
		s, repo := s.create(t), &leaseKeeper{Repository: batch.InMemory()}
		var calls atomic.Int64
		var second flow.Report
		var when string
		hook := fault.Hook(func(point string) (err error) {
			if repo.lease.Token == 0 || calls.Add(1) != n {
				return nil
			}
			when = fmt.Sprintf("call %d, %q", n, point)
			if err = repo.Release(t.Context(), repo.lease); err == nil {
				second, err = s.run(t.Context(), storage.Local(), fault.Hook(func(string) error { return nil }).Repository(repo.Repository), new(meter))
			}
			if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
				t.Errorf("%s: the second owner failed: %v", when, err)
			}
			return nil
		})
		_, _ = s.run(t.Context(), hook.Store(storage.Local()), hook.Repository(repo), new(meter), flow.Workers(1))
		if when == "" {
			return
		}
		if files, _ := s.outputs(t); len(files) != len(want.files) || rowCounts(second.Counts) != want.counts {
			t.Fatalf("%s: %d files, %+v", when, len(files), second.Counts)
		}
		want.checkWhole(t, s, when)
	}
}

// A leaseKeeper lets a test end its owner's lease.
type leaseKeeper struct {
	batch.Repository
	lease batch.Lease
}

func (k *leaseKeeper) Acquire(ctx context.Context, job, key string, notify func(error)) (_ batch.Lease, err error) {
	k.lease, err = k.Repository.Acquire(ctx, job, key, notify)
	return k.lease, err
}

func TestStepThatRunsAgainAddsToItsCounts(t *testing.T) {
	failure := errBoom
	export := batch.Configure(ids(3).Load(new(loader.Memory)).Step("export")).AllowStartIfComplete()
	job, repo := batch.NewJob("job", export, batch.NewStep("next", func(context.Context, *batch.StepExecution) error { return failure })), batch.InMemory()
	if _, err := job.Run(t.Context(), repo, nil); !errors.Is(err, errBoom) {
		t.Fatal(err)
	}
	failure = nil
	if execution, err := job.Run(t.Context(), repo, nil); err != nil || execution.Total.Written != 6 || execution.Step("export").Counts.Written != 3 {
		t.Errorf("in all %+v, this time %+v, %v", execution.Total, execution.Step("export").Counts, err)
	}
}

func TestChunkStepThatFailsAtOnceLeavesNoStaging(t *testing.T) {
	out, repo := filepath.Join(t.TempDir(), "out.csv"), fault.Hook(func(string) error { return nil }).Repository(batch.InMemory())
	store := failingOnce("write", 1, errBoom).Store(storage.Local())
	job := batch.NewJob("job", batch.ChunkStep[rows.Row, rows.Row]("copy", 2,
		flow.Reader[rows.Row](extractor.CSV(write(t, "in.csv", "id\n1\n"))), nil, flow.Writer[rows.Row](loader.CSV(out).Store(store))))
	if _, err := job.Run(t.Context(), repo, nil); !errors.Is(err, errBoom) {
		t.Fatal(err)
	}
	if _, err := job.Run(t.Context(), repo, nil); err != nil || read(t, out) != "id\n1\n" {
		t.Fatal(err)
	}
	wantFiles(t, filepath.Dir(out), "out.csv")
}

func TestRetriedReadLosesAndDoublesNothing(t *testing.T) {
	dir := t.TempDir()
	for i := range 3 {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".json")), fmt.Appendf(nil, "{\"id\":%d}\n", i), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, point := range []string{"list", "open", "read", "close input"} {
		for n := int64(2); n < 16; n++ {
			store := failingOnce(point, n, batch.Transient(errBoom)).Store(storage.Local())
			got := fetchIDs(t, flow.Extract(extractor.JSON(dir).Store(store)), flow.Retry(batch.Retry(2).Backoff(0, 0)))
			if fmt.Sprint(got) != "[0 1 2]" {
				t.Errorf("%s %d: got %v", point, n, got)
			}
		}
	}
}
