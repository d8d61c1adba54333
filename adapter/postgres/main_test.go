package postgres_test

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/internal/testservice"
)

func TestMain(m *testing.M) {
	batch.ServeChild(serveChild)
	testkill.Serve(runVictim)
	goleak.VerifyTestMain(m)
}

// A database is a test's own schema. Its pool has one connection, which must be enough for anything.
type database struct {
	*pgxpool.Pool
	t           testing.TB
	url, schema string
}

func newPool(url, schema string, change func(*pgxpool.Config)) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.ConnConfig.RuntimeParams["search_path"] = 1, schema
	if change != nil {
		change(config)
	}
	return pgxpool.NewWithConfig(context.Background(), config)
}

func open(t testing.TB, statements string) database {
	t.Helper()
	return openAt(t, testservice.Postgres(t), statements)
}

func openAt(t testing.TB, url, statements string) database {
	t.Helper()
	db := database{t: t, url: url, schema: "test_" + strings.ToLower(rand.Text())}
	db.Pool = db.otherPool(nil)
	db.do("CREATE SCHEMA " + db.schema + ";" + statements)
	t.Cleanup(func() { db.do("DROP SCHEMA " + db.schema + " CASCADE") })
	return db
}

func (db database) otherPool(change func(*pgxpool.Config)) *pgxpool.Pool {
	db.t.Helper()
	pool, err := newPool(db.url, db.schema, change)
	expect.Is(db.t, err, nil)
	db.t.Cleanup(pool.Close)
	return pool
}

func (db database) do(statements string) {
	db.t.Helper()
	_, err := db.Exec(context.Background(), statements)
	expect.Is(db.t, err, nil)
}

// gives checks a query's rows, as the server prints them.
func (db database) gives(query, want string) {
	db.t.Helper()
	result, _ := db.Query(db.t.Context(), "SELECT q::text FROM ("+query+") q", pgx.QueryExecModeExec)
	got, err := pgx.CollectRows(result, pgx.RowTo[string])
	expect.Is(db.t, err, nil)
	expect.Equal(db.t, strings.Join(got, " "), want)
}
