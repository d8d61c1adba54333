package flow_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestRestartBeginsAfterTheLastCommit(t *testing.T) {
	var stored []int64
	failing := true
	f := ids(6).Load(loader.Func(func(_ context.Context, chunk rows.Rows) error {
		if failing && idOf(chunk.Row(0)) == 3 {
			return errBoom
		}
		for row := range chunk.All() {
			stored = append(stored, idOf(row))
		}
		return nil
	}))
	options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(2)}
	if report, err := f.Run(t.Context(), options...); !errors.Is(err, errBoom) || report.Counts.Written != 2 {
		t.Fatalf("%+v, %v", report.Counts, err)
	}
	failing = false
	report, err := f.Run(t.Context(), options...)
	if err != nil || !slices.Equal(stored, []int64{1, 2, 3, 4, 5, 6}) || report.Counts.Read != 6 || report.Stages[1].Written != 6 {
		t.Fatalf("stored %v, %+v, %v", stored, report, err)
	}
	if _, err := f.Run(t.Context(), options...); !errors.Is(err, batch.ErrAlreadyComplete) {
		t.Errorf("a third run gave %v", err)
	}
}

func TestLimitHoldsAcrossRestartsAndPartitions(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(2), flow.Partitions(4)}
	if _, err := ids(50_000).Map(failOn(4)).Limit(5).Load(loader.CSV(out)).Run(t.Context(), options...); !errors.Is(err, errBoom) {
		t.Fatal(err)
	}
	report, err := ids(50_000).Map(failOn(0)).Limit(5).Load(loader.CSV(out)).Run(t.Context(), options...)
	if err != nil || read(t, out) != "id\n1\n2\n3\n4\n5\n" || report.Counts.Read != 5 {
		t.Errorf("%+v, %v", report.Counts, err)
	}
}

// interrupted is a job that has failed after two of its four rows.
type interrupted struct {
	source, out, database string
}

func (j interrupted) run(t *testing.T, f func(flow.Flow) flow.Flow) error {
	t.Helper()
	repo, err := sqlite.OpenRepository(t.Context(), j.database)
	if err != nil {
		return err
	}
	_, err = f(flow.Extract(extractor.CSV(j.source))).Load(loader.CSV(j.out)).Run(t.Context(), flow.Job(repo, "job", nil), flow.ChunkSize(2))
	return errors.Join(err, repo.Close())
}

func TestRestartRefusesWhatItCannotTrust(t *testing.T) {
	const content = "id\n1\n2\n3\n4\n"
	same := func(f flow.Flow) flow.Flow { return f.Map(failOn(0)) }
	overwrite := func(path, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, c := range map[string]struct {
		spoil func(interrupted)
		flow  func(flow.Flow) flow.Flow
		want  string
	}{
		"changed source": {func(j interrupted) {
			overwrite(j.source, "id\n9\n8\n7\n6\n")
			_ = os.Chtimes(j.source, time.Time{}, time.Now().Add(time.Hour))
		}, same, "source.csv was modified"},
		"truncated source":   {func(j interrupted) { overwrite(j.source, "id\n1\n") }, same, "it had 11 bytes and has 5"},
		"damaged repository": {func(j interrupted) { overwrite(j.database, "not a database, whatever it once was") }, same, "damaged"},
		"different flow":     {func(interrupted) {}, func(f flow.Flow) flow.Flow { return same(f).Limit(9) }, "different flow"},
		"lost staging": {func(j interrupted) {
			staged, _ := filepath.Glob(filepath.Join(filepath.Dir(j.out), ".rowmill-*", "*"))
			overwrite(staged[0], "")
		}, same, "has lost bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			j := interrupted{write(t, "source.csv", content), write(t, "out.csv", "old"), filepath.Join(t.TempDir(), "jobs.db")}
			if err := j.run(t, func(f flow.Flow) flow.Flow { return f.Map(failOn(3)) }); !errors.Is(err, errBoom) {
				t.Fatal(err)
			}
			c.spoil(j)
			wantError(t, j.run(t, c.flow), c.want)
			if got := read(t, j.out); got != "old" {
				t.Errorf("the target is now %q", got)
			}
			if name == "different flow" {
				if err := j.run(t, same); err != nil || read(t, j.out) != content {
					t.Errorf("the first flow could not finish: %v", err)
				}
			}
		})
	}
}

func TestFileCanReplaceItsOwnSourceAcrossACrash(t *testing.T) {
	path := write(t, "data.csv", "id\n1\n2\n")
	var failed atomic.Bool
	store := fault.Hook(func(point string) error {
		if point == "after rename" && !failed.Swap(true) {
			return errBoom
		}
		return nil
	}).Store(storage.Local())
	f := flow.Extract(extractor.CSV(path)).With("id", expr.Col("id").Mul(10)).Load(loader.CSV(path).Store(store))
	job := flow.Job(batch.InMemory(), "job", nil)
	if _, err := f.Run(t.Context(), job); !errors.Is(err, errBoom) {
		t.Fatal(err)
	}
	if _, err := f.Run(t.Context(), job); err != nil || read(t, path) != "id\n10\n20\n" {
		t.Errorf("%q, %v", read(t, path), err)
	}
}

func TestStopCommitsAndResumes(t *testing.T) {
	repo, out := batch.InMemory(), filepath.Join(t.TempDir(), "out.csv")
	f := ids(6).Load(loader.Func(func(ctx context.Context, chunk rows.Rows) error {
		if idOf(chunk.Row(0)) == 3 {
			return batch.Stop(ctx, repo, "job", nil)
		}
		return nil
	})).Load(loader.CSV(out))
	options := []flow.Option{flow.Job(repo, "job", nil), flow.ChunkSize(2)}
	if report, err := f.Run(t.Context(), options...); !errors.Is(err, batch.ErrStopped) || report.Counts.Read != 4 {
		t.Fatalf("%+v, %v", report.Counts, err)
	}
	if _, err := f.Run(t.Context(), options...); err != nil || read(t, out) != "id\n1\n2\n3\n4\n5\n6\n" {
		t.Error(err)
	}
}

func TestFlowIsAStepOfAJob(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	execution, err := batch.NewJob("job", ids(3).Load(loader.CSV(out)).Step("export")).Run(t.Context(), batch.InMemory(), nil)
	if err != nil || execution.Step("export").Counts.Written != 3 || read(t, out) != "id\n1\n2\n3\n" {
		t.Errorf("%+v, %v", execution, err)
	}
	_, err = batch.NewJob("job", ids(3).Select("di").Step("export")).Run(t.Context(), batch.InMemory(), nil)
	wantError(t, err, `step "export"`, `no column "di"`)
}

func TestRetryRepeatsOnlyWhatFailed(t *testing.T) {
	var calls, writes int
	flaky := func(r rows.Row) (rows.Row, error) {
		if calls++; calls%2 == 1 {
			return r, batch.Transient(errBoom)
		}
		return r, nil
	}
	f := ids(3).Map(flaky).Load(loader.Func(func(context.Context, rows.Rows) error {
		if writes++; writes == 1 {
			return batch.Transient(errBoom)
		}
		return nil
	}))
	report, err := f.Run(t.Context(), flow.Retry(batch.Retry(2).Backoff(0, 0)))
	if err != nil || calls != 6 || writes != 2 || report.Counts.Written != 3 {
		t.Errorf("%d calls, %d writes, %+v, %v", calls, writes, report.Counts, err)
	}
}

func TestSkippedRowsAreKeptWithTheirCause(t *testing.T) {
	source := "{\"id\":1,\"n\":1}\n{\"id\":2,\n{\"id\":3,\"n\":0}\n{\"id\":4,\"n\":2}\n"
	f := flow.Extract(extractor.JSONFrom(strings.NewReader(source))).With("q", expr.Lit(4).Div(expr.Col("n")))
	var rejects loader.Memory
	if got := fetchIDs(t, f, flow.Skip(2, &rejects)); !slices.Equal(got, []int64{1, 4}) {
		t.Errorf("got %v", got)
	}
	type reject struct {
		Line       int
		Stage, Raw string
	}
	got, err := rows.ToStructs[reject](rejects.Rows())
	want := []reject{{2, "Extract(JSON(<reader>))", `{"id":2,`}, {3, `With("q", 4 / n)`, `{"id":3,"n":0}`}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, partitions := range []int{1, 4} {
		path := write(t, "in.ndjson", source)
		f := flow.Extract(extractor.JSON(path)).With("q", expr.Lit(4).Div(expr.Col("n")))
		if _, err := f.Count(t.Context(), flow.Skip(1, &rejects), flow.Partitions(partitions)); !errors.Is(err, batch.ErrSkipLimit) {
			t.Errorf("%d partitions: got %v, want the skip limit", partitions, err)
		}
	}
	_, err = f.Count(t.Context(), flow.Skip(2, &rejects), flow.SkipIf(func(err error) bool { return !errors.Is(err, expr.ErrDivisionByZero) }))
	wantError(t, err, "<reader>:3", "division by zero")
}

func TestExtractorAndLoaderServeAChunkStep(t *testing.T) {
	type item struct {
		ID   int    `rowmill:"id"`
		Name string `rowmill:"name"`
	}
	source := write(t, "in.csv", "id,name\n1,żółć\n2,東京\n3,c,extra\n4,d\n5,e\n6,f\n7,g\n")
	for n := int64(1); ; n++ {
		var calls atomic.Int64
		hook := fault.Hook(func(string) error {
			if calls.Add(1) == n {
				return batch.Fatal(errBoom)
			}
			return nil
		})
		store, repo, out := hook.Store(storage.Local()), hook.Repository(batch.InMemory()), filepath.Join(t.TempDir(), "out.csv")
		step := batch.ChunkStep[item, item]("copy", 2, flow.Reader[item](extractor.CSV(source).Store(store)), nil, flow.Writer[item](loader.CSV(out).Store(store)))
		job := batch.NewJob("job", step.Skip(batch.Skip(1)))
		execution, err := job.Run(t.Context(), repo, nil)
		fired := calls.Load() >= n
		if fired != (err != nil) {
			t.Fatalf("call %d: got %v", n, err)
		}
		if fired {
			execution, err = job.Run(t.Context(), repo, nil)
		}
		if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
			t.Fatalf("call %d: %v", n, err)
		}
		if got, c := read(t, out), execution.Total; got != "id,name\n1,żółć\n2,東京\n4,d\n5,e\n6,f\n7,g\n" || c.Written != 6 || c.Skipped != 1 {
			t.Fatalf("call %d: %q, %+v", n, got, c)
		}
		if !fired {
			return
		}
	}
}
