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
	"fmt"
	"slices"
	"strings"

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
	merge func(insertion) string
	// createCommits means that CREATE TABLE ends a transaction.
	createCommits bool
	// checkNow, if set, makes deferred constraints apply to each statement.
	checkNow string
	// cascades, if set, is a query for the other tables that change when rows of a table are deleted.
	cascades func(d *Dialect, table tableName) (query string, arg any)
	// vetTable, if set, refuses a table in which a load of the named columns would go wrong.
	vetTable func(ctx context.Context, t *target, names []string) error
	// addGuards, if set, gives guards to the columns of a table, whose name is spelled.
	addGuards func(ctx context.Context, on querier, table string, columns []column) error
	// warning, if set, returns an error if the last statement has changed a value.
	warning func(context.Context, *sql.Tx) error

	classify func(error) fault
}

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
