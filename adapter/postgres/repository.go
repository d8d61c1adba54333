package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
)

// lockSchema keeps others from creating Rowmill's own tables until the transaction ends.
const lockSchema = "SELECT pg_advisory_xact_lock(hashtextextended('rowmill schema', 0))"

// OpenRepository opens the job repository in the pool's database. Its tables, whose names begin
// with "rowmill_", are created if need be. Closing the repository leaves the pool open.
func OpenRepository(ctx context.Context, pool *pgxpool.Pool) (*sqlrepo.Repository, error) {
	if pool == nil {
		return nil, errors.New("job repository: the pool is nil")
	}
	repo, err := sqlrepo.Open(ctx, openDB(pool), sqlrepo.Dialect{
		Serial: "BIGSERIAL PRIMARY KEY", Text: `TEXT COLLATE "C"`, Bytes: "BYTEA",
		Now:          "(extract(epoch FROM clock_timestamp())*1000)::bigint",
		LockSchema:   lockSchema,
		LimitSilence: "SET LOCAL idle_in_transaction_session_timeout = %d",
		ForUpdate:    "FOR UPDATE",
		Locks:        advisoryLocks{pool},
	})
	if err != nil {
		return nil, fmt.Errorf("job repository: %w", err)
	}
	return repo, nil
}

// ColumnRangePartitioner is [batch.ColumnRangePartitioner] on a pool.
func ColumnRangePartitioner(pool *pgxpool.Pool, table, column string) batch.ColumnRange {
	return batch.ColumnRangePartitionerOn(func() *sql.DB { return openDB(pool) }, table, column)
}

func openDB(pool *pgxpool.Pool) *sql.DB {
	db := sql.OpenDB(poolDriver{stdlib.GetPoolConnector(pool), pool})
	db.SetMaxIdleConns(0) // idle connections belong to the pool
	return db
}

// A poolDriver lets a [sql.DB] tell which pool it is on.
type poolDriver struct {
	driver.Connector
	pool *pgxpool.Pool
}

func (d poolDriver) Driver() driver.Driver { return d }

func (d poolDriver) Open(string) (driver.Conn, error) { return d.Connect(context.Background()) }

// advisoryLocks show a live owner by a lock that ends with its connection.
type advisoryLocks struct{ pool *pgxpool.Pool }

func (l advisoryLocks) Hold(ctx context.Context, owner string) (func() error, error) {
	s, err := connect(ctx, l.pool)
	if err != nil {
		return nil, err
	}
	_, err = s.Exec(ctx, "SELECT set_config('idle_session_timeout', '0', false), pg_advisory_lock(hashtextextended($1, 0))", owner)
	if err != nil {
		s.close()
		return nil, err
	}
	return func() error {
		s.close()
		return nil
	}, nil
}

func (l advisoryLocks) Dead(ctx context.Context, owner string) (dead bool, err error) {
	err = l.pool.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock_shared(hashtextextended($1, 0))", owner).Scan(&dead)
	return dead, err
}
