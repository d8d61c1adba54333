package postgres_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
)

// ownDatabase returns the URL of a database in which no other test's transaction holds an overlap back.
func ownDatabase(t *testing.T) string {
	db := open(t, "")
	db.do("CREATE DATABASE " + db.schema)
	t.Cleanup(func() { db.do("DROP DATABASE " + db.schema + " WITH (FORCE)") })
	address, err := url.Parse(db.url)
	expect.Is(t, err, nil)
	address.Path = db.schema
	return address.String()
}

// awaitOthers returns once the sessions that an earlier run has closed are gone.
const awaitOthers = `DO $$ BEGIN WHILE EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
	AND backend_type = 'client backend') LOOP PERFORM pg_stat_clear_snapshot(), pg_sleep(0.001); END LOOP; END $$`

func TestARowBelowTheOverlapFailsTheSync(t *testing.T) {
	t.Parallel()
	url := ownDatabase(t)
	t.Run("changed", func(t *testing.T) { aChangeCountsUnlessThereIsAKey(t, url) })
	for kind, columns := range map[string][]string{"table": {"id"}, "keyed": {"local", "day"}, "query": {"at", "amount"}} {
		for _, column := range columns {
			t.Run(column+" "+kind, func(t *testing.T) {
				db := openAt(t, url, "CREATE TABLE s (id int, at timestamptz, local timestamp, day date, amount float8, kept bool)")
				add := func(ids string) {
					db.do(`INSERT INTO s SELECT n, t, t, t, n + 0.5, n <> 4 FROM unnest(ARRAY[` + ids + `]) n,
						LATERAL (SELECT '1970-01-01Z'::timestamptz + n * interval '1 day 1.000567 s' t) moment`)
				}
				var source extractor.Extractor = postgres.Read(db.Pool, "s")
				cursor := flow.NewCursor(batch.InMemory(), "s", column).OverlapBy(1)
				switch kind {
				case "query":
					source = postgres.Query(db.Pool, "SELECT * FROM s WHERE id > $1", -100)
				case "keyed":
					cursor = cursor.Key("id")
				}
				sync := func(cursor flow.Cursor) (int64, error) {
					db.do(awaitOthers)
					report, err := flow.Extract(source).Incremental(cursor).Filter(expr.Col("kept").Eq(true)).Load(&loader.Memory{}).Run(t.Context())
					return report.Counts.Written, err
				}
				delivers := func(cursor flow.Cursor, want int64) {
					t.Helper()
					written, err := sync(cursor)
					expect.Is(t, err, nil)
					expect.Equal(t, written, want)
				}
				add("-3, 1, 2, 3, 10")
				delivers(cursor, 5)
				db.do("DELETE FROM s WHERE id = 1")
				add("4, 19, 20")
				delivers(cursor, 2)
				delivers(cursor, 0)
				db.do("DELETE FROM s WHERE id IN (2, 3)")
				add("5, 21")
				for range 2 {
					_, err := sync(cursor)
					expect.Says(t, err, "would never be delivered")
				}
				delivers(cursor.IgnoreLate(), 1)
				delivers(cursor, 0)
				delivers(cursor, 0)
			})
		}
	}
}

func aChangeCountsUnlessThereIsAKey(t *testing.T, url string) {
	db := openAt(t, url, "CREATE TABLE s (id int, at timestamptz); INSERT INTO s VALUES (1, '2020-01-01Z'), (2, '2020-02-01Z')")
	source, repo := postgres.Read(db.Pool, "s"), batch.InMemory()
	plain, keyed := flow.NewCursor(repo, "plain", "at"), flow.NewCursor(repo, "keyed", "at").Key("id")
	db.syncs(source, plain, "(1) (2)")
	db.do(awaitOthers)
	db.syncs(source, keyed, "(1) (2)")
	db.do("UPDATE s SET id = 1 WHERE id = 1")
	db.syncs(source, keyed, "")
	_, err := flow.Extract(source).Incremental(plain).Run(t.Context())
	expect.Says(t, err, "added or changed (the lowest at 2020-01-01T00:00:00Z)")
	expect.Is(t, plain.ResetTo(t.Context(), time.Date(2020, 1, 15, 0, 0, 0, 0, time.UTC)), nil)
	db.syncs(source, plain, "(2)")
	db.syncs(source, plain, "")
}
