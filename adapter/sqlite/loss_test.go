package sqlite_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
)

func runEmptyJob(t *testing.T, repo batch.Repository) error {
	_, err := batch.NewJob("job").Run(t.Context(), repo, nil)
	return err
}

func TestEmptiedFileIsDamagedAndDeletedFileIsNew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	is(t, os.WriteFile(path, nil, 0o600), nil)
	for range 2 {
		repo := openAt(t, path)
		is(t, runEmptyJob(t, repo), nil)
		is(t, repo.Close(), nil)

		is(t, os.Truncate(path, 0), nil)
		is(t, os.WriteFile(path+"-wal", []byte("salvage"), 0o600), nil)
		_, err := sqlite.OpenRepository(t.Context(), path)
		is(t, err, sqlrepo.ErrDamaged)
		equal(t, read(t, path)+read(t, path+"-wal"), "salvage")
		is(t, os.Remove(path), nil)
	}
}

func TestFileAloneKnowsOfACompletedJob(t *testing.T) {
	path, backup := filepath.Join(t.TempDir(), "jobs.db"), filepath.Join(t.TempDir(), "jobs.db")
	is(t, runEmptyJob(t, openAt(t, path)), nil)
	is(t, os.WriteFile(backup, []byte(read(t, path)), 0o600), nil)
	is(t, runEmptyJob(t, openAt(t, backup)), batch.ErrAlreadyComplete)
}

func TestOwnerWithoutItsLockFileIsNotDead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	repo := openAt(t, path)
	_, err := batch.NewJob("job", batch.NewStep("a", func(context.Context, *batch.StepExecution) error {
		if err := os.RemoveAll(path + "-locks"); err != nil {
			t.Skip("this system keeps open files:", err)
		}
		is(t, runEmptyJob(t, repo), batch.ErrAlreadyRunning)
		return nil
	})).Run(t.Context(), repo, nil)
	is(t, err, nil)
}

func TestStuckWriterIsExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	stuck, waiting := openAt(t, path), openAt(t, path)
	waiting.DB().SetMaxOpenConns(1) // the timeout is a connection's
	_, err := waiting.DB().ExecContext(t.Context(), "PRAGMA busy_timeout = 1")
	is(t, err, nil)
	is(t, stuck.Transact(t.Context(), func(context.Context) error {
		says(t, runEmptyJob(t, waiting), "resume or end that process")
		return nil
	}), nil)
	is(t, runEmptyJob(t, waiting), nil)
}

func TestFullDiskIsNotSkipped(t *testing.T) {
	repo := open(t, "CREATE TABLE target (n)")
	repo.DB().SetMaxOpenConns(1) // the page limit is a connection's
	_, err := repo.DB().ExecContext(t.Context(), "PRAGMA max_page_count = 50")
	is(t, err, nil)
	large := batch.WriterFunc[int](func(ctx context.Context, _ []int) error {
		_, err := sqlrepo.Tx(ctx).ExecContext(ctx, "INSERT INTO target VALUES (zeroblob(1000000))")
		return err
	})
	step := batch.ChunkStep("load", 2, batch.FromSlice([]int{1, 2}), nil, large).InTransaction().Skip(batch.Skip(9))
	run, err := batch.NewJob("job", step).Run(t.Context(), repo, nil)
	says(t, err, "disk is full")
	equal(t, run.Total.Skipped, 0)
}
