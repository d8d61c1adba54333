package sqldb

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/entry"
)

var integers = []entry.Kind{entry.KindInt16, entry.KindInt32, entry.KindInt64}

// Standard keeps to plain SQL. It has no upsert, and leaves filters to the flow.
var Standard = Dialect{
	Quotes: [2]string{`"`, `"`}, Placeholder: "?", MaxParameters: 999,
	reads: map[string]entry.Type{ // whose widths differ among databases
		"INT": entry.Int64Type, "INTEGER": entry.Int64Type, "REAL": entry.Float64Type, "DATE": entry.AnyType,
	},
	createCommits: true, classify: bySQLState,
}

// SQLite is for SQLite 3.24 and later.
var SQLite = Dialect{
	// In double quotes, a name that is not a column's would be taken as a string.
	Quotes: [2]string{"`", "`"}, Placeholder: "?", MaxParameters: 999,
	drivers: []string{"modernc.org/sqlite", "/go-sqlite3", "/go-sqlite"},
	creates: map[entry.Kind]string{
		entry.KindInt16: "INTEGER", entry.KindInt64: "INTEGER", entry.KindFloat32: "REAL", entry.KindFloat64: "REAL",
		// A name with TEXT in it keeps SQLite from rounding what looks like a number.
		entry.KindDecimal: "DECIMAL_TEXT(%d,%d)", entry.KindJSON: "JSON_TEXT",
		entry.KindUUID: "UUID", entry.KindTimestamp: "TIMESTAMP", entry.KindDateTime: "DATETIME", entry.KindAny: "",
	},
	loose: true, nests: true, ordered: []entry.Kind{entry.KindInt64, entry.KindFloat64},
	merge: onConflict,
	cascades: func(_ *Dialect, table tableName) (string, any) {
		return `SELECT t.name FROM sqlite_master t, pragma_foreign_key_list(t.name) k, pragma_foreign_keys p
			WHERE p.foreign_keys AND t.type = 'table' AND k."table" = ? COLLATE NOCASE AND t.name <> k."table" COLLATE NOCASE
			AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT')`, table[len(table)-1]
	},
	classify: func(err error) fault { // the drivers agree only in SQLite's own words
		has := func(words string) bool { return strings.Contains(err.Error(), words) }
		switch {
		case has("constraint failed") || has("datatype mismatch") || has("string or blob too big"):
			return badRow
		case has("no such table"):
			return noTable
		case has("database is locked"):
			return busy
		}
		return otherFault
	},
}

// PostgreSQL is for PostgreSQL through database/sql. Package postgres is faster, and knows more types.
var PostgreSQL = Dialect{
	Quotes: [2]string{`"`, `"`}, Placeholder: "$", Numbered: true, MaxParameters: 65535,
	drivers: []string{"github.com/jackc/pgx", "github.com/lib/pq"},
	creates: map[entry.Kind]string{
		entry.KindBytes: "BYTEA", entry.KindTimestamp: "TIMESTAMPTZ", entry.KindUUID: "UUID", entry.KindJSON: "JSON",
	},
	numeric: "NUMERIC", parsedJSON: "JSONB", nests: true,
	ordered: append([]entry.Kind{
		entry.KindBool, entry.KindFloat64, entry.KindDecimal, entry.KindDate, entry.KindTimestamp, entry.KindDateTime,
	}, integers...),
	merge: onConflict, checkNow: "SET CONSTRAINTS ALL IMMEDIATE",
	cascades: func(d *Dialect, table tableName) (string, any) {
		return `SELECT conrelid::regclass::text FROM pg_constraint
			WHERE confrelid = to_regclass($1) AND conrelid <> confrelid AND confdeltype IN ('c', 'n', 'd')`, d.spell(table)
	},
	classify: bySQLState,
}

// An insertion is the parts of a statement that inserts rows.
type insertion struct {
	*Dialect
	table, values          string // as SQL
	columns, keys, updated []string
}

func (in insertion) String() string {
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", in.table, in.quoteAll(in.columns), in.values)
}

// updates sets the updated columns to those of the new row, which is named excluded.
func (in insertion) updates() string {
	return join(in.updated, ", ", func(name string) string { return in.quote(name) + " = excluded." + in.quote(name) })
}

func onConflict(in insertion) string {
	action := "NOTHING"
	if len(in.updated) > 0 {
		action = "UPDATE SET " + in.updates()
	}
	return fmt.Sprintf("%s ON CONFLICT (%s) DO %s", in, in.quoteAll(in.keys), action)
}
