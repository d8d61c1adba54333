package postgres

import (
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/loader"
)

// A Loader loads a table. See [Write].
type Loader struct {
	pool          *pgxpool.Pool
	table         string
	mode          mode
	keys          []string
	deleteMissing bool
	addColumns    bool
	like          *Extractor
}

// A mode is what a load does with its rows.
type mode string

const (
	appending mode = "append"
	replacing mode = "replace"
	upserting mode = "upsert"
	inserting mode = "insert if absent"
	updating  mode = "update"
	deleting  mode = "delete"
	recording mode = "history"
)

// Write appends rows to a table, which it creates if it is missing. Columns are matched by name,
// and those that the rows lack get their defaults. A value that its column would change is refused.
//
// A new column gets the type of the rows' column. If that has only nulls, the first load that
// brings values decides.
//
// The table changes in one transaction when the run ends, and under a job exactly once.
func Write(pool *pgxpool.Pool, table string) Loader {
	return Loader{pool: pool, table: table, mode: appending}
}

func (l Loader) as(m mode, keys ...string) Loader {
	l.mode, l.keys = m, keys
	return l
}

// Replace deletes the table's rows first. Readers see the old rows or the new, and are not held up.
// The table itself stays, with its grants, indexes and views.
func (l Loader) Replace() Loader { return l.as(replacing) }

// Upsert inserts each row, or updates the one with its key. Of rows with one key, the last wins.
// The key needs a unique index, and is the primary key of a new table.
func (l Loader) Upsert(key ...string) Loader { return l.as(upserting, key...) }

// InsertIfAbsent is like [Loader.Upsert], but leaves a row that is there already. The first wins.
func (l Loader) InsertIfAbsent(key ...string) Loader { return l.as(inserting, key...) }

// Update sets the other columns of the rows that have each row's key, and inserts nothing.
func (l Loader) Update(key ...string) Loader { return l.as(updating, key...) }

// Delete deletes the rows that have each row's key. Other columns are not looked at.
func (l Loader) Delete(key ...string) Loader { return l.as(deleting, key...) }

// History keeps every version of each key, in a table with the further columns valid_from and
// valid_to. A row that differs from its key's current version, whose valid_to is null, ends that
// version and becomes the next. Of rows with one key in one load, only the last counts.
func (l Loader) History(key ...string) Loader { return l.as(recording, key...) }

// DeleteMissing also deletes the rows whose key is not in the load. With [Loader.History], it ends
// their current versions.
func (l Loader) DeleteMissing() Loader {
	l.deleteMissing = true
	return l
}

// AddColumns adds the columns that the table lacks, which are otherwise an error.
func (l Loader) AddColumns() Loader {
	l.addColumns = true
	return l
}

// DefineLike gives each new column the type that the source's column of that name has, such as an interval,
// which a flow knows only as text. The target's database must have the type too.
func (l Loader) DefineLike(source Extractor) Loader {
	l.like = &source
	return l
}

// Traits implements [loader.Loader].
func (l Loader) Traits() loader.Traits {
	return loader.Traits{Staged: true, Borrows: true}
}

func (l Loader) String() string {
	how := string(l.mode)
	if len(l.keys) > 0 {
		how += " by " + commas(l.keys, quote)
	}
	if l.deleteMissing {
		how += ", delete missing"
	}
	return "PostgreSQL table " + l.table + " (" + how + ")"
}
