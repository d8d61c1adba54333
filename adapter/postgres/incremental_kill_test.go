package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testservice"
)

// Times are in whole seconds, so that there are many ties.
const syncedTables = `CREATE TABLE source (id serial PRIMARY KEY, version int DEFAULT 0, at timestamptz DEFAULT date_trunc('second', now()));
	CREATE TABLE t (LIKE source); CREATE TABLE keyed (LIKE source, PRIMARY KEY (id))`

// syncFlow returns a sync of a table with no overlap at all, or one of a query, which needs it.
func syncFlow(pool *pgxpool.Pool, repo batch.Repository, kind string) flow.Flow {
	table, appended := flow.Extract(postgres.Read(pool, "source")), postgres.Write(pool, "t")
	switch byTime := flow.NewCursor(repo, kind, "at"); kind {
	case "upsert":
		return table.Incremental(byTime.Overlap(0)).Load(postgres.Write(pool, "keyed").Upsert("id"))
	case "append":
		return table.Incremental(byTime.Overlap(0)).Load(appended)
	case "query":
		return flow.Extract(postgres.Query(pool, "TABLE source")).Incremental(byTime).Load(appended)
	}
	return table.Incremental(flow.NewCursor(repo, kind, "id").OverlapBy(0)).Load(appended)
}

func (db database) hasSynced(kind string) {
	db.t.Helper()
	db.gives("SELECT count(*) > 20 FROM source", "(t)")
	switch kind {
	case "upsert":
		db.same("source", "keyed")
	case "serial":
		db.same("(SELECT id FROM source)", "(SELECT id FROM t)")
	default:
		db.same("source", "t")
	}
}

// writeTo starts writers, of which the first keeps each transaction open until release is called.
// They go on after any error, since the server may be down.
func writeTo(db database, updates bool) (release, stop func()) {
	ctx, cancel := context.WithCancel(db.t.Context())
	released := make(chan struct{}, 1)
	var writers sync.WaitGroup
	for n := range uint64(3) {
		pool, random := db.otherPool(nil), rand.New(rand.NewPCG(7, n))
		write := func(tx pgx.Tx) error {
			statements := "INSERT INTO source DEFAULT VALUES; SAVEPOINT nested; INSERT INTO source DEFAULT VALUES;"
			if updates {
				statements += fmt.Sprintf("UPDATE source SET version = version + 1, at = DEFAULT WHERE id IN (SELECT id FROM source WHERE id %% 20 = %d FOR UPDATE SKIP LOCKED)", random.IntN(20))
			}
			_, err := tx.Exec(context.WithoutCancel(ctx), statements)
			if n > 0 {
				_, _ = tx.Exec(context.WithoutCancel(ctx), "SELECT pg_sleep($1)", random.Float64()/20)
			} else {
				select {
				case <-released:
				case <-ctx.Done():
				}
			}
			if random.IntN(10) == 0 {
				return errors.New("rolled back")
			}
			return err
		}
		writers.Go(func() {
			_ = batch.Retry(1<<30).Backoff(time.Millisecond, time.Millisecond).If(func(error) bool { return true }).Do(ctx, func() error {
				return errors.Join(pgx.BeginFunc(context.WithoutCancel(ctx), pool, write), errors.New("once more"))
			})
		})
	}
	stop = sync.OnceFunc(func() {
		cancel()
		writers.Wait()
	})
	db.t.Cleanup(stop)
	return func() {
		select {
		case released <- struct{}{}:
		default:
		}
	}, stop
}

// endureSync strikes a sync at seeded moments while others write. strike reports whether it ended the run.
func endureSync(t *testing.T, url, kind string, moments int64, strike func(v victim, message int64) bool) {
	db := openAt(t, url, syncedTables+"; INSERT INTO source (version) SELECT 0 FROM generate_series(1, 20)")
	v := victim{URL: url, RepositoryURL: url, Target: db.schema, Repository: openAt(t, url, "").schema, Sync: kind, Partitions: 2}
	release, stop := writeTo(db, kind == "upsert" || kind == "serial")
	_, messages, err := v.run()
	expect.Is(t, err, nil)
	random, ended := rand.New(rand.NewPCG(2, uint64(len(kind)))), int64(0)
	for moment := range moments {
		if strike(v, 1+(moment*messages+random.Int64N(messages))/moments) {
			ended++
		}
		if moment%2 == 1 {
			_, _, err := v.run()
			expect.Is(t, err, nil)
		}
		if moment%3 == 2 {
			release()
		}
	}
	stop()
	for range 2 { // the first may only finish a run that was struck
		_, _, err := v.run()
		expect.Is(t, err, nil)
	}
	db.Reset()
	db.hasSynced(kind)
	db.hasNoStages()
	if ended < moments/2 {
		t.Errorf("only %d of %d runs were ended", ended, moments)
	}
}

func TestKilledSyncDeliversEachRowOnce(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"upsert", "append", "serial", "query"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			endureSync(t, testservice.Postgres(t), kind, moments(6), func(v victim, message int64) bool { return v.killedAt(t, message) })
		})
	}
}

var inChildren = []flow.Option{flow.Partitions(2), flow.Executor(batch.Processes(2))}

func TestSyncInOtherProcesses(t *testing.T) {
	for _, kind := range []string{"serial", "query"} {
		db := open(t, syncedTables)
		t.Setenv(urlVariable, db.url)
		t.Setenv(schemaVariable, db.schema)
		t.Setenv("GORACE", "atexit_sleep_ms=0")
		f := syncFlow(db.Pool, repository(t, db.Pool), kind)
		for range 2 {
			db.do("INSERT INTO source (version) SELECT 0 FROM generate_series(1, 500)")
			if kind == "serial" {
				db.do("UPDATE source SET version = 1")
			}
			report, err := f.Run(t.Context(), inChildren...)
			expect.Is(t, err, nil)
			expect.Equal(t, report.Counts.Written, 500)
		}
		db.hasSynced(kind)
	}
}
