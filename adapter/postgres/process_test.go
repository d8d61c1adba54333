package postgres_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/rows"
)

const urlVariable, schemaVariable = "ROWMILL_TEST_URL", "ROWMILL_TEST_SCHEMA"

// copyInChildren returns a job that a test and its child processes build alike. Each child moves
// the source's rows, and the one that reaches id 900 dies if table "die" has a row to take.
func copyInChildren(ctx context.Context, pool *pgxpool.Pool, repo batch.Repository, name string) (batch.Job, error) {
	if kind, ok := strings.CutPrefix(name, "sync "); ok {
		return syncFlow(pool, repo, kind).Job(inChildren...)
	}
	source := map[string]extractor.Extractor{
		"pages": postgres.Read(pool, "source"), "keys": postgres.Read(pool, "source").ByKey(), "query": postgres.Query(pool, "TABLE source"),
	}[name]
	return flow.Extract(source).Filter(expr.Col("id").Gt(10)).Map(func(r rows.Row) (rows.Row, error) {
		id, err := rows.Value[int32](r, "id")
		if id%500 == 0 {
			_, err = pool.Exec(ctx, "UPDATE source SET moved = moved + 1")
		}
		if id == 900 {
			if tag, _ := pool.Exec(ctx, "DELETE FROM die"); tag.RowsAffected() > 0 {
				os.Exit(3)
			}
		}
		return r, err
	}).Load(postgres.Write(pool, "t")).Job(flow.Job(repo, name, nil), flow.Partitions(2), flow.Executor(batch.Processes(1)), flow.ChunkSize(200))
}

func serveChild(ctx context.Context, name string) (batch.Repository, batch.Job, error) {
	pool, err := newPool(os.Getenv(urlVariable), os.Getenv(schemaVariable), nil)
	if err != nil {
		return nil, batch.Job{}, err
	}
	repo, openErr := openRepository(ctx, pool)
	job, err := copyInChildren(ctx, pool, repo, name)
	return repo, job, errors.Join(openErr, err)
}

func TestPartitionsInOtherProcesses(t *testing.T) {
	db := open(t, `CREATE TABLE source (id int PRIMARY KEY, day date, moved int); CREATE TABLE t (LIKE source); CREATE TABLE die (n int);
		INSERT INTO source SELECT n, CASE n WHEN 999 THEN 'infinity'::date END, 0 FROM generate_series(1, 1000) n`)
	t.Setenv(urlVariable, db.url)
	t.Setenv(schemaVariable, db.schema)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	repo := repository(t, db.Pool)
	for name, snapshots := range map[string]string{"pages": "1", "query": "1", "keys": "2"} {
		db.do("TRUNCATE t; INSERT INTO die VALUES (1)")
		job, err := copyInChildren(t.Context(), db.Pool, repo, name)
		expect.Is(t, err, nil)
		_, err = job.Run(t.Context(), repo, nil)
		expect.Says(t, err, "exit status 3")
		_, err = job.Run(t.Context(), repo, nil)
		expect.Is(t, err, nil)
		db.gives("SELECT count(*), count(DISTINCT id), max(day), count(DISTINCT moved) FROM t", "(990,990,infinity,"+snapshots+")")
		db.hasNoStages()
	}
}
