package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/errs"
)

// An indexPart is one column of a unique index.
type indexPart struct {
	column string // or "" for an expression or a prefix
	counts bool   // the database fills it with ever new numbers
}

// checkUnique refuses a keyed load of the named columns where the database would tell rows apart by anything but the key.
func (t *target) checkUnique(ctx context.Context, names []string) error {
	if t.uniques == "" || len(t.load.keys) == 0 {
		return nil
	}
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

func (t *target) uniqueIndexes(ctx context.Context) (_ map[string][]indexPart, err error) {
	schema := sql.NullString{String: t.table[0], Valid: len(t.table) > 1}
	result, err := t.db.QueryContext(ctx, t.uniques, schema, t.table[len(t.table)-1])
	if err != nil {
		return nil, err
	}
	defer func() { err = errs.Also(err, result.Close()) }()
	indexes := map[string][]indexPart{}
	for result.Next() {
		var name string
		var part indexPart
		if err := result.Scan(&name, &part.column, &part.counts); err != nil {
			return nil, err
		}
		indexes[name] = append(indexes[name], part)
	}
	return indexes, result.Err()
}
