// Package sqldb reads and loads any database that the caller has opened with database/sql.
// It imports no driver.
//
// A load keeps its rows aside until the run ends, and then changes the table in one transaction.
// A read that could stand in a writer's way fetches all of its rows first. So one connection is
// enough, even where source, target and job repository are one database.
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
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/sqlstate"
)

// A Dialect is how one kind of database spells SQL. For a database that has none here, copy
// [Standard] and set the fields that differ.
type Dialect struct {
	// Quotes are the marks that open and close an identifier.
	Quotes [2]string
	// Placeholder is the mark of a parameter, such as "?". If Numbered, its number from 1 follows.
	Placeholder string
	Numbered    bool
	// MaxParameters is how many parameters an INSERT of several rows may have. With 0, each row has its own.
	MaxParameters int
	// NoCascades promises that deleting a table's rows changes no other table. [Standard] cannot
	// look that up, and refuses [Loader.Replace] without it.
	NoCascades bool

	drivers []string // parts of their import paths

	// reads gives the names of types whose meaning is not the usual one; see [usualTypes].
	reads map[string]entry.Type
	// creates gives the type of a new column where it is not the usual one; see [usualNames].
	creates map[entry.Kind]string
	keyText string // the type of a new text column in a key, if that cannot be the same
	numeric string // a type that holds any number, if there is one
	// parsedJSON is a type that keeps only the last of an object's repeated keys, if there is one.
	parsedJSON string
	// loose means that a column's type is only an affinity, and each value has its own.
	loose bool

	// nests means that a subquery keeps its order, and that LIMIT is understood.
	nests bool
	// prepares means that only a prepared query gives every digit of a float.
	prepares bool
	// ordered lists the kinds that the database compares as a flow does.
	ordered []entry.Kind

	// merge turns an insertion into one that meets rows with the same key.
	merge     func(insertion) string
	savepoint savepoint
	// createCommits means that CREATE TABLE ends a transaction.
	createCommits bool
	// checkNow, if set, makes deferred constraints apply to each statement.
	checkNow string
	// cascades, if set, is a query for the other tables that change when rows of a table are deleted.
	cascades func(d *Dialect, table tableName) (query string, arg any)
	// uniques is set where merge goes by every unique index. Given a schema or null, and a table, it is a query for
	// the name of each such index with each [indexPart].
	uniques string

	classify func(error) fault
}

type savepoint struct{ set, undo, release string }

var usualSavepoint = savepoint{"SAVEPOINT chunk", "ROLLBACK TO SAVEPOINT chunk", "RELEASE SAVEPOINT chunk"}

// A fault is what an error of the database means for a load.
type fault int

const (
	otherFault fault = iota
	noTable
	badRow
	busy
)

func (d *Dialect) faultOf(err error) fault {
	if err == nil {
		return otherFault
	}
	return d.classify(err)
}

func faultOfState(code string) fault {
	const sameRowTwice = "21000" // which ends when the statement is halved
	switch {
	case code == "42P01" || code == "42S02":
		return noTable
	case code == sameRowTwice || sqlstate.ConcernsRow(code):
		return badRow
	}
	return otherFault
}

func bySQLState(err error) fault { return faultOfState(sqlstate.Of(err)) }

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
	for _, known := range []*Dialect{&SQLite, &PostgreSQL, &MySQL, &SQLServer} {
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

func (d *Dialect) quote(name string) string {
	return d.Quotes[0] + strings.ReplaceAll(name, d.Quotes[1], d.Quotes[1]+d.Quotes[1]) + d.Quotes[1]
}

func (d *Dialect) quoteAll(names []string) string { return join(names, ", ", d.quote) }

// marks returns the placeholders of n parameters that follow some others.
func (d *Dialect) marks(before, n int) string {
	marks := make([]string, n)
	for i := range marks {
		if marks[i] = d.Placeholder; d.Numbered {
			marks[i] += fmt.Sprint(before + i + 1)
		}
	}
	return strings.Join(marks, ", ")
}

func join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

// A tableName is a table's own name, after those of its schema or database.
type tableName []string

func parseTableName(text string) (tableName, error) {
	parts := strings.Split(text, ".")
	if slices.Contains(parts, "") || strings.Contains(text, "\x00") {
		return nil, fmt.Errorf(`%q is not a table's name, such as "orders" or "sales.orders"`, text)
	}
	return parts, nil
}

func (t tableName) beside(other string) tableName { return append(slices.Clone(t[:len(t)-1]), other) }

func (d *Dialect) spell(t tableName) string { return join(t, ".", d.quote) }
