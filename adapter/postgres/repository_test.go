package postgres_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/batch/sqlrepo"
	"github.com/rowmill/rowmill/internal/expect"
)

// openRepository gives a lease so long that the server does not end the save of a process on a busy machine.
func openRepository(ctx context.Context, pool *pgxpool.Pool) (*sqlrepo.Repository, error) {
	repo, err := postgres.OpenRepository(ctx, pool)
	if err != nil {
		return nil, err
	}
	return repo.LeasePeriod(time.Minute), nil
}

func repository(t testing.TB, pool *pgxpool.Pool) *sqlrepo.Repository {
	t.Helper()
	repo, err := openRepository(t.Context(), pool)
	expect.Is(t, err, nil)
	t.Cleanup(func() { expect.Is(t, repo.Close(), nil) })
	return repo
}

func TestRepository(t *testing.T) {
	batchtest.TestRepository(t, func(t *testing.T) batch.Repository {
		return repository(t, open(t, "").Pool).LeasePeriod(15 * time.Second)
	})
}

func TestColumnRangePartitioner(t *testing.T) {
	db := open(t, `CREATE TABLE "T" (id int); INSERT INTO "T" VALUES (1), (2), (3), (100), (NULL)`)
	partitioner := postgres.ColumnRangePartitioner(db.Pool, db.schema+".T", "id")
	_, err := partitioner.Partition(t.Context(), 2)
	expect.Says(t, err, "NULL in 1 rows")
	for want, p := range map[string]batch.ColumnRange{"1-50 51-100 0-0 ": partitioner, "1-2 3-100 0-0 ": partitioner.Balanced()} {
		partitions, err := p.WithNulls().Partition(t.Context(), 2)
		expect.Is(t, err, nil)
		got := ""
		for _, p := range partitions {
			got += fmt.Sprintf("%d-%d ", p.Context.IntOr("min", 0), p.Context.IntOr("max", 0))
		}
		expect.Equal(t, got, want)
	}
}

func TestSQLTasklet(t *testing.T) {
	db := open(t, "CREATE TABLE t AS SELECT generate_series(1, 25) id")
	repo := repository(t, db.Pool)
	purge := postgres.SQL(db.Pool, "DELETE FROM t WHERE id IN (SELECT id FROM t WHERE id > $1 LIMIT 10)", 2)

	run, err := batch.NewJob("once", batch.TaskletStep("purge", purge)).Run(t.Context(), batch.InMemory(), nil)
	expect.Is(t, err, nil)
	expect.Equal(t, run.Step("purge").Counts.Written, 10)

	job := batch.NewJob("repeated", batch.TaskletStep("purge", purge.Repeat()).InTransaction())
	_, err = job.Run(t.Context(), repository(t, open(t, "").Pool), nil)
	expect.Says(t, err, "not on its pool")

	db.do("ALTER TABLE rowmill_records ADD CONSTRAINT full_disk CHECK (path NOT LIKE '%purge' OR revision < 2) NOT VALID")
	_, err = job.Run(t.Context(), repo, nil)
	expect.Says(t, err, "full_disk")
	db.gives("SELECT count(*) FROM t", "(15)")

	db.do("ALTER TABLE rowmill_records DROP CONSTRAINT full_disk")
	run, err = job.Run(t.Context(), repo, nil)
	expect.Is(t, err, nil)
	expect.Equal(t, run.Step("purge").Total.Written, 13)
	db.gives("TABLE t", "(1) (2)")
}
