package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/rows"
)

func TestQuery(t *testing.T) {
	db := open(t, "")
	query := func(text string, args ...any) flow.Flow { return flow.Extract(postgres.Query(db.Pool, text, args...)) }

	got, err := query("SELECT n, $2::text AS s FROM generate_series(1, $1::int) n ORDER BY n DESC -- last first", 20000, "'; --").Fetch(t.Context())
	expect.Is(t, err, nil)
	expect.Equal(t, got.Len(), 20000)
	expect.Equal(t, got.Column(0).Value(19999).String()+got.Column(1).Text(19999), "1'; --")

	const failing = "SELECT n, 7 / (40000 - n) AS q FROM generate_series(1, 50000) n;"
	_, err = query(failing).Fetch(t.Context())
	expect.Says(t, err, "division by zero")
	for want, f := range map[int]flow.Flow{50000: query(failing).Select("n"), 39999: query(failing).Limit(39999)} {
		got, err = f.Fetch(t.Context()) // which passes only if the server is spared the rest
		expect.Is(t, err, nil)
		expect.Equal(t, got.Len(), want)
	}
	n, err := query(failing).Count(t.Context())
	expect.Is(t, err, nil)
	expect.Equal(t, n, 50000)

	_, err = query("SELECT 1 AS a, 2 AS a").Fetch(t.Context())
	expect.Says(t, err, `two columns are named "a"`)
	_, err = flow.Extract(postgres.Read(db.Pool, "absent")).Fetch(t.Context())
	expect.Says(t, err, `"absent" does not exist`)
}

func TestCancelledQueryFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := flow.Extract(postgres.Query(open(t, "").Pool, "SELECT generate_series(1, 1000000000)")).Map(func(r rows.Row) (rows.Row, error) {
		cancel()
		return r, nil
	}).Run(ctx)
	expect.Is(t, err, context.Canceled)
}

func TestPartitionsShareOneSnapshot(t *testing.T) {
	for _, definition := range []string{
		"CREATE TABLE t (id int)",
		`CREATE TABLE t (id int) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (3000); CREATE TABLE rest PARTITION OF t DEFAULT`,
	} {
		db := open(t, definition+"; INSERT INTO t SELECT nullif(n, 7) FROM generate_series(1, 10000) n; CREATE TABLE before AS TABLE t")
		source, err := postgres.Read(db.Pool, "t").Open(t.Context(), nil)
		expect.Is(t, err, nil)
		parts, err := source.(extractor.Splitter).Split(t.Context(), 8)
		expect.Is(t, err, nil)
		expect.Equal(t, len(parts), 8)
		expect.Is(t, source.Close(t.Context()), nil)

		move := sync.OnceFunc(func() { db.do("UPDATE t SET id = id + 1") })
		_, err = flow.Extract(postgres.Read(db.Pool, "t")).Map(func(r rows.Row) (rows.Row, error) {
			move()
			return r, nil
		}).Load(postgres.Write(db.Pool, "after")).Run(t.Context(), flow.Partitions(8), flow.Workers(2))
		expect.Is(t, err, nil)
		db.same("before", "after")
	}
}

func TestResumeByKey(t *testing.T) {
	failure := errors.New("injected")
	for change, want := range map[string]string{
		"DELETE FROM t WHERE n < 9 OR n = 1450; UPDATE t SET day = NULL WHERE n = 1451": "",
		"ALTER TABLE t ALTER n TYPE bigint":                                             "have changed",
	} {
		db := open(t, `CREATE TABLE t (shelf text, n int, day date, pad text, PRIMARY KEY (shelf, n));
			INSERT INTO t SELECT 'it''s ' || n / 900, n, 'infinity', repeat('x', 400) FROM generate_series(2000, 1, -1) n; CREATE TABLE before AS TABLE t;
			CREATE TABLE after (LIKE t)`)
		seen, failAt := 0, 1550
		f := flow.Extract(postgres.Read(db.Pool, "t").ByKey()).Map(func(r rows.Row) (rows.Row, error) {
			if seen++; seen == failAt {
				return r, failure
			}
			return r, nil
		}).Load(postgres.Write(db.Pool, "after"))
		job := []flow.Option{flow.Job(batch.InMemory(), "copy", nil), flow.ChunkSize(50)}
		first, err := f.Run(t.Context(), job...)
		expect.Is(t, err, failure)

		db.do(change)
		seen, failAt = 0, 0
		if _, err = f.Run(t.Context(), job...); want != "" {
			expect.Says(t, err, want)
			continue
		}
		expect.Is(t, err, nil)
		if expect.Equal(t, int64(seen), 2000-first.Counts.Read); seen > 500 {
			t.Errorf("the restart read %d rows", seen)
		}
		db.same("before", "after")
	}
	_, err := flow.Extract(postgres.Read(open(t, "CREATE TABLE t (id int)").Pool, "t").ByKey()).Fetch(t.Context())
	expect.Says(t, err, "primary key")
}

func TestKeysWithTiesAreReadOnce(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int, shelf int, PRIMARY KEY (shelf, id)); INSERT INTO t VALUES (1, 10), (2, 20), (3, 20), (4, 20), (5, 30)")
	for _, partitions := range []int{1, 2, 4} {
		got, err := flow.Extract(postgres.Read(db.Pool, "t").ByKey()).Fetch(t.Context(), flow.ChunkSize(2), flow.Partitions(partitions))
		expect.Is(t, err, nil)
		expect.Equal(t, fmt.Sprint(ids(got)), "[1 2 3 4 5]")
	}
}

func TestPartsAreBalancedOnSkewedKeys(t *testing.T) {
	db := open(t, "CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t SELECT n * n * n * n FROM generate_series(1::bigint, 10000) n")
	for _, reader := range []postgres.Extractor{postgres.Read(db.Pool, "t"), postgres.Read(db.Pool, "t").ByKey()} {
		source, err := reader.Open(t.Context(), nil)
		expect.Is(t, err, nil)
		parts, err := source.(extractor.Splitter).Split(t.Context(), 4)
		expect.Is(t, err, nil)
		expect.Equal(t, len(parts), 4)
		for _, part := range parts {
			if n := len(scanned(t, source, extractor.Scan{Part: part})); n < 2200 || n > 2800 {
				t.Errorf("%v: a part has %d of 10000 rows", reader, n)
			}
		}
		expect.Is(t, source.Close(t.Context()), nil)
	}
}

func TestJobWhoseQueryFailsIsNotComplete(t *testing.T) {
	db, repo := open(t, ""), batch.InMemory()
	f := flow.Extract(postgres.Query(db.Pool, "SELECT 7 / (40000 - n) AS q FROM generate_series(1, 50000) n")).Load(postgres.Write(db.Pool, "t"))
	for range 2 {
		_, err := f.Run(t.Context(), flow.Job(repo, "load", nil))
		expect.Says(t, err, "division by zero")
		db.gives("SELECT to_regclass('t')", "()")
	}
}
