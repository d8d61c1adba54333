package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
)

// MySQL is for MySQL, and is tested on version 9.6. It is not for MariaDB.
var MySQL = Dialect{
	Quotes: [2]string{"`", "`"}, Placeholder: "?", MaxParameters: 65535,
	drivers: []string{"github.com/go-sql-driver/mysql"},
	reads: map[string]entry.Type{
		"FLOAT": entry.Float32Type, "TIME": entry.StringType, "YEAR": entry.Int16Type, "ENUM": entry.StringType, "SET": entry.StringType,
		"UNSIGNED TINYINT": entry.Uint8Type, "UNSIGNED SMALLINT": entry.Uint16Type, "UNSIGNED MEDIUMINT": entry.Uint32Type,
		"UNSIGNED INT": entry.Uint32Type, "UNSIGNED BIGINT": entry.Uint64Type,
	},
	creates: map[entry.Kind]string{
		entry.KindFloat32: "DOUBLE", entry.KindDateTime: "DATETIME(6)", entry.KindBytes: "LONGBLOB",
		entry.KindString: "LONGTEXT CHARACTER SET utf8mb4",
	},
	// The usual collation would take "a" and "A" for one key, and utf8mb4_bin "a" and "a ".
	keyText: "VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin",
	ordered: integers, prepares: true, parsedJSON: "JSON", createCommits: true,
	merge: onDuplicateKey, addGuards: addMySQLGuards, vetTable: vetMySQLTable, warning: mysqlWarning, classify: mysqlFault,
	cascades: func(_ *Dialect, table tableName) (string, any) {
		return `SELECT table_name FROM information_schema.referential_constraints
			WHERE ? IN (CONCAT(unique_constraint_schema, '.', referenced_table_name), IF(unique_constraint_schema = DATABASE(), referenced_table_name, NULL))
			AND table_name <> referenced_table_name AND delete_rule NOT IN ('NO ACTION', 'RESTRICT')`, strings.Join(table, ".")
	},
}

func onDuplicateKey(in insertion) string {
	if len(in.updated) == 0 { // INSERT IGNORE would also pass over other errors
		return fmt.Sprintf("%s ON DUPLICATE KEY UPDATE %[2]s = %[2]s", in, in.quote(in.keys[0]))
	}
	return in.String() + " AS excluded ON DUPLICATE KEY UPDATE " + in.updates()
}

var (
	errWarned  = errors.New("the database would change the row")
	mysqlError = regexp.MustCompile(`Error (\d+) \((\w{5})\)`)
)

// mysqlWarning returns the last statement's warning. Even in strict mode, that is all that MySQL
// says of spaces that it has trimmed, and in other modes of any value that it has bent.
func mysqlWarning(ctx context.Context, tx *sql.Tx) (warning error) {
	const unsafeToLog = 1592 // which is about replication
	var (
		level, message string
		code           int
	)
	err := eachRow(ctx, tx, "SHOW WARNINGS", nil, []any{&level, &code, &message}, func() {
		if warning == nil && code != unsafeToLog {
			warning = fmt.Errorf("%w: %s", errWarned, message)
		}
	})
	if err != nil {
		return err
	}
	return warning
}

func mysqlFault(err error) fault {
	match := mysqlError.FindStringSubmatch(err.Error())
	switch {
	case errors.Is(err, errWarned):
		return badRow
	case match == nil:
		return otherFault
	case slices.Contains([]string{"1265", "1366", "3819", "3988"}, match[1]): // truncated, a bad value, a check, a character
		return badRow
	}
	return faultOfState(match[2])
}
