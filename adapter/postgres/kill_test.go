package postgres_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
)

// A victim is a job that is struck when it has sent its nth message, to the target or the repository.
type victim struct {
	URL, Target, Repository string // the last two are schemas
	RepositoryURL           string
	Name, File              string // with no file, it reads a table
	Parquet                 string // with none, it loads a table
	Partitions              int
	ByKey                   bool
	Sync                    string // if set, one of the incremental flows
	Message                 int64
	strike                  func()
}

func (v victim) run() (report flow.Report, messages int64, err error) {
	var sent atomic.Int64
	count := tap(func(conn net.Conn, message []byte) (int, error) {
		n, err := conn.Write(message)
		if sent.Add(1) == v.Message {
			v.strike()
		}
		return n, err
	})
	pool, targetErr := newPool(v.URL, v.Target, count.install)
	state, stateErr := newPool(v.RepositoryURL, v.Repository, count.install)
	if err := errors.Join(targetErr, stateErr); err != nil {
		return report, 0, err
	}
	defer pool.Close()
	defer state.Close()
	repo, err := openRepository(context.Background(), state)
	if err != nil {
		return report, 0, err
	}
	if v.Sync != "" {
		report, err = syncFlow(pool, repo, v.Sync).Run(context.Background(), flow.Partitions(v.Partitions))
		return report, sent.Load(), errors.Join(err, repo.Close())
	}
	var source extractor.Extractor = postgres.Read(pool, "source")
	if v.ByKey {
		source = postgres.Read(pool, "source").ByKey()
	} else if v.File != "" {
		source = extractor.CSV(v.File)
	}
	var target loader.Loader = postgres.Write(pool, "t")
	if v.Parquet != "" {
		target = parquet.Write(v.Parquet)
	}
	report, err = flow.Extract(source).Load(target).
		Run(context.Background(), flow.Job(repo, v.Name, nil), flow.ChunkSize(100), flow.Partitions(v.Partitions))
	if errors.Is(err, batch.ErrAlreadyComplete) {
		err = nil
	}
	return report, sent.Load(), errors.Join(err, repo.Close())
}

func runVictim(v victim) error {
	v.strike = testkill.Die
	_, _, err := v.run()
	return err
}

func (v victim) killedAt(t *testing.T, message int64) bool {
	v.Message = message
	out, err := testkill.Command(t, v).CombinedOutput()
	expect.Equal(t, string(out), "")
	return err != nil
}

// shown puts in table t what the victim's target shows.
func (v victim) shown(db database) {
	if _, err := os.Stat(v.Parquet); err == nil {
		_, err = flow.Extract(parquet.Read(v.Parquet)).Load(postgres.Write(db.Pool, "t").Replace()).Run(db.t.Context())
		expect.Is(db.t, err, nil)
	}
}

// endure strikes a victim at seeded moments that are spread over its run, and checks that its target
// is whole or absent, and right once it has run again. strike reports whether the moment came.
func endure(t *testing.T, url string, v victim, moments int64, strike func(v victim, message int64) bool) {
	db := openAt(t, url, fmt.Sprintf(`CREATE TABLE source AS SELECT generate_series(1, %d) id, repeat('ż', 200) word;
		ALTER TABLE source ADD PRIMARY KEY (id); CREATE TABLE t (id int, word text)`, records))
	state := openAt(t, cmp.Or(v.RepositoryURL, url), "")
	v.URL, v.Target, v.RepositoryURL, v.Repository, v.Name = url, db.schema, state.url, state.schema, "undisturbed"
	reconnect := func() { db.Reset(); state.Reset() }
	_, messages, err := v.run()
	expect.Is(t, err, nil)
	random, struck := rand.New(rand.NewPCG(1, uint64(v.Partitions))), int64(0)
	for moment := range moments {
		db.do("TRUNCATE t")
		expect.Is(t, os.RemoveAll(v.Parquet), nil)
		v.Name = fmt.Sprint("struck", moment)
		if strike(v, 1+(moment*messages+random.Int64N(messages))/moments) {
			struck++
		}
		reconnect()
		v.shown(db)
		db.gives(fmt.Sprintf("SELECT count(*) IN (0, %d) FROM t", records), "(t)")
		if moment%3 == 2 { // the restart is struck too
			strike(v, 1+random.Int64N(messages))
			reconnect()
		}
		report, _, err := v.run()
		expect.Is(t, err, nil)
		v.shown(db)
		db.same("source", "t")
		if written := report.Counts.Written; written != records && written != 0 {
			t.Errorf("moment %d: %d rows are counted as written", moment, written)
		}
	}
	if struck < moments/2 {
		t.Errorf("only %d of %d runs were struck", struck, moments)
	}
}

func victims(t *testing.T) map[string]victim {
	input, output := numbers(t), filepath.Join(t.TempDir(), "t.parquet")
	return map[string]victim{
		"CSV to table": {File: input, Partitions: 1}, "CSV to table in parts": {File: input, Partitions: 3},
		"table to table by key": {Partitions: 2, ByKey: true},
		"table to Parquet":      {Parquet: output, Partitions: 3}, "table to Parquet by key": {Parquet: output, Partitions: 1, ByKey: true},
	}
}

func TestKilledJobLoadsEachRowOnce(t *testing.T) {
	t.Parallel()
	for name, v := range victims(t) {
		t.Run(name, func(t *testing.T) {
			endure(t, testservice.Postgres(t), v, moments(6), func(v victim, message int64) bool { return v.killedAt(t, message) })
		})
	}
}

func TestJobLoadsEachRowOnceThoughTheServerCrashes(t *testing.T) {
	t.Parallel()
	server, all := testservice.OwnPostgres(t), victims(t)
	apart := all["CSV to table"]
	apart.RepositoryURL = testservice.Postgres(t)
	for name, v := range map[string]victim{"to table": all["CSV to table in parts"], "to Parquet": all["table to Parquet by key"], "repository apart": apart} {
		t.Run(name, func(t *testing.T) {
			endure(t, server.Address, v, moments(3), crashing(t, server))
		})
	}
	for _, kind := range []string{"upsert", "append"} {
		t.Run("sync by "+kind, func(t *testing.T) { endureSync(t, server.Address, kind, moments(3), crashing(t, server)) })
	}
}

// crashing returns a strike that crashes the server.
func crashing(t *testing.T, server *testservice.Server) func(victim, int64) bool {
	return func(v victim, message int64) bool {
		var restarting sync.Mutex
		var restartErr error
		crashed := false
		v.Message, v.strike = message, func() {
			restarting.Lock()
			defer restarting.Unlock()
			crashed, restartErr = true, server.Restart(context.WithoutCancel(t.Context()))
		}
		_, _, _ = v.run() // it fails, unless it had no connection to lose
		restarting.Lock()
		defer restarting.Unlock()
		expect.Is(t, restartErr, nil)
		return crashed
	}
}

var strikes = flag.Int64("strikes", 0, "how often to kill each job or crash its server, in place of the usual few times")

func moments(usual int64) int64 { return cmp.Or(*strikes, usual) }
