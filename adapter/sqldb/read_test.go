package sqldb_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestPostgresTypes(t *testing.T) {
	f := flow.Extract(sqldb.Query(onPostgres(t).DB, `SELECT $1::int8 AS i, 0.1::float4 AS f, 12345678901234567890.10::numeric(30,2) AS d,
		1.500 AS n, '9999-12-31 01:02:03.000004'::timestamp AS t, '{"a": 1}'::jsonb AS j, '1 day'::interval AS v;`, int64(9007199254740993)))
	wantJSON(t, f.Drop("n", "d"), `{"i":9007199254740993,"f":0.1,"t":"9999-12-31T01:02:03.000004","j":{"a":1},"v":"1 day"}`)
	got, err := f.Select("d", "n").Fetch(t.Context())
	if err != nil || got.Row(0).String() != "{d: 12345678901234567890.10, n: 1.500}" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSQLiteValuesKeepTheirOwnTypes(t *testing.T) {
	db := onSQLite(t)
	db.fill(3000)
	db.run(`ALTER TABLE t ADD n INTEGER; ALTER TABLE t ADD b BOOLEAN; ALTER TABLE t ADD at DATETIME;
		UPDATE t SET n = 1, b = 1, at = '2020-01-02 03:04:05';
		UPDATE t SET n = 'x', b = 2, at = '2020-01-02T03:04:05+02:00' WHERE id = 2999;
		UPDATE t SET n = 1.5, at = 'soon' WHERE id = 3000`)
	wantJSON(t, flow.Extract(sqldb.Read(db.DB, "t")).Filter(expr.Col("id").Mul(1).Gt(2997)).Select("n", "b", "at"),
		`{"n":1,"b":true,"at":"2020-01-02T03:04:05"}`, `{"n":"x","b":2,"at":"2020-01-02T03:04:05+02:00"}`, `{"n":1.5,"b":true,"at":"soon"}`)
	wantError(t, flow.Extract(sqldb.Read(db.DB, "t")).Filter(expr.Col("n").Lt(0)).Load(loader.NDJSONTo(io.Discard)), `"x"`)
}

func TestFiltersKeepTheirMeaning(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		collation := map[string]string{"sqlite": "COLLATE NOCASE"}[db.driver]
		db.run(`CREATE TABLE t (id integer, "a ""b" text ` + collation + `); INSERT INTO t VALUES (1, 'a'), (2, 'B'), (3, NULL), (4, 'b')`)
		name := expr.Col(`a "b`)
		for _, c := range []struct {
			filter     expr.Expr
			kept, most int64
		}{
			{expr.Col("id").Gt(2), 2, 2}, {expr.Col("id").In(1, 4), 2, 2}, {name.IsNull(), 1, 1}, {name.Eq("b"), 1, 2}, {name.Lt("a"), 1, 4},
		} {
			counts := mustRun(t, flow.Extract(sqldb.Read(db.DB, "t")).Filter(c.filter).Load(loader.CSVTo(io.Discard))).Counts
			if counts.Written != c.kept || counts.Read > c.most {
				t.Errorf("%v: got %+v", c.filter, counts)
			}
		}
		wantJSON(t, flow.Extract(sqldb.Query(db.DB, "SELECT * FROM t ORDER BY id DESC -- last first")).Select("id").Limit(2), `{"id":4}`, `{"id":3}`)
		wantJSON(t, flow.Extract(sqldb.Read(db.DB, "t")).Aggregate(expr.Count().As("n")), `{"n":4}`)
	})
}

func TestAQueryThatBreaksOffFails(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		db.fill(3000)
		query := sqldb.Query(db.DB, "SELECT id, abs(-9223372036854775807 - id / 3000) AS bad FROM t")
		wantError(t, flow.Extract(query).Load(loader.CSVTo(io.Discard)), "broke off")
		wantJSON(t, flow.Extract(query).Select("id").Filter(expr.Col("id").Eq(3000)), `{"id":3000}`) // the other column is not fetched
	})
}

func TestByKeyGoesOnAfterItsCheckpoint(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		db.run(`CREATE TABLE t (a text, b bigint); INSERT INTO t VALUES ('y', 1), ('x', 3), ('x', 2), ('x', 1), ('y', 0)`)
		out, job, failing := filepath.Join(t.TempDir(), "out.csv"), flow.Job(batch.InMemory(), "copy", nil), true
		f := flow.Extract(sqldb.Read(db.DB, "t").ByKey("a", "b")).Map(func(r rows.Row) (rows.Row, error) {
			if b, _ := rows.Value[int](r, "b"); b == 3 && failing {
				return r, errors.New("not now")
			}
			return r, nil
		}).Load(loader.CSV(out))
		wantError(t, f, "not now", job, flow.ChunkSize(2))
		db.run("DELETE FROM t WHERE a = 'x' AND b = 1") // which was read, and would shift an offset
		failing = false
		mustRun(t, f, job)
		if got, _ := os.ReadFile(out); string(got) != "a,b\nx,1\nx,2\nx,3\ny,0\ny,1\n" {
			t.Errorf("got %q", got)
		}
		wantError(t, flow.Extract(sqldb.Read(db.DB, "t").ByKey("a")).Load(loader.CSVTo(io.Discard)), "is no key")
	})
}

// wrapped hides a driver, as a tracing library does.
type wrapped struct{ driver.Driver }

func init() {
	db, _ := sql.Open("sqlite", "")
	sql.Register("wrapped", wrapped{db.Driver()})
	_ = db.Close()
}

func TestAnUnknownDriverNeedsADialect(t *testing.T) {
	db := open(t, "wrapped", onSQLite(t).name)
	db.fill(1)
	wantError(t, documents(`{"id":2}`).Load(sqldb.Write(db.DB, "t")), "say which with Dialect")
	mustRun(t, documents(`{"id":2}`).Load(sqldb.Write(db.DB, "t").Dialect(sqldb.Standard)))
	for _, r := range []sqldb.Extractor{sqldb.Query(db.DB, "SELECT * FROM t"), sqldb.Read(db.DB, "t").Dialect(sqldb.SQLite)} {
		wantJSON(t, flow.Extract(r).Select("id"), `{"id":1}`, `{"id":2}`)
	}
}
