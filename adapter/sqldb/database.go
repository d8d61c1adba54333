package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/errs"
)

// A database is a pool and its dialect.
type database struct {
	db *sql.DB
	*Dialect
}

var errNoDialect = errors.New("say which with Dialect, such as sqldb.Standard")

// resolve finds the dialect by the driver's package, unless one was given.
func (d database) resolve() (database, error) {
	switch {
	case d.db == nil:
		return d, errors.New("the database is nil")
	case d.Dialect != nil && d.classify == nil:
		return d, errors.New("a Dialect must start as a copy of one of this package's, such as sqldb.Standard")
	case d.Dialect != nil:
		return d, nil
	}
	driver := reflect.TypeOf(d.db.Driver())
	if driver.Kind() == reflect.Pointer {
		driver = driver.Elem()
	}
	for _, known := range []*Dialect{&SQLite, &PostgreSQL, &MySQL} {
		if slices.ContainsFunc(known.drivers, func(path string) bool { return strings.Contains(driver.PkgPath()+"/", path+"/") }) {
			d.Dialect = known
			return d, nil
		}
	}
	return d, fmt.Errorf("the SQL of the driver %s is not known: %w", driver, errNoDialect)
}

// patiently repeats work, for about a minute, while another connection has SQLite's one lock.
func (d database) patiently(ctx context.Context, work func() error) error {
	return batch.Retry(320).Backoff(2*time.Millisecond, 250*time.Millisecond).
		If(func(err error) bool { return d.faultOf(err) == busy }).Do(ctx, work)
}

func (d database) exec(ctx context.Context, statement string, args ...any) error {
	return d.patiently(ctx, func() error {
		_, err := d.db.ExecContext(ctx, statement, args...)
		return err
	})
}

// ask scans the first row of a query, and reports whether there is one.
func (d database) ask(ctx context.Context, query string, args []any, into ...any) (bool, error) {
	err := d.patiently(ctx, func() error { return d.db.QueryRowContext(ctx, query, args...).Scan(into...) })
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

func (d database) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	if !d.prepares {
		return d.db.QueryContext(ctx, query, args...)
	}
	statement, err := d.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer statement.Close() //nolint:errcheck // it takes effect when the rows are closed
	return statement.QueryContext(ctx, args...)
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// eachRow scans each row of a query, and then calls use.
func eachRow(ctx context.Context, on querier, query string, args, into []any, use func()) (err error) {
	result, err := on.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errs.Also(err, result.Close()) }()
	for result.Next() {
		if err := result.Scan(into...); err != nil {
			return err
		}
		use()
	}
	return result.Err()
}

// inspect returns a table's columns, or nil if there is no such table.
func (d database) inspect(ctx context.Context, table tableName) (columns []column, err error) {
	err = d.patiently(ctx, func() (err error) {
		columns, err = d.describeTable(ctx, d.db, table)
		return err
	})
	if d.faultOf(err) == noTable {
		return nil, nil
	}
	return columns, err
}

// provide creates a table if it is missing, which another may be doing just now.
func (d database) provide(ctx context.Context, table tableName, definition string) error {
	if columns, err := d.inspect(ctx, table); err != nil || columns != nil {
		return err
	}
	err := d.exec(ctx, d.create(table, definition))
	if err != nil {
		if columns, _ := d.inspect(ctx, table); columns != nil {
			return nil
		}
	}
	return err
}
