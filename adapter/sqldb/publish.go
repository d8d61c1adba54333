package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

const (
	// loadsTable has a row for each load of a job that was published, which commits with the load.
	// Package postgres keeps the same table.
	loadsTable   = "rowmill_loads"
	loadsVersion = 1
)

// Seal implements [loader.Target].
func (t *target) Seal(_ context.Context, finished []loader.Position) (loader.Position, error) {
	var all []part
	for _, position := range finished {
		parts, err := partsFormat.Decode(position)
		if err != nil {
			return nil, err
		}
		all = append(all, parts...)
	}
	return partsFormat.Encode(all), nil
}

// Publish implements [loader.Target].
func (t *target) Publish(ctx context.Context, sealed loader.Position) error {
	parts, err := partsFormat.Decode(sealed)
	if err != nil {
		return err
	}
	if t.setup.Restartable {
		definition := "run VARCHAR(100) NOT NULL PRIMARY KEY, version INTEGER NOT NULL, target " + t.declare(entry.StringType) + " NOT NULL"
		if err := t.provide(ctx, t.table.beside(loadsTable), definition); err != nil {
			return err
		}
	}
	err = t.transact(ctx, parts, func(change *change) error {
		if err := t.mark(ctx, change.tx); err != nil {
			return err
		}
		if err := change.begin(ctx); err != nil {
			return err
		}
		for _, p := range parts {
			if err := change.apply(ctx, p, refuseLoad); err != nil {
				return err
			}
		}
		if err := change.tx.Commit(); err != nil {
			return fmt.Errorf("commit: %w", err)
		}
		return nil
	})
	if err != nil && t.isMarked(ctx) { // an earlier run published, or this one lost the answer to its commit
		return nil
	}
	return err
}

// mark comes first in the publishing transaction. It fails if an earlier one has committed, and
// waits for the outcome of one that is still open.
func (t *target) mark(ctx context.Context, tx *sql.Tx) (err error) {
	if t.setup.Restartable {
		insert := "INSERT INTO " + t.spell(t.table.beside(loadsTable)) + " (run, version, target) VALUES (" + t.marks(0, 3) + ")"
		_, err = tx.ExecContext(ctx, insert, t.setup.Run, loadsVersion, t.load.table)
	}
	return err
}

func (t *target) isMarked(ctx context.Context) (found bool) {
	if t.setup.Restartable {
		query := "SELECT version FROM " + t.spell(t.table.beside(loadsTable)) + " WHERE run = " + t.marks(0, 1)
		found, _ = t.ask(ctx, query, []any{t.setup.Run}, new(int)) // in doubt, the next run asks again
	}
	return found
}

// refuseLoad fails the load for one row.
func refuseLoad(_ int64, err *rows.ValueError) error { return err }

// transact runs work in a transaction, which is rolled back unless work commits it.
func (t *target) transact(ctx context.Context, parts []part, work func(*change) error) error {
	return t.patiently(ctx, func() error {
		c, err := t.plan(ctx, parts)
		if err != nil {
			return err
		}
		conn, err := t.db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close() //nolint:errcheck // it only goes back to the pool
		// A cancelled transaction would cost its connection, and with it a database in memory.
		if c.tx, err = conn.BeginTx(context.WithoutCancel(ctx), nil); err != nil {
			return err
		}
		defer c.tx.Rollback() //nolint:errcheck // it follows a commit or a better error, or ends a trial
		err = work(c)
		if t.faultOf(err) == busy {
			_, _ = conn.ExecContext(ctx, "ROLLBACK") // SQLite stays in a transaction whose commit was busy
		}
		return err
	})
}

// plan decides what to do about the table, as it is now.
func (t *target) plan(ctx context.Context, parts []part) (*change, error) {
	c := &change{target: t, names: t.names(parts)}
	hasRows := slices.ContainsFunc(parts, func(p part) bool { return p.Rows > 0 })
	untyped := slices.IndexFunc(t.united(parts), func(c staged) bool { return c.Types == nil })
	now, err := t.inspect(ctx, t.table)
	switch {
	case err != nil:
		return nil, err
	case now == nil && t.columns != nil:
		return nil, errors.New("the table was dropped during the load")
	case c.names == nil && hasRows:
		return nil, errors.New("the rows have no columns")
	case now != nil && t.vetTable != nil:
		err = t.vetTable(ctx, t, c.names)
	case now != nil:
	case c.names == nil:
		c.absent = true
	case untyped >= 0 && !t.loose && !hasRows: // a later load can make it
		c.names, c.absent = nil, true
	case untyped >= 0 && !t.loose:
		return nil, fmt.Errorf("column %q has only nulls, and as text it would change the values of later loads: declare or cast its type, or create the table", c.names[untyped])
	case t.createCommits:
		err = t.provide(ctx, t.table, t.definition(parts))
	default:
		c.creation = t.create(t.table, t.definition(parts))
	}
	return c, err
}

func (t *target) definition(parts []part) string {
	definition := join(t.united(parts), ", ", func(c staged) string {
		sqlType := t.declare(c.Types...)
		if t.keyText != "" && slices.Contains(t.load.keys, c.Name) && sqlType == t.declare(entry.StringType) {
			sqlType = t.keyText
		}
		return t.quote(c.Name) + " " + sqlType
	})
	if len(t.load.keys) > 0 {
		definition += ", PRIMARY KEY (" + t.quoteAll(t.load.keys) + ")"
	}
	return definition
}
