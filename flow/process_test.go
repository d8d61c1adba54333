package flow_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

const folderVariable = "ROWMILL_TEST_FOLDER"

// inChildren returns a job that a test and its child processes build alike. The process that
// reaches id 11 dies if it finds the file "die", which it takes with it.
func inChildren(repo batch.Repository, name string) (flow.Flow, []flow.Option) {
	dir := os.Getenv(folderVariable)
	f := flow.Extract(extractor.CSV(filepath.Join(dir, "in.csv")))
	if name == "pipe" {
		f = flow.Extract(extractor.JSONFrom(io.MultiReader(strings.NewReader(`{"id":1}`))))
	}
	f = f.Map(func(r rows.Row) (rows.Row, error) {
		if idOf(r) == 11 && os.Remove(filepath.Join(dir, "die")) == nil {
			os.Exit(3)
		}
		return r.With(entry.Bool("child", os.Getenv(folderVariable+"_CHILD") != "")), nil
	}).Map(failOn(2)).SortBy(expr.Col("id").Desc()).Load(loader.CSV(filepath.Join(dir, "out", "out.csv")))
	return f, []flow.Option{
		flow.Job(repo, name, nil), flow.Partitions(2), flow.Executor(batch.Processes(2)), flow.ChunkSize(2),
		flow.SpillTo(storage.Local(), filepath.Join(dir, "out")), flow.Skip(1, loader.CSV(filepath.Join(dir, "out", "rejects.csv"))),
	}
}

func serveChild(ctx context.Context, name string) (batch.Repository, batch.Job, error) {
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(os.Getenv(folderVariable), "jobs.db"))
	if err == nil {
		err = os.Setenv(folderVariable+"_CHILD", "1")
	}
	if err != nil {
		return nil, batch.Job{}, err
	}
	f, options := inChildren(repo, name)
	job, err := f.Job(options...)
	return repo, job, err
}

func setUpChildren(t *testing.T) (dir string, repo batch.Repository) {
	t.Helper()
	dir = filepath.Dir(write(t, "in.csv", "id\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n"))
	t.Setenv(folderVariable, dir)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	opened, err := sqlite.OpenRepository(t.Context(), filepath.Join(dir, "jobs.db"))
	if err == nil {
		t.Cleanup(func() { _ = opened.Close() })
		err = os.Mkdir(filepath.Join(dir, "out"), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir, opened
}

func TestChildProcessThatDiesIsResumed(t *testing.T) {
	dir, repo := setUpChildren(t)
	if err := os.WriteFile(filepath.Join(dir, "die"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	f, options := inChildren(repo, "job")
	report, err := f.Run(t.Context(), options...)
	if wantError(t, err, "partition1", "exit status 3"); report.Counts.Read < 6 || report.Counts.Written != 0 {
		t.Errorf("the other partition should have finished: %+v", report.Counts)
	}
	if report, err = f.Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(dir, "out")
	want := "id,child\n" + strings.ReplaceAll("12 11 10 9 8 7 6 5 4 3 1 ", " ", ",true\n")
	if got, c := read(t, filepath.Join(out, "out.csv")), report.Counts; got != want || c.Read != 12 || c.Written != 11 || c.Skipped != 1 {
		t.Errorf("%q, %+v", got, c)
	}
	if got := read(t, filepath.Join(out, "rejects.csv")); strings.Count(got, "boom") != 1 {
		t.Errorf("the rejects are %q", got)
	}
	wantFiles(t, out, "out.csv", "rejects.csv")
}

func TestChildProcessRefusesASourceThatOnlyItsParentCanRead(t *testing.T) {
	_, repo := setUpChildren(t)
	f, options := inChildren(repo, "pipe")
	_, err := f.Run(t.Context(), options...)
	wantError(t, err, "Extract(JSON(<reader>))", "another process")
}
