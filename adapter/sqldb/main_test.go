package sqldb_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"go.uber.org/goleak"
	_ "modernc.org/sqlite"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A database is an empty one of a test's own.
type database struct {
	*sql.DB
	t            *testing.T
	driver, name string
}

func open(t *testing.T, driver, name string) database {
	db, err := sql.Open(driver, name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return database{db, t, driver, name}
}

func onSQLite(t *testing.T) database {
	return open(t, "sqlite", filepath.Join(t.TempDir(), "test.db")+"?_pragma=foreign_keys(1)&_pragma=synchronous(0)")
}

func onPostgres(t *testing.T) database {
	url, schema := testservice.Postgres(t), "sqldb_"+strings.ToLower(rand.Text())
	if !strings.Contains(url, "?") {
		url += "?"
	}
	db := open(t, "pgx", url+"&search_path="+schema)
	db.run("CREATE SCHEMA " + schema)
	t.Cleanup(func() { db.run("DROP SCHEMA " + schema + " CASCADE") })
	return db
}

func onBoth(t *testing.T, test func(*testing.T, database)) {
	t.Run("SQLite", func(t *testing.T) { test(t, onSQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, onPostgres(t)) })
}

func (db database) run(statements string) {
	db.t.Helper()
	if _, err := db.Exec(statements); err != nil {
		db.t.Fatal(err)
	}
}

// fill makes the table t, whose ids go from 1 to n.
func (db database) fill(n int) {
	db.run(fmt.Sprintf(`CREATE TABLE t (id bigint PRIMARY KEY, name text);
		INSERT INTO t WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < %d) SELECT i, concat('n', i) FROM s`, n))
}

// want compares the values of a query's one column.
func (db database) want(query, want string) {
	db.t.Helper()
	result, err := db.Query(query)
	if err != nil {
		db.t.Fatal(err)
	}
	var got []string
	for result.Next() {
		var value sql.NullString
		if err := result.Scan(&value); err != nil {
			db.t.Fatal(err)
		}
		got = append(got, value.String)
	}
	if err := result.Err(); err != nil || strings.Join(got, " ") != want {
		db.t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func documents(text string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(text)))
}

func mustRun(t *testing.T, f flow.Flow, options ...flow.Option) flow.Report {
	t.Helper()
	report, err := f.Run(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func wantError(t *testing.T, f flow.Flow, want string, options ...flow.Option) {
	t.Helper()
	if _, err := f.Run(t.Context(), options...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// wantJSON compares a flow's rows, as a staged file and as a stream has them.
func wantJSON(t *testing.T, f flow.Flow, want ...string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.ndjson")
	mustRun(t, f.Load(loader.NDJSON(path)))
	for _, source := range []flow.Flow{f, flow.Extract(extractor.JSON(path))} {
		var got strings.Builder
		mustRun(t, source.Load(loader.NDJSONTo(&got)))
		if want := strings.Join(want, "\n"); strings.TrimSpace(got.String()) != want {
			t.Errorf("got\n%swant\n%s", &got, want)
		}
	}
}
