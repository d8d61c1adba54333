package sqldb

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	savepoint: usualSavepoint, createCommits: true, classify: bySQLState,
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
	merge: onConflict, savepoint: usualSavepoint,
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
	merge: onConflict, savepoint: usualSavepoint, checkNow: "SET CONSTRAINTS ALL IMMEDIATE",
	cascades: func(d *Dialect, table tableName) (string, any) {
		return `SELECT conrelid::regclass::text FROM pg_constraint
			WHERE confrelid = to_regclass($1) AND conrelid <> confrelid AND confdeltype IN ('c', 'n', 'd')`, d.spell(table)
	},
	classify: bySQLState,
}

var mysqlError = regexp.MustCompile(`Error (\d+) \((\w{5})\)`)

// MySQL is for MySQL and MariaDB, in their default strict mode and with transactional tables.
var MySQL = Dialect{
	Quotes: [2]string{"`", "`"}, Placeholder: "?", MaxParameters: 65535,
	drivers: []string{"github.com/go-sql-driver/mysql"},
	reads: map[string]entry.Type{
		"FLOAT": entry.Float32Type, "TIME": entry.StringType, "YEAR": entry.Int16Type, "ENUM": entry.StringType, "SET": entry.StringType,
		"UNSIGNED TINYINT": entry.Uint8Type, "UNSIGNED SMALLINT": entry.Uint16Type, "UNSIGNED MEDIUMINT": entry.Uint32Type,
		"UNSIGNED INT": entry.Uint32Type, "UNSIGNED BIGINT": entry.Uint64Type,
	},
	creates: map[entry.Kind]string{
		entry.KindFloat32: "DOUBLE", entry.KindString: "LONGTEXT", entry.KindBytes: "LONGBLOB", entry.KindDateTime: "DATETIME(6)",
	},
	// The usual collations would take "a" and "A" for one key.
	keyText: "VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", ordered: integers, prepares: true, parsedJSON: "JSON",
	merge: func(in insertion) string {
		if len(in.updated) == 0 { // INSERT IGNORE would also pass over other errors
			return fmt.Sprintf("%s ON DUPLICATE KEY UPDATE %[2]s = %[2]s", in, in.quote(in.keys[0]))
		}
		return in.String() + " ON DUPLICATE KEY UPDATE " + in.pairs(in.updated, "%[1]s = VALUES(%[1]s)", ", ")
	},
	uniques: `SELECT s.index_name, IF(s.sub_part IS NULL, COALESCE(s.column_name, ''), ''), COALESCE(c.extra LIKE '%auto_increment%', 0)
		FROM information_schema.statistics s LEFT JOIN information_schema.columns c USING (table_schema, table_name, column_name)
		WHERE s.non_unique = 0 AND s.table_schema = COALESCE(?, DATABASE()) AND s.table_name = ?`,
	savepoint: usualSavepoint, createCommits: true,
	cascades: func(_ *Dialect, table tableName) (string, any) {
		return `SELECT table_name FROM information_schema.referential_constraints
			WHERE ? IN (CONCAT(unique_constraint_schema, '.', referenced_table_name), IF(unique_constraint_schema = DATABASE(), referenced_table_name, NULL))
			AND table_name <> referenced_table_name AND delete_rule NOT IN ('NO ACTION', 'RESTRICT')`, strings.Join(table, ".")
	},
	classify: func(err error) fault {
		match := mysqlError.FindStringSubmatch(err.Error())
		switch {
		case match == nil:
			return otherFault
		case slices.Contains([]string{"1265", "1366", "3819"}, match[1]): // truncated, a bad value, a check
			return badRow
		}
		return faultOfState(match[2])
	},
}

type numberedError interface {
	error
	SQLErrorNumber() int32
}

// SQLServer is for Microsoft SQL Server, through the driver named "sqlserver".
var SQLServer = Dialect{
	Quotes: [2]string{"[", "]"}, Placeholder: "@p", Numbered: true, MaxParameters: 2000,
	drivers: []string{"/go-mssqldb"},
	reads: map[string]entry.Type{
		"BIT": entry.BoolType, "MONEY": entry.DecimalType(19, 4), "SMALLMONEY": entry.DecimalType(10, 4), "TIMESTAMP": entry.BytesType,
	},
	creates: map[entry.Kind]string{
		entry.KindBool: "BIT", entry.KindString: "NVARCHAR(MAX)", entry.KindBytes: "VARBINARY(MAX)",
		entry.KindTimestamp: "DATETIMEOFFSET(6)", entry.KindDateTime: "DATETIME2(6)",
	},
	keyText: "NVARCHAR(450) COLLATE Latin1_General_100_BIN2", ordered: integers,
	merge: func(in insertion) string {
		statement := fmt.Sprintf("MERGE INTO %s WITH (HOLDLOCK) AS t USING (VALUES %s) AS s (%s) ON %s",
			in.table, in.values, in.quoteAll(in.columns), in.pairs(in.keys, "t.%[1]s = s.%[1]s", " AND "))
		if len(in.updated) > 0 {
			statement += " WHEN MATCHED THEN UPDATE SET " + in.pairs(in.updated, "%[1]s = s.%[1]s", ", ")
		}
		return fmt.Sprintf("%s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s);", statement, in.quoteAll(in.columns), in.pairs(in.columns, "s.%s", ", "))
	},
	savepoint: savepoint{set: "SAVE TRANSACTION chunk", undo: "ROLLBACK TRANSACTION chunk"},
	cascades: func(d *Dialect, table tableName) (string, any) {
		return `SELECT OBJECT_NAME(parent_object_id) FROM sys.foreign_keys
			WHERE referenced_object_id = OBJECT_ID(@p1) AND delete_referential_action <> 0`, d.spell(table)
	},
	classify: func(err error) fault {
		e, ok := errors.AsType[numberedError](err)
		switch {
		case ok && e.SQLErrorNumber() == 208:
			return noTable
		case ok && slices.Contains([]int32{220, 515, 547, 2601, 2627, 2628, 8115, 8152, 8672}, e.SQLErrorNumber()):
			return badRow
		}
		return otherFault
	},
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

// pairs fills a format with each column's quoted name.
func (in insertion) pairs(columns []string, format, separator string) string {
	return join(columns, separator, func(name string) string { return fmt.Sprintf(format, in.quote(name)) })
}

func onConflict(in insertion) string {
	action := "NOTHING"
	if len(in.updated) > 0 {
		action = "UPDATE SET " + in.pairs(in.updated, "%[1]s = excluded.%[1]s", ", ")
	}
	return fmt.Sprintf("%s ON CONFLICT (%s) DO %s", in, in.quoteAll(in.keys), action)
}
