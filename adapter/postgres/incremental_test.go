package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
)

// syncs runs an incremental flow, and checks the ids that it appends.
func (db database) syncs(source extractor.Extractor, cursor flow.Cursor, want string) flow.Report {
	db.t.Helper()
	db.do("DROP TABLE IF EXISTS increment")
	report, err := flow.Extract(source).Incremental(cursor).Select("id").Load(postgres.Write(db.Pool, "increment")).Run(db.t.Context())
	expect.Is(db.t, err, nil)
	db.gives("SELECT id FROM increment ORDER BY id", want)
	return report
}

// begins leaves a transaction open after some statements.
func (db database) begins(statements string) pgx.Tx {
	db.t.Helper()
	tx, err := db.otherPool(nil).Begin(db.t.Context())
	expect.Is(db.t, err, nil)
	db.t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(db.t.Context(), statements)
	expect.Is(db.t, err, nil)
	return tx
}

func TestATransactionMayCommitAnyNumberOfRunsLate(t *testing.T) {
	for _, column := range []string{"id", "at", "local", "day"} {
		t.Run(column, func(t *testing.T) {
			t.Parallel()
			db := open(t, "CREATE TABLE s (id serial PRIMARY KEY, at timestamptz DEFAULT now(), local timestamp(0) DEFAULT now(), day date DEFAULT now())")
			const insert = "INSERT INTO s DEFAULT VALUES;"
			source, cursor := postgres.Read(db.Pool, "s"), flow.NewCursor(batch.InMemory(), "s", column).Overlap(0).OverlapBy(0)
			db.syncs(source, cursor, "")
			db.do(insert)
			late, nested, idle := db.begins(insert), db.begins("SAVEPOINT a;"+insert+"RELEASE a"), db.begins("SELECT")
			db.do(insert)
			db.syncs(source, cursor, "(1) (4)")
			db.do(insert)
			expect.Is(t, late.Commit(t.Context()), nil)
			db.syncs(source, cursor, "(2) (5)")
			_, err := idle.Exec(t.Context(), insert)
			expect.Is(t, err, nil)
			expect.Is(t, nested.Commit(t.Context()), nil)
			expect.Is(t, idle.Commit(t.Context()), nil)
			db.syncs(source, cursor, "(3) (6)")
			db.do("VACUUM (FULL, FREEZE) s")
			expect.Equal(t, db.syncs(source, cursor, "").Counts.Read, 0)
		})
	}
}

func TestAnyNumberOfTiesAndNullsTakeNoRoom(t *testing.T) {
	db := open(t, `CREATE TABLE s (id int, at timestamptz); INSERT INTO s VALUES (1, '2020-01-01'), (2, '2020-01-01'), (3, NULL), (4, NULL),
		(5, 'infinity'), (6, '-infinity'), (7, '9999-01-01'), (8, '0044-03-15 BC')`)
	source, cursor := postgres.Read(db.Pool, "s"), flow.NewCursor(batch.InMemory(), "s", "at").Remember(1)
	db.syncs(source, cursor, "(1) (2) (3) (4) (5) (6) (7) (8)")
	db.do("INSERT INTO s VALUES (1, '2020-01-01'), (9, NULL), (10, '2019-12-31 23:30'), (11, 'infinity'); UPDATE s SET at = now() WHERE id = 3")
	db.syncs(source, cursor, "(1) (3) (9) (10) (11)")
	db.syncs(source, cursor, "")
}

func TestARowThatChangesIsNotNewToASerial(t *testing.T) {
	db := open(t, "CREATE TABLE s (id serial PRIMARY KEY, v int); INSERT INTO s (v) VALUES (1), (1)")
	source, cursor := postgres.Read(db.Pool, "s"), flow.NewCursor(batch.InMemory(), "s", "id")
	db.syncs(source, cursor, "(1) (2)")
	db.do("UPDATE s SET v = 2; INSERT INTO s (v) VALUES (1)")
	db.syncs(source, cursor, "(3)")
	at, err := cursor.Value(t.Context())
	expect.Is(t, err, nil)
	expect.Equal(t, at.Int(), 3)
	expect.Is(t, cursor.ResetTo(t.Context(), 2), nil)
	db.syncs(source, cursor, "(2) (3)")
}

func TestAnAttachedPartitionIsDelivered(t *testing.T) {
	db := open(t, `CREATE TABLE s (id int) PARTITION BY RANGE (id); CREATE TABLE a PARTITION OF s FOR VALUES FROM (0) TO (10);
		CREATE TABLE b AS SELECT 11 id; INSERT INTO s VALUES (1)`)
	source, cursor := postgres.Read(db.Pool, "s"), flow.NewCursor(batch.InMemory(), "s", "id")
	db.syncs(source, cursor, "(1)")
	db.do("ALTER TABLE s ATTACH PARTITION b FOR VALUES FROM (10) TO (20)")
	db.syncs(source, cursor, "(11)")
	db.syncs(source, cursor, "")
}

func TestAQueryIsReadFromItsOverlapOn(t *testing.T) {
	db := open(t, "CREATE TABLE s (id int, at timestamp); INSERT INTO s VALUES (1, '2020-01-01 09:00'), (2, '2020-01-01 12:00')")
	source, cursor := postgres.Query(db.Pool, "SELECT * FROM s WHERE id > $1", 0), flow.NewCursor(batch.InMemory(), "s", "at")
	db.syncs(source, cursor, "(1) (2)")
	db.do("INSERT INTO s VALUES (3, '2020-01-01 11:30')")
	expect.Equal(t, db.syncs(source, cursor, "(3)").Counts.Read, 2)
	db.do("INSERT INTO s VALUES (4, NULL)")
	db.syncs(source, cursor, "(4)")
	db.syncs(source, cursor, "")
}

func TestASyncNeedsOnlyTheRightToRead(t *testing.T) {
	db := open(t, "CREATE TABLE s (id serial, at timestamptz DEFAULT now())")
	db.do(strings.ReplaceAll("CREATE ROLE @ LOGIN PASSWORD 'reader'; GRANT USAGE ON SCHEMA @ TO @; GRANT SELECT ON s TO @", "@", db.schema))
	t.Cleanup(func() { db.do(fmt.Sprintf("DROP OWNED BY %s; DROP ROLE %[1]s", db.schema)) })
	reader := db.otherPool(func(c *pgxpool.Config) { c.ConnConfig.User, c.ConnConfig.Password = db.schema, "reader" })
	source, cursor := postgres.Read(reader, "s"), flow.NewCursor(batch.InMemory(), "s", "at").Overlap(time.Microsecond)
	late := db.begins("INSERT INTO s DEFAULT VALUES")
	db.do("INSERT INTO s DEFAULT VALUES")
	db.syncs(source, cursor, "(2)")
	expect.Is(t, late.Commit(t.Context()), nil)
	db.syncs(source, cursor, "(1)")
}

func TestWhatASyncOfATableRefuses(t *testing.T) {
	const create = "CREATE TABLE s AS SELECT 1 id"
	db := open(t, create)
	source, cursor := postgres.Read(db.Pool, "s"), flow.NewCursor(batch.InMemory(), "s", "id")
	db.syncs(source, cursor, "(1)")
	f := flow.Extract(source).Incremental(cursor)
	for _, target := range []postgres.Loader{postgres.Write(db.Pool, "t").Replace(), postgres.Write(db.Pool, "t").Upsert("id").DeleteMissing()} {
		_, err := f.Load(target).Run(t.Context())
		expect.Says(t, err, "cannot go with a cursor")
	}
	db.do("DROP TABLE s;" + create)
	_, err := f.Run(t.Context())
	expect.Says(t, err, "created anew")
}
