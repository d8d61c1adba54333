package flow_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

func TestAbandonRemovesWhatIsStaged(t *testing.T) {
	ctx, dir, spill := t.Context(), t.TempDir(), t.TempDir()
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(t.TempDir(), "jobs.db"))
	expect.Is(t, err, nil)
	defer func() { _ = repo.Close() }()
	old := filepath.Join(dir, "old.csv")
	expect.Is(t, os.WriteFile(old, []byte("id\n-1\n"), 0o600), nil)
	f := ids(10).With("key", expr.Col("id").Mod(2)).Load(parquet.Write(filepath.Join(dir, "folder")).PartitionBy("key")).
		Select("id").SortBy(expr.Col("id").Asc()).Map(failOn(7)).Load(loader.CSV(old).Append()).
		Load(loader.FixedWidth(filepath.Join(dir, "fixed.txt")).Column("id", 3))
	options := []flow.Option{flow.Job(repo, "job", nil), flow.SpillTo(storage.Local(), spill), flow.ChunkSize(2)}
	expect.Is(t, f.Abandon(ctx, options...), batch.ErrNoInstance)
	if _, err := f.Run(ctx, options...); err == nil {
		t.Fatal("it did not fail")
	}

	expect.Is(t, f.Limit(1).Abandon(ctx, options...), flow.ErrDifferentFlow)
	if spilled, err := os.ReadDir(spill); len(spilled) == 0 {
		t.Fatalf("nothing is left to remove: %v", err)
	}
	for range 2 {
		expect.Is(t, f.Abandon(ctx, options...), nil)
		wantFiles(t, dir, "folder", "old.csv")
		wantFiles(t, filepath.Join(dir, "folder"))
		wantFiles(t, spill)
	}
	text, err := os.ReadFile(old)
	expect.Is(t, err, nil)
	expect.Equal(t, string(text), "id\n-1\n")
	_, err = f.Run(ctx, options...)
	expect.Is(t, err, batch.ErrAlreadyComplete)

	done, job := ids(1).Load(loader.CSV(old)), flow.Job(repo, "done", nil)
	_, err = done.Run(ctx, job)
	expect.Is(t, err, nil)
	expect.Is(t, done.Abandon(ctx, job), batch.ErrAlreadyComplete)
}

func TestTheNextRunRemovesWhatWasAbandoned(t *testing.T) {
	ctx := t.Context()
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(t.TempDir(), "jobs.db"))
	expect.Is(t, err, nil)
	defer func() { _ = repo.Close() }()
	cursor := flow.NewCursor(repo, "sync", "id")
	asJob := func(f flow.Flow, day string) error {
		_, err := batch.NewJob("nightly", f.Step("load")).Run(ctx, repo, batch.Params{"day": day})
		return err
	}
	asSync := func(f flow.Flow, _ string) error {
		_, err := f.Run(ctx)
		return err
	}
	for name, c := range map[string]struct {
		source  flow.Flow
		run     func(f flow.Flow, day string) error
		abandon func(failed flow.Flow) error
		atOnce  bool
	}{
		"job":    {ids(10), asJob, func(flow.Flow) error { return batch.Abandon(ctx, repo, "nightly", batch.Params{"day": "1"}) }, false},
		"cursor": {ids(10).Incremental(cursor), asSync, func(flow.Flow) error { return cursor.Abandon(ctx) }, false},
		"flow":   {ids(10).Incremental(flow.NewCursor(repo, "other", "id")), asSync, func(f flow.Flow) error { return f.Abandon(ctx) }, true},
	} {
		dir := t.TempDir()
		failing := c.source.Map(failOn(7)).Load(loader.CSV(filepath.Join(dir, "1.csv")))
		if c.run(failing, "1") == nil {
			t.Fatal("it did not fail")
		}
		expect.Is(t, c.abandon(failing), nil)
		if left, err := os.ReadDir(dir); (len(left) == 0) != c.atOnce {
			t.Errorf("%s: %v is left: %v", name, left, err)
		}
		expect.Is(t, c.run(c.source.Load(loader.CSV(filepath.Join(dir, "2.csv"))), "2"), nil)
		wantFiles(t, dir, "2.csv")
	}
}
