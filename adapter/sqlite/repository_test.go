package sqlite_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/batch/sqlrepo"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestMain(m *testing.M) {
	programMain()
	goleak.VerifyTestMain(m)
}

func openAt(t testing.TB, path string) *sqlrepo.Repository {
	t.Helper()
	repo, err := sqlite.OpenRepository(t.Context(), path)
	expect.Is(t, err, nil)
	t.Cleanup(func() { expect.Is(t, repo.Close(), nil) })
	return repo.LeasePeriod(15 * time.Second)
}

func open(t testing.TB, statements string) *sqlrepo.Repository {
	t.Helper()
	repo := openAt(t, filepath.Join(t.TempDir(), "jobs 100%#.db"))
	_, err := repo.DB().ExecContext(t.Context(), statements)
	expect.Is(t, err, nil)
	return repo
}

func TestConformance(t *testing.T) {
	batchtest.TestRepository(t, func(t *testing.T) batch.Repository { return open(t, "SELECT 1") })
}

func TestOpenTogether(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	var racing sync.WaitGroup
	for i := range 6 {
		racing.Go(func() {
			repo, err := sqlite.OpenRepository(t.Context(), path)
			if err == nil {
				_, err = batch.NewJob("job").Run(t.Context(), repo, batch.Params{"i": i})
				err = errors.Join(err, repo.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	history, err := batch.History(t.Context(), openAt(t, path), "")
	expect.Is(t, err, nil)
	locks, _ := os.ReadDir(path + "-locks")
	expect.Equal(t, []any{len(history), len(locks), locks[0].Name()}, []any{6, 1, "used"})
}

func TestBadPath(t *testing.T) {
	for _, path := range []string{"", ":memory:", t.TempDir(), filepath.Join(t.TempDir(), "absent", "jobs.db")} {
		_, err := sqlite.OpenRepository(t.Context(), path)
		expect.Says(t, err, "job repository "+path)
	}
}

// failingJob commits a marker and fails, and counts its starts.
func failingJob(starts *int) batch.Job {
	return batch.NewJob("job", batch.NewStep("a", func(ctx context.Context, e *batch.StepExecution) error {
		*starts++
		e.Context.SetString("position", "marker")
		return errors.Join(e.Commit(ctx, batch.Counts{}), batchtest.ErrInjected)
	}))
}

func TestUnusableFileIsLeftAlone(t *testing.T) {
	same := func(file []byte) []byte { return file }
	for name, c := range map[string]struct {
		statement string
		change    func([]byte) []byte
		want      error
	}{
		"not a database": {"SELECT 1", func([]byte) []byte { return bytes.Repeat([]byte("id,name\n"), 99) }, sqlrepo.ErrDamaged},
		"truncated":      {"SELECT 1", func(file []byte) []byte { return file[:len(file)/2] }, sqlrepo.ErrDamaged},
		"zeroed page":    {"SELECT 1", func(file []byte) []byte { clear(file[len(file)-4096:]); return file }, sqlrepo.ErrDamaged},
		"lost table":     {"DROP TABLE rowmill_records", same, sqlrepo.ErrDamaged},
		"lost version":   {"DELETE FROM rowmill_schema", same, sqlrepo.ErrDamaged},
		"newer":          {"UPDATE rowmill_schema SET version = 2", same, batch.ErrNewerFormat},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "jobs.db")
			repo := openAt(t, path)
			_, err := failingJob(new(int)).Run(t.Context(), repo, nil)
			expect.Is(t, err, batchtest.ErrInjected)
			_, err = repo.DB().ExecContext(t.Context(), c.statement)
			expect.Is(t, errors.Join(err, repo.Close()), nil)
			before := c.change([]byte(read(t, path)))
			expect.Is(t, os.WriteFile(path, before, 0o600), nil)

			_, err = sqlite.OpenRepository(t.Context(), path)
			expect.Is(t, err, c.want)
			expect.Says(t, err, path)
			expect.Equal(t, read(t, path) == string(before), true)
		})
	}
}

func TestAlteredCheckpointIsRefused(t *testing.T) {
	path, starts := filepath.Join(t.TempDir(), "jobs.db"), 0
	repo := openAt(t, path)
	_, err := failingJob(&starts).Run(t.Context(), repo, nil)
	expect.Is(t, err, batchtest.ErrInjected)
	expect.Is(t, repo.Close(), nil)
	expect.Is(t, os.WriteFile(path, []byte(strings.ReplaceAll(read(t, path), "marker", "market")), 0o600), nil)
	_, err = failingJob(&starts).Run(t.Context(), openAt(t, path), nil)
	expect.Is(t, err, sqlrepo.ErrDamaged)
	expect.Equal(t, starts, 1)
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	expect.Is(t, err, nil)
	return string(data)
}

func insert(table string) batch.Writer[int] {
	return batch.WriterFunc[int](func(ctx context.Context, items []int) error {
		for _, n := range items {
			if _, err := sqlrepo.Tx(ctx).ExecContext(ctx, "INSERT INTO "+table+" VALUES ($1)", n); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestSharedTransactionIsExactlyOnce(t *testing.T) {
	repo := open(t, "CREATE TABLE target (n CHECK (n <> 4)); CREATE TABLE rejects (n)")
	job := batch.NewJob("job",
		batch.ChunkStep("load", 3, batch.FromSlice([]int{1, 2, 3, 4, 5, 6, 7}), nil, insert("target")).InTransaction().Skip(batch.Skip(1)).
			Rejects(batch.WriterFunc[batch.Reject[int]](func(ctx context.Context, rejects []batch.Reject[int]) error {
				return insert("rejects").Write(ctx, []int{rejects[0].Item})
			})),
		batch.TaskletStep("mark", batch.TaskletFunc(func(ctx context.Context, _ *batch.Contribution, _ *batch.ChunkContext) (batch.RepeatStatus, error) {
			return batch.Finished, insert("target").Write(ctx, []int{0})
		})).InTransaction())
	for _, fault := range []batchtest.Fault{{}, {Landed: true}, {Landed: true, Onwards: true}} {
		for fired := true; fired; {
			fault.Call++
			params, faulty := batch.Params{"fault": fmt.Sprint(fault)}, batchtest.WithFault(repo, fault)
			_, err := job.Run(t.Context(), faulty, params)
			// Losing the reply to a transaction that rolled back is no failure.
			if fired = faulty.Fired(); fired && (err != nil || !fault.Landed) {
				expect.Is(t, err, batchtest.ErrInjected)
			}
			run, _ := job.Run(t.Context(), repo, params)
			var target, rejects string
			expect.Is(t, repo.DB().QueryRowContext(t.Context(), "SELECT (SELECT group_concat(n) FROM target), (SELECT group_concat(n) FROM rejects)").Scan(&target, &rejects), nil)
			expect.Equal(t, []any{fault, run.Status, run.Total.Written, target, rejects}, []any{fault, batch.Completed, int64(6), "1,2,3,5,6,7,0", "4"})
			_, err = repo.DB().ExecContext(t.Context(), "DELETE FROM target; DELETE FROM rejects")
			expect.Is(t, err, nil)
		}
	}
}

func TestFullDatabaseFailsTheJob(t *testing.T) {
	repo := open(t, "SELECT 1")
	repo.DB().SetMaxOpenConns(1) // the page limit is a connection's
	limit := func(pages int) {
		_, err := repo.DB().ExecContext(t.Context(), fmt.Sprint("PRAGMA max_page_count = ", pages))
		expect.Is(t, err, nil)
	}
	job := batch.NewJob("job", batch.NewStep("a", func(ctx context.Context, e *batch.StepExecution) error {
		e.Context.SetBytes("large", make([]byte, 1<<20))
		return e.Commit(ctx, batch.Counts{Written: 1})
	}))
	limit(50)
	_, err := job.Run(t.Context(), repo, nil)
	expect.Says(t, err, "disk is full")
	limit(5000)
	run, err := job.Run(t.Context(), repo, nil)
	expect.Is(t, err, nil)
	expect.Equal(t, run.Total.Written, 1)
}

func BenchmarkCommit(b *testing.B) {
	_, err := batch.NewJob("job", batch.NewStep("a", func(ctx context.Context, e *batch.StepExecution) error {
		for b.Loop() {
			expect.Is(b, e.Commit(ctx, batch.Counts{Written: 1}), nil)
		}
		return nil
	})).Run(b.Context(), open(b, "SELECT 1"), nil)
	expect.Is(b, err, nil)
}
