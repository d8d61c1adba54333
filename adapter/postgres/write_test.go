package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func (db database) load(target postgres.Loader, list ...rows.Row) {
	db.t.Helper()
	_, err := flow.Extract(extractor.Rows(list...)).Load(target).Run(db.t.Context())
	expect.Is(db.t, err, nil)
}

func (db database) hasNoStages() {
	db.t.Helper()
	db.gives("SELECT tablename FROM pg_tables WHERE schemaname = current_schema AND tablename LIKE 'rowmill_stage%'", "")
}

func (db database) hasColumns(want string) {
	db.t.Helper()
	var got string
	err := db.QueryRow(db.t.Context(), `SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = 't'::text::regclass AND attnum > 0`).Scan(&got)
	expect.Is(db.t, err, nil)
	expect.Equal(db.t, got, want)
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "input")
	expect.Is(t, os.WriteFile(path, []byte(text), 0o600), nil)
	return path
}

// csv reads records that spaces separate.
func csv(t *testing.T, text string) flow.Flow {
	return flow.Extract(extractor.CSV(file(t, strings.ReplaceAll(text, " ", "\n")+"\n")))
}

// bothWays runs a test on a load that is direct where it can be, and on one that is staged.
func bothWays(t *testing.T, test func(t *testing.T, way flow.Option)) {
	t.Run("direct", func(t *testing.T) { test(t, flow.Partitions(1)) })
	t.Run("staged", func(t *testing.T) { test(t, flow.Partitions(2)) })
}

func TestModes(t *testing.T) {
	bothWays(t, func(t *testing.T, way flow.Option) {
		db := open(t, "CREATE TABLE t (v text, id float8 PRIMARY KEY, kept text DEFAULT 'd'); CREATE VIEW shown AS TABLE t")
		w := postgres.Write(db.Pool, db.schema+".t")
		for _, c := range []struct {
			target      postgres.Loader
			input, want string
		}{
			{w, "id,v 3,c", "(a,1,k) (b,2,k) (c,3,d)"},
			{postgres.Write(db.Pool, "shown"), "id,v 3,c", "(a,1,k) (b,2,k) (c,3,d)"},
			{w.Replace(), "id,v 2,x", "(x,2,d)"},
			{w.Replace(), "id,v", ""},
			{w.Upsert("id"), "id,v 2,x 2,y 3,p 4,r 3,q", "(a,1,k) (y,2,k) (q,3,d) (r,4,d)"},
			{w.Upsert("id"), "id 2 3 3", "(a,1,k) (b,2,k) (,3,d)"},
			{w.InsertIfAbsent("id"), "id,v 2,x 3,p 3,q 3,r", "(a,1,k) (b,2,k) (p,3,d)"},
			{w.Update("id"), "id,v 2,x 2,y 3,p", "(a,1,k) (y,2,k)"},
			{w.Delete("id"), "id,other 2,x 3,p", "(a,1,k)"},
			{w.Upsert("id").DeleteMissing(), "id,v 2,x 3,p", "(x,2,k) (p,3,d)"},
		} {
			db.do("TRUNCATE t; INSERT INTO t VALUES ('a', 1, 'k'), ('b', 2, 'k')")
			_, err := csv(t, c.input).Load(c.target).Run(t.Context(), way, flow.ChunkSize(2))
			expect.Is(t, err, nil)
			db.gives("TABLE shown ORDER BY id", c.want)
		}
		db.hasNoStages()
	})
}

func TestHistory(t *testing.T) {
	db := open(t, "")
	for _, input := range []string{"id,v 1,a 2,b 3,", "id,v 1,x 1,y 3, 4,d"} {
		_, err := csv(t, input).Load(postgres.Write(db.Pool, "t").History("id").DeleteMissing()).Run(t.Context())
		expect.Is(t, err, nil)
	}
	db.gives("SELECT id, v, valid_to IS NULL FROM t ORDER BY id, valid_from", "(1,a,f) (1,y,t) (2,b,f) (3,,t) (4,d,t)")
	db.gives("SELECT max(valid_to) = max(valid_from) FROM t", "(t)")
}

func TestNewTablesAndColumns(t *testing.T) {
	bothWays(t, func(t *testing.T, way flow.Option) {
		db := open(t, "")
		w := postgres.Write(db.Pool, "t").Upsert("id")
		_, err := csv(t, `id,zip,day 1,007,2020-01-02 2,"", 3,, 4,NULL, 5,\N,`).Load(w).Run(t.Context(), way)
		expect.Is(t, err, nil)
		db.hasColumns("id bigint, zip text, day date")
		db.gives("TABLE t ORDER BY id", `(1,007,2020-01-02) (2,"",) (3,,) (4,NULL,) (5,"\\N",)`)

		more := csv(t, "id,ok 1,true")
		_, err = more.Load(w).Run(t.Context(), way)
		expect.Says(t, err, `no column "ok"`)
		_, err = more.Load(w.AddColumns()).Run(t.Context(), way)
		expect.Is(t, err, nil)
		db.gives("TABLE t ORDER BY id LIMIT 2", `(1,007,2020-01-02,t) (2,"",,)`)
	})
}

func TestDocuments(t *testing.T) {
	documents := flow.Extract(extractor.JSON(file(t, `{"id":1,"n":9007199254740993,"mixed":"7","none":null}
		{"id":2,"n":0.30000000000000004,"mixed":true,"nested":"1"}
		{"id":3,"nested":{"a":[1]},"late":["x",null]}`)))
	db := open(t, "CREATE TABLE typed (id int, n numeric, mixed text, none date, nested jsonb, late text[])")
	for _, size := range []int{1, 100} {
		db.do("DROP TABLE IF EXISTS t; TRUNCATE typed")
		_, err := documents.Load(postgres.Write(db.Pool, "t")).Load(postgres.Write(db.Pool, "typed")).Run(t.Context(), flow.ChunkSize(size))
		expect.Is(t, err, nil)
		db.hasColumns("id bigint, n numeric, mixed text, none text, nested jsonb, late jsonb")
		for _, table := range []string{"t", "typed"} {
			db.gives("SELECT n, mixed, jsonb_typeof(nested), to_jsonb(late) ->> 0 FROM "+table+" ORDER BY id",
				"(9007199254740993,7,,) (0.30000000000000004,true,string,) (,,object,x)")
		}
	}
}

func TestNothingIsRounded(t *testing.T) {
	db := open(t, "")
	moment := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for definition, value := range map[string]entry.Entry{
		"bigint": entry.Float("v", 1.5), "smallint": entry.Int("v", 1<<15), "real": entry.Int("v", 1<<24+1),
		"numeric(5,2)": entry.Float("v", 1.005), "numeric(3,-2)": entry.Int("v", 150), "numeric": entry.String("v", "1x"),
		"varchar(2)": entry.String("v", "ab "), "name": entry.String("v", strings.Repeat("n", 64)), "bit(2)": entry.String("v", "101"),
		"timestamptz": entry.Timestamp("v", moment.Add(1)), "timestamp(0)": entry.DateTime("v", moment.Add(time.Millisecond)),
		"date": entry.DateTime("v", moment.Add(time.Hour)), "time(0)": entry.Time("v", time.Millisecond),
		"interval": entry.Duration("v", 1), "interval(0)": entry.Duration("v", time.Millisecond), "money": entry.Float("v", 1.005),
		"numeric(5,2)[]": entry.JSON("v", "[1.005]"), "int[]": entry.JSON("v", "[1.5]"), "varchar(2)[]": entry.JSON("v", `["abc"]`),
	} {
		db.do("DROP TABLE IF EXISTS t; CREATE TABLE t (v " + definition + ")")
		_, err := flow.Extract(extractor.Rows(rows.NewRow(value))).Load(postgres.Write(db.Pool, "t")).Run(t.Context())
		if refused, ok := errors.AsType[*rows.ValueError](err); !ok || refused.Column != "v" {
			t.Errorf("%v into %s: got the error %v, want one that names the column", value, definition, err)
		}
	}
}

func TestFailedRunLeavesTheTable(t *testing.T) {
	bothWays(t, func(t *testing.T, way flow.Option) {
		db := open(t, "CREATE TABLE t (id int CHECK (id <> 4)); INSERT INTO t VALUES (9)")
		_, err := csv(t, "id 1 2 3 4").Load(postgres.Write(db.Pool, "t").Replace()).Load(postgres.Write(db.Pool, "fresh")).
			Run(t.Context(), way, flow.ChunkSize(2))
		expect.Says(t, err, "Failing row contains (4)")
		db.gives("SELECT id, to_regclass('fresh') FROM t", "(9,)")
		db.hasNoStages()
	})
}

func TestOneTableTwiceInAFlow(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	w := postgres.Write(db.Pool, "t")
	_, err := flow.Extract(postgres.Read(db.Pool, "t")).Load(w.Upsert("id")).Load(w.InsertIfAbsent("id")).Run(t.Context())
	expect.Is(t, err, nil)
	db.gives("TABLE t ORDER BY id", "(1) (2)")
}

func TestRefusedRowsAreSkipped(t *testing.T) {
	bothWays(t, func(t *testing.T, way flow.Option) {
		db := open(t, `CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
			CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 3), p smallint NOT NULL REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
			INSERT INTO t VALUES (9, 1)`)
		input := flow.Extract(postgres.Query(db.Pool, "VALUES (1, 1), (2, 1), (3, 1), (4, NULL), (5, 2), (6, 99999), (9, 1), (1, 1), (7, 1)")).
			Rename("column1", "id").Rename("column2", "p")
		report, err := input.Load(postgres.Write(db.Pool, "t")).Run(t.Context(), way, flow.ChunkSize(4), flow.Skip(6, postgres.Write(db.Pool, "rejects")))
		expect.Is(t, err, nil)
		expect.Equal(t, fmt.Sprint(report.Counts.Read, report.Counts.Written, report.Counts.Skipped), "9 3 6")
		db.gives("SELECT id FROM t ORDER BY id", "(1) (2) (7) (9)")
		db.gives(`SELECT key, substring(cause, 'SQLSTATE (\d+)') FROM rejects ORDER BY key`, "(3,23514) (4,23502) (5,23503) (6,) (7,23505) (8,23505)")
	})
}

func TestMistakesAreFoundBeforeTheRun(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int UNIQUE, v text); CREATE TABLE child (id int REFERENCES t (id) ON DELETE CASCADE)")
	w := postgres.Write(db.Pool, "t")
	for want, target := range map[string]loader.Loader{
		"name the columns of the key": w.Upsert(), `unique index on ("v")`: w.Upsert("v"), `"di"`: w.Upsert("di"),
		"DeleteMissing goes with": w.DeleteMissing(), "also change table child": w.Replace(), "needs the columns valid_from": w.History("id"),
		"no such table": postgres.Write(db.Pool, "absent").Update("id"), "1 to 63 bytes": postgres.Write(db.Pool, strings.Repeat("t", 64)),
		"the key is null": w.Upsert("id"),
	} {
		_, err := csv(t, "id,v 1,a ,b").Load(target).Run(t.Context())
		expect.Says(t, err, want)
	}
}

func TestColumnThatChangesDuringTheLoad(t *testing.T) {
	db := open(t, "CREATE TABLE t (v float8)")
	_, err := csv(t, "v 1.5").Map(func(r rows.Row) (rows.Row, error) {
		db.do("ALTER TABLE t ALTER v TYPE bigint")
		return r, nil
	}).Load(postgres.Write(db.Pool, "t")).Run(t.Context(), flow.Partitions(2))
	expect.Says(t, err, "changed from double precision to bigint")
}

func TestLongLoads(t *testing.T) {
	bothWays(t, func(t *testing.T, way flow.Option) {
		db := open(t, "CREATE TABLE t (n int CHECK (n <> 60000), v text)")
		numbers := func(query string) flow.Flow { return flow.Extract(postgres.Query(db.Pool, query)) }
		for want, query := range map[string]string{
			"row 45000 of those sent":     "SELECT n, CASE n WHEN 45000 THEN '\\x00'::bytea END AS v FROM generate_series(1, 59000) n",
			"Failing row contains (60000": "SELECT generate_series(1, 200000) AS n",
			"division by zero":            "SELECT 7 / (50000 - n) AS n FROM generate_series(1, 59000) n",
		} {
			_, err := numbers(query).Load(postgres.Write(db.Pool, "t")).Run(t.Context(), way)
			expect.Says(t, err, want)
			db.gives("SELECT count(*) FROM t", "(0)")
		}
		late := numbers("SELECT generate_series(1, 59000) AS n")
		_, err := late.Load(postgres.Write(db.Pool, "t")).Run(t.Context(), way)
		expect.Is(t, err, nil)
		_, err = late.Map(func(r rows.Row) (rows.Row, error) {
			if n, _ := r.Get("n"); n.Int() == 50000 {
				return r.With(entry.String("v", "late")), nil
			}
			return r, nil
		}).Load(postgres.Write(db.Pool, "t")).Run(t.Context(), way, flow.Job(batch.InMemory(), "late", nil), flow.ChunkSize(9000))
		expect.Is(t, err, nil)
		db.gives("SELECT count(*), sum(n), min(n) FILTER (WHERE v = 'late') FROM t", "(118000,3481059000,50000)")
		db.hasNoStages()
	})
}

func TestEmptyTextIsNotNull(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int, v text, required text NOT NULL)")
	values := []entry.Entry{entry.String("v", ""), entry.Null("v"), entry.String("v", "NULL"), entry.String("v", `\N`)}
	for i, v := range values {
		db.load(postgres.Write(db.Pool, "t"), rows.NewRow(entry.Int("id", i), v, entry.String("required", "")))
	}
	got, err := flow.Extract(postgres.Query(db.Pool, "SELECT v FROM t ORDER BY id")).Fetch(t.Context())
	expect.Is(t, err, nil)
	for i, v := range values {
		expect.Equal(t, got.Column(0).Value(i).Equal(v.Value), true)
	}
}

func TestReplaceKeepsTheTableAndItsReaders(t *testing.T) {
	bothWays(t, func(t *testing.T, way flow.Option) {
		db := open(t, "CREATE TABLE t (id int); INSERT INTO t VALUES (9); CREATE INDEX kept ON t (id); GRANT SELECT ON t TO PUBLIC")
		older, err := db.otherPool(nil).BeginTx(t.Context(), pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
		expect.Is(t, err, nil)
		defer func() { expect.Is(t, older.Rollback(t.Context()), nil) }()
		_, err = older.Exec(t.Context(), "SELECT 1") // which takes its snapshot
		expect.Is(t, err, nil)
		sum := func(from interface {
			QueryRow(context.Context, string, ...any) pgx.Row
		}, want int) error {
			var got int
			if err := from.QueryRow(t.Context(), "SELECT sum(id) FROM t").Scan(&got); err != nil || got == want {
				return err
			}
			return fmt.Errorf("a reader sees the sum %d", got)
		}
		_, err = csv(t, "id 1 2 3").Map(func(r rows.Row) (rows.Row, error) { return r, sum(db, 9) }).
			Load(postgres.Write(db.Pool, "t").Replace()).Run(t.Context(), way, flow.ChunkSize(1))
		expect.Is(t, errors.Join(err, sum(db, 6), sum(older, 9)), nil)
		db.gives("SELECT to_regclass('kept'), has_table_privilege('public', 't', 'SELECT')", "(kept,t)")
	})
}
