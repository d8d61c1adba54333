package postgres

import (
	"context"
	"fmt"
	"slices"
)

// untypedComment marks a column that was made for nulls alone. It is text until a load brings values.
const untypedComment = "rowmill 1: the first values that are loaded decide this column's type"

func (t table) isUntyped(name string) bool { return slices.Contains(t.untyped, name) }

func (t table) commentOn(column, comment string) string {
	return "COMMENT ON COLUMN " + t.name.String() + "." + quote(column) + " IS " + comment
}

// settleTypes gives each untyped column the type of its staged values, if there are any, and returns the table as
// it then is. One that others have filled meanwhile stays text.
func (s session) settleTypes(ctx context.Context, t table, types map[string][]string) (table, error) {
	if len(t.untyped) == 0 {
		return t, nil
	}
	for _, name := range t.untyped {
		if len(types[name]) == 0 {
			continue
		}
		if err := s.settleType(ctx, t, name, widest(types[name])); err != nil {
			return t, fmt.Errorf("column %q has had only nulls, and could not be given the type %s; do that yourself, or remove its comment to keep it text: %w",
				name, widest(types[name]), err)
		}
	}
	return s.inspect(ctx, t.name)
}

func (s session) settleType(ctx context.Context, t table, name, sqlType string) error {
	if err := s.run(ctx, t.commentOn(name, "NULL")); err != nil || sqlType == "text" {
		return err
	}
	// Without row security, a policy that would hide some rows is an error.
	if err := s.run(ctx, "LOCK TABLE "+t.name.String()+" IN ACCESS EXCLUSIVE MODE", "SET LOCAL row_security = off"); err != nil {
		return err
	}
	var filled bool
	if err := s.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+t.name.String()+" WHERE "+quote(name)+" IS NOT NULL)").Scan(&filled); err != nil {
		return err
	}
	statements := []string{"SET LOCAL row_security = on"}
	if !filled {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING CAST(%[2]s AS %[3]s)", t.name, quote(name), sqlType))
	}
	return s.run(ctx, statements...)
}
