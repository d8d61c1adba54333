package sqlite_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
	"github.com/rowmill/rowmill/internal/expect"
)

func runEmptyJob(t *testing.T, repo batch.Repository) error {
	_, err := batch.NewJob("job").Run(t.Context(), repo, nil)
	return err
}

func TestEmptiedFileIsDamagedAndDeletedFileIsNew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	expect.Is(t, os.WriteFile(path, nil, 0o600), nil)
	for range 2 {
		repo := openAt(t, path)
		expect.Is(t, runEmptyJob(t, repo), nil)
		expect.Is(t, repo.Close(), nil)

		expect.Is(t, os.Truncate(path, 0), nil)
		expect.Is(t, os.WriteFile(path+"-wal", []byte("salvage"), 0o600), nil)
		_, err := sqlite.OpenRepository(t.Context(), path)
		expect.Is(t, err, sqlrepo.ErrDamaged)
		expect.Equal(t, read(t, path)+read(t, path+"-wal"), "salvage")
		expect.Is(t, os.Remove(path), nil)
	}
}

func TestFileAloneKnowsOfACompletedJob(t *testing.T) {
	path, backup := filepath.Join(t.TempDir(), "jobs.db"), filepath.Join(t.TempDir(), "jobs.db")
	expect.Is(t, runEmptyJob(t, openAt(t, path)), nil)
	expect.Is(t, os.WriteFile(backup, []byte(read(t, path)), 0o600), nil)
	expect.Is(t, runEmptyJob(t, openAt(t, backup)), batch.ErrAlreadyComplete)
}

func TestOwnerWithoutItsLockFileIsNotDead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	repo := openAt(t, path)
	_, err := batch.NewJob("job", batch.NewStep("a", func(context.Context, *batch.StepExecution) error {
		if err := os.RemoveAll(path + "-locks"); err != nil {
			t.Skip("this system keeps open files:", err)
		}
		expect.Is(t, runEmptyJob(t, repo), batch.ErrAlreadyRunning)
		return nil
	})).Run(t.Context(), repo, nil)
	expect.Is(t, err, nil)
}

func TestStuckWriterIsExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	stuck, waiting := openAt(t, path), openAt(t, path)
	waiting.DB().SetMaxOpenConns(1) // the timeout is a connection's
	_, err := waiting.DB().ExecContext(t.Context(), "PRAGMA busy_timeout = 1")
	expect.Is(t, err, nil)
	expect.Is(t, stuck.Transact(t.Context(), func(context.Context) error {
		expect.Says(t, runEmptyJob(t, waiting), "resume or end that process")
		return nil
	}), nil)
	expect.Is(t, runEmptyJob(t, waiting), nil)
}

func TestFullDiskIsNotSkipped(t *testing.T) {
	repo := open(t, "CREATE TABLE target (n)")
	repo.DB().SetMaxOpenConns(1) // the page limit is a connection's
	_, err := repo.DB().ExecContext(t.Context(), "PRAGMA max_page_count = 50")
	expect.Is(t, err, nil)
	large := batch.WriterFunc[int](func(ctx context.Context, _ []int) error {
		_, err := sqlrepo.Tx(ctx).ExecContext(ctx, "INSERT INTO target VALUES (zeroblob(1000000))")
		return err
	})
	step := batch.ChunkStep("load", 2, batch.FromSlice([]int{1, 2}), nil, large).InTransaction().Skip(batch.Skip(9))
	run, err := batch.NewJob("job", step).Run(t.Context(), repo, nil)
	expect.Says(t, err, "disk is full")
	expect.Equal(t, run.Total.Skipped, 0)
}
