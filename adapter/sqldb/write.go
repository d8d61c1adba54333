package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/loader"
)

// A Loader loads a table. See [Write].
type Loader struct {
	db      *sql.DB
	dialect *Dialect
	table   string
	mode    mode
	keys    []string
}

// A mode is what a load does with its rows.
type mode string

const (
	appending mode = "append"
	replacing mode = "replace"
	upserting mode = "upsert"
	inserting mode = "insert if absent"
)

// Write appends rows to a table, which it creates if it is missing. Columns are matched by name,
// and those that the rows lack get their defaults. A value that its column would change is refused.
//
// The table changes in one transaction when the run ends, and under a job exactly once.
func Write(db *sql.DB, table string) Loader { return Loader{db: db, table: table, mode: appending} }

// Replace deletes the table's rows first. The table itself stays.
func (l Loader) Replace() Loader {
	l.mode, l.keys = replacing, nil
	return l
}

// Upsert inserts each row, or updates the one with its key. Of rows with one key, the last wins.
// The key needs a unique index, and is the primary key of a new table.
func (l Loader) Upsert(key ...string) Loader {
	l.mode, l.keys = upserting, key
	return l
}

// InsertIfAbsent is like [Loader.Upsert], but leaves a row that is there already. The first wins.
func (l Loader) InsertIfAbsent(key ...string) Loader {
	l.mode, l.keys = inserting, key
	return l
}

// Dialect says which SQL the database speaks, where its driver does not show that.
func (l Loader) Dialect(d Dialect) Loader {
	l.dialect = &d
	return l
}

// Traits implements [loader.Loader].
func (l Loader) Traits() loader.Traits { return loader.Traits{Staged: true} }

func (l Loader) String() string {
	if len(l.keys) > 0 {
		return fmt.Sprintf("SQL table %s (%s by %q)", l.table, l.mode, l.keys)
	}
	return fmt.Sprintf("SQL table %s (%s)", l.table, l.mode)
}

// A target is a prepared load. Its writers put chunks in a [stage], and Publish inserts them.
type target struct {
	load Loader
	database
	setup   loader.Setup
	table   tableName
	columns []column // as they were when it was prepared, or nil if the table was missing
	stage   stage
}

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (_ loader.Target, err error) {
	l.keys = setup.Schema.ResolveAll(l.keys)
	t := &target{load: l, setup: setup}
	if t.database, err = (database{l.db, l.dialect}).resolve(); err != nil {
		return nil, err
	}
	if t.table, err = parseTableName(l.table); err != nil {
		return nil, err
	}
	if err := t.checkOptions(); err != nil {
		return nil, err
	}
	if t.columns, err = t.inspect(ctx, t.table); err != nil {
		return nil, err
	}
	if err := t.checkTable(ctx); err != nil {
		return nil, err
	}
	t.stage = t.newStage()
	return t, nil
}

func (t *target) checkOptions() error {
	keyed := t.load.mode == upserting || t.load.mode == inserting
	switch {
	case keyed && len(t.load.keys) == 0:
		return errors.New("name the columns of the key")
	case keyed && t.merge == nil:
		return errors.New("the dialect has no upsert")
	case t.setup.Partial && t.load.mode == replacing:
		return errors.New("Replace cannot go with a cursor: the rows that earlier runs delivered would be deleted")
	}
	for _, key := range t.load.keys {
		if _, err := t.setup.Schema.Type(key); err != nil {
			return err
		}
	}
	return nil
}

func (t *target) checkTable(ctx context.Context) error {
	if t.columns == nil {
		return nil
	}
	if _, err := match(t.columns, t.names(nil)); err != nil || t.load.mode != replacing || t.NoCascades {
		return err
	}
	if t.cascades == nil {
		return errors.New("this dialect cannot tell whether to replace the rows would also change another table through its foreign key; " +
			"if it would not, set NoCascades in a copy of the dialect")
	}
	var other string
	query, arg := t.cascades(t.Dialect, t.table)
	found, err := t.ask(ctx, query, []any{arg}, &other)
	if found {
		return fmt.Errorf("to replace the rows would also change table %s through its foreign key: use Upsert", other)
	}
	return err
}

// Info implements [loader.Informer]. Two trials would not see each other's rows.
func (t *target) Info() loader.Info {
	place := fmt.Sprintf("SQL %p %s", t.db, strings.ToLower(t.load.table))
	info := loader.Info{Places: []string{place}, Clears: t.load.mode == replacing, OneWriter: t.hasTrial()}
	if stage, ok := t.stage.(tableStage); ok {
		info.Leftovers = fmt.Sprintf("the rows of %s whose run is %s", stage.spell(stage.table), stage.run)
	}
	return info
}

// Close implements [loader.Target].
func (t *target) Close(ctx context.Context, keepStaged bool) error {
	if keepStaged && t.setup.Restartable {
		return nil
	}
	return t.stage.discard(ctx)
}
