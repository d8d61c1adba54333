package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

func vetMySQLTable(ctx context.Context, t *target, names []string) error {
	const query = `SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine)
		WHERE transactions = 'NO' AND table_schema = COALESCE(?, DATABASE()) AND table_name = ?`
	var engine string
	if found, err := t.ask(ctx, query, t.table.schemaAndName(), &engine); found {
		return fmt.Errorf("the table's engine %s has no transactions, so a load that fails would leave some of its rows", engine)
	} else if err != nil || len(t.load.keys) == 0 {
		return err
	}
	return t.checkUnique(ctx, names)
}

// schemaAndName gives null for a schema that is not named.
func (t tableName) schemaAndName() []any {
	return []any{sql.NullString{String: t[0], Valid: len(t) > 1}, t[len(t)-1]}
}

// An indexPart is one column of a unique index.
type indexPart struct {
	column string // or "" for an expression or a prefix
	counts bool   // the database fills it with ever new numbers
}

// checkUnique refuses a keyed load of the named columns where the database would tell rows apart by anything but the key.
func (t *target) checkUnique(ctx context.Context, names []string) error {
	indexes, err := t.uniqueIndexes(ctx)
	if err != nil {
		return err
	}
	among := func(names []string, part indexPart) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, part.column) })
	}
	keyed := false
	for name, parts := range indexes {
		others := slices.DeleteFunc(slices.Clone(parts), func(p indexPart) bool { return among(t.load.keys, p) })
		hasKey := len(parts)-len(others) == len(t.load.keys)
		if keyed = keyed || hasKey && len(others) == 0; !hasKey && !slices.ContainsFunc(parts, func(p indexPart) bool { return p.counts && !among(names, p) }) {
			return fmt.Errorf("the database would take a row that clashes in the unique index %q for one with the same key: "+
				"load another table, and merge that with SQL of your own", name)
		}
	}
	if !keyed {
		return fmt.Errorf("the table needs a unique index on %q", t.load.keys)
	}
	return nil
}

func (t *target) uniqueIndexes(ctx context.Context) (map[string][]indexPart, error) {
	const query = `SELECT s.index_name, IF(s.sub_part IS NULL, COALESCE(s.column_name, ''), ''), COALESCE(c.extra LIKE '%auto_increment%', 0)
		FROM information_schema.statistics s LEFT JOIN information_schema.columns c USING (table_schema, table_name, column_name)
		WHERE s.non_unique = 0 AND s.table_schema = COALESCE(?, DATABASE()) AND s.table_name = ?`
	var (
		name string
		part indexPart
	)
	indexes := map[string][]indexPart{}
	return indexes, eachRow(ctx, t.db, query, t.table.schemaAndName(), []any{&name, &part.column, &part.counts}, func() {
		indexes[name] = append(indexes[name], part)
	})
}
