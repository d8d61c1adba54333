package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A table is what the server has under a load's name.
type table struct {
	name    tableName
	exists  bool
	columns []column
	// copyable means that COPY does what INSERT would: there is no view, rule or row security in the way.
	copyable bool
	// cascadesTo is another table that a DELETE would change, or "".
	cascadesTo string
	// deferrable names its own constraints that may wait for the commit.
	deferrable []string
	// untyped names the columns that have [untypedComment].
	untyped []string
}

// inspect looks a table up. Its columns stay as they are until the transaction ends.
func (s session) inspect(ctx context.Context, name tableName) (table, error) {
	t := table{name: name}
	err := s.QueryRow(ctx, `SELECT relkind IN ('r', 'p', 'f') AND NOT relhasrules AND NOT relrowsecurity,
			coalesce((SELECT min(conrelid::regclass::text) FROM pg_constraint
				WHERE confrelid = c.oid AND conrelid <> c.oid AND confdeltype IN ('c', 'n', 'd')), ''),
			ARRAY(SELECT format('%s.%I', connamespace::regnamespace, conname) FROM pg_constraint WHERE conrelid = c.oid AND condeferrable),
			ARRAY(SELECT attname::text FROM pg_description JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
				WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND description = $2 AND atttypid = 'text'::regtype ORDER BY attnum)
		FROM pg_class c WHERE oid = to_regclass($1)`, name.String(), untypedComment).Scan(&t.copyable, &t.cascadesTo, &t.deferrable, &t.untyped)
	if errors.Is(err, pgx.ErrNoRows) {
		return t, nil
	}
	if t.exists = true; err == nil {
		t.columns, err = s.describe(ctx, "SELECT * FROM "+name.String())
	}
	return t, err
}

// modelOf returns a table with the source's columns, in the types that have the same names here.
func (s session) modelOf(ctx context.Context, source Extractor) (model table, err error) {
	name, err := parseTableName(source.table)
	if err != nil {
		return model, err
	}
	there, err := connect(ctx, source.pool)
	if err != nil {
		return model, err
	}
	defer there.close()
	columns, err := there.describe(ctx, "SELECT * FROM "+name.String())
	if err == nil {
		model.columns, err = s.describe(ctx, "SELECT "+commas(columns, func(c column) string { return "NULL::" + c.sql + " AS " + quote(c.name) }))
	}
	return model, err
}

func (t table) column(name string) (column, bool) {
	if i := slices.IndexFunc(t.columns, func(c column) bool { return c.name == name }); i >= 0 {
		return t.columns[i], true
	}
	return column{}, false
}

// lacks returns those of the names that are not columns.
func (t table) lacks(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, has := t.column(name)
		return has
	})
}

// admit checks that the load can put the named columns in the table.
func (l Loader) admit(t table, names []string) error {
	lacking := t.lacks(names)
	if len(lacking) > 0 && t.exists && !l.addColumns {
		return fmt.Errorf("the table has no column %s: drop or rename it, or use AddColumns; the table has %s",
			commas(lacking, quote), commas(t.columns, func(c column) string { return quote(c.name) }))
	}
	for _, name := range lacking {
		if err := checkName(name); err != nil {
			return err
		}
	}
	if l.mode == recording && (slices.Contains(names, validFrom) || slices.Contains(names, validTo)) {
		return fmt.Errorf("History fills %s and %s itself, so the rows must not have them", validFrom, validTo)
	}
	return nil
}

// provide creates the table, or adds the columns that it lacks, and returns it as it then is.
func (l Loader) provide(ctx context.Context, s session, t table, lacking []field) (table, error) {
	definitions := each(lacking, func(f field) string { return quote(f.Column) + " " + cmp.Or(f.Type, "text") })
	var statements []string
	switch {
	case len(lacking) == 0:
		return t, nil
	case t.exists:
		statements = []string{"ALTER TABLE " + t.name.String() + " " + commas(definitions, func(d string) string { return "ADD " + d })}
	case l.mode == recording:
		definitions = append(definitions, validFrom+" timestamptz NOT NULL", validTo+" timestamptz")
		statements = []string{fmt.Sprintf("CREATE UNIQUE INDEX ON %s (%s) WHERE %s IS NULL", t.name, commas(l.keys, quote), validTo)}
	case len(l.keys) > 0:
		definitions = append(definitions, "PRIMARY KEY ("+commas(l.keys, quote)+")")
	}
	if !t.exists {
		statements = slices.Insert(statements, 0, "CREATE TABLE "+t.name.String()+" ("+commas(definitions, func(d string) string { return d })+")")
	}
	for _, f := range lacking {
		if f.Type == "" {
			statements = append(statements, t.commentOn(f.Column, literal(untypedComment)))
		}
	}
	if err := s.run(ctx, statements...); err != nil {
		return t, err
	}
	return s.inspect(ctx, t.name)
}
