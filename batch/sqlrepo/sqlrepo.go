// Package sqlrepo is the job repository for SQL databases. An adapter supplies the driver and a
// [Dialect]: see sqlite.OpenRepository.
//
// An instance's owner renews a lease ten times in each lease period. Another process takes over
// at once if the dialect's [Locks] show that the owner is dead, and else when the lease runs out.
// Every save checks the owner's token, so one that was only paused can commit nothing afterwards.
package sqlrepo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rowmill/rowmill/batch"
)

// A Dialect holds what differs between databases. All must take $1 placeholders, ON CONFLICT and
// RETURNING. For PostgreSQL:
//
//	Dialect{
//		Serial: "BIGSERIAL PRIMARY KEY", Text: `TEXT COLLATE "C"`, Bytes: "BYTEA",
//		Now:        "(extract(epoch FROM clock_timestamp())*1000)::bigint",
//		LockSchema: "SELECT pg_advisory_xact_lock(42)",
//	}
type Dialect struct {
	Serial string // the definition of a primary key that numbers itself
	Text   string // the type of text that compares by bytes
	Bytes  string // the type of binary data
	Now    string // an expression for the database's clock, in milliseconds since 1970
	// LockSchema, if set, is a statement that keeps others from creating the tables until its
	// transaction ends.
	LockSchema string
	// LimitSilence, if set, is a statement that makes the database end the transaction if its client
	// is silent for %d milliseconds. Otherwise a process that is paused in a save holds up the rest.
	LimitSilence string
	// ForUpdate, if set, ends a SELECT that locks its rows. Workers then save at the same time,
	// where otherwise each locks the whole instance.
	ForUpdate string
	// OneWriter makes this process's transactions queue, for a database that runs one at a time.
	OneWriter bool
	// Flush, if set, is a statement that moves commits from a log to the main file. It follows
	// each release, and may fail without harm.
	Flush string
	// Explain, if set, adds to the error of a transaction that could not begin.
	Explain func(error) error
	// Locks may be nil, and then every takeover waits for the lease.
	Locks Locks
}

// Locks show whether an owner's process is alive.
type Locks interface {
	// Hold takes a lock, under a name never used before, that ends with this process at the latest.
	Hold(ctx context.Context, owner string) (release func() error, err error)
	// Dead reports whether the owner's lock is known to have ended.
	Dead(ctx context.Context, owner string) (bool, error)
}

// A Repository is a [batch.Repository] and a [batch.Transactor] in a SQL database.
type Repository struct {
	db      *sql.DB
	dialect Dialect
	lease   time.Duration
	shared  *shared
}

// shared is what a Repository's copies have in common.
type shared struct {
	writing chan struct{} // nil unless the dialect has one writer
	mu      sync.Mutex
	held    map[batch.Lease]holding
}

// A holding is this process's side of a lease.
type holding struct {
	stopRenewing func()
	unlock       func() error
}

const schemaVersion = 1

// Open creates the repository's tables, whose names begin with "rowmill_", unless they exist.
// The repository owns db from then on, even if Open fails.
func Open(ctx context.Context, db *sql.DB, dialect Dialect) (*Repository, error) {
	r := &Repository{db: db, dialect: dialect, lease: 10 * time.Second, shared: &shared{held: map[batch.Lease]holding{}}}
	if dialect.OneWriter {
		r.shared.writing = make(chan struct{}, 1)
	}
	// Reading first spares a lock, and the right to create tables.
	err := CheckVersion(ctx, db)
	if err != nil && !errors.Is(err, batch.ErrNewerFormat) {
		if err = r.write(ctx, r.createTables); err == nil {
			err = CheckVersion(ctx, db)
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return r, nil
}

// CheckVersion reads the version of the repository's tables, and refuses one that it does not know.
func CheckVersion(ctx context.Context, db *sql.DB) error {
	var version int
	if err := db.QueryRowContext(ctx, `SELECT MAX(version) FROM rowmill_schema`).Scan(&version); err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if version > schemaVersion {
		return fmt.Errorf("the schema has version %d, and this program knows %d: %w", version, schemaVersion, batch.ErrNewerFormat)
	}
	return nil
}

func (r *Repository) createTables(ctx context.Context, tx *sql.Tx) error {
	d := r.dialect
	for _, statement := range []string{
		d.LockSchema,
		`CREATE TABLE IF NOT EXISTS rowmill_schema (version BIGINT PRIMARY KEY)`,
		`CREATE TABLE IF NOT EXISTS rowmill_instances (
			serial ` + d.Serial + `, id TEXT NOT NULL UNIQUE, job TEXT NOT NULL, job_key TEXT NOT NULL,
			owner TEXT NOT NULL DEFAULT '', token BIGINT NOT NULL DEFAULT 0, expires BIGINT NOT NULL DEFAULT 0,
			stopping BOOLEAN NOT NULL DEFAULT FALSE, contested BOOLEAN NOT NULL DEFAULT FALSE,
			UNIQUE (job, job_key))`,
		`CREATE TABLE IF NOT EXISTS rowmill_records (
			instance TEXT NOT NULL, path ` + d.Text + ` NOT NULL, start BIGINT NOT NULL, revision BIGINT NOT NULL,
			status TEXT NOT NULL, details TEXT NOT NULL, context ` + d.Bytes + ` NOT NULL, checksum BIGINT NOT NULL,
			PRIMARY KEY (instance, path, start))`,
		fmt.Sprintf(`INSERT INTO rowmill_schema VALUES (%d) ON CONFLICT DO NOTHING`, schemaVersion),
	} {
		if statement == "" {
			continue
		}
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("creating the tables: %w", err)
		}
	}
	return nil
}

// LeasePeriod returns a copy whose jobs may be taken over after d of silence, 10 s by default.
func (r *Repository) LeasePeriod(d time.Duration) *Repository {
	c := *r
	c.lease = max(d, 20*time.Millisecond)
	return &c
}

// DB returns the database, which may hold a job's own tables too.
func (r *Repository) DB() *sql.DB { return r.db }

// Persistent returns true.
func (*Repository) Persistent() bool { return true }

// Close closes the database. A job that is still running fails at its next commit.
func (r *Repository) Close() error {
	r.shared.mu.Lock()
	leases := slices.Collect(maps.Keys(r.shared.held))
	r.shared.mu.Unlock()
	var errs []error
	for _, lease := range leases {
		errs = append(errs, r.shared.end(lease)())
	}
	return errors.Join(append(errs, r.db.Close())...)
}
