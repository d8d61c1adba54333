package sqlrepo

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

type txKey struct{}

type sharedTx struct {
	db *sql.DB
	tx *sql.Tx
}

// Tx returns the transaction of a step that runs in one, from the context that the step passed
// on; and else nil. What is written through it commits with the step's checkpoint.
func Tx(ctx context.Context) *sql.Tx {
	shared, _ := ctx.Value(txKey{}).(sharedTx)
	return shared.tx
}

// TxDB returns the database that [Tx] is in, or nil.
func TxDB(ctx context.Context) *sql.DB {
	shared, _ := ctx.Value(txKey{}).(sharedTx)
	return shared.db
}

// Transact runs fn in a transaction, which [Tx] gives.
func (r *Repository) Transact(ctx context.Context, fn func(ctx context.Context) error) error {
	return r.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return fn(context.WithValue(ctx, txKey{}, sharedTx{r.db, tx}))
	})
}

// callTimeout bounds the repository's own statements, which the engine does not cancel.
const callTimeout = 2 * time.Minute

// minSilence keeps a short lease from ending the transactions of a process that is only busy.
const minSilence = 2 * time.Second

// write runs the repository's own statements in a transaction.
func (r *Repository) write(ctx context.Context, fn func(context.Context, *sql.Tx) error) error {
	return r.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if limit := r.dialect.LimitSilence; limit != "" {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf(limit, max(r.lease/2, minSilence).Milliseconds())); err != nil {
				return err
			}
		}
		return fn(ctx, tx)
	})
}

// transact runs fn in the context's transaction, or else in a new one.
func (r *Repository) transact(ctx context.Context, fn func(context.Context, *sql.Tx) error) error {
	if shared, _ := ctx.Value(txKey{}).(sharedTx); shared.db == r.db {
		return fn(ctx, shared.tx)
	}
	if writing := r.shared.writing; writing != nil {
		select {
		case writing <- struct{}{}:
			defer func() { <-writing }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	// Only the wait for a connection may be cancelled: a cancelled commit would leave a doubt.
	conn, err := r.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // it only goes back to the pool
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		if r.dialect.Explain != nil {
			return r.dialect.Explain(err)
		}
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it follows a commit or a better error
	if err := fn(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

// exec runs one statement, and reports whether it changed a row.
func (r *Repository) exec(ctx context.Context, statement string, args ...any) (changed bool, err error) {
	err = r.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		result, err := tx.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		n, err := result.RowsAffected()
		changed = n > 0
		return err
	})
	return changed, err
}

// collect returns what scan makes of each row of a query.
func collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close() //nolint:errcheck // Err reports it
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
