package postgres

import (
	"fmt"
	"slices"
	"strings"
)

// The columns that [Loader.History] fills.
const (
	validFrom = "valid_from"
	validTo   = "valid_to"
)

// A change spells the statements that bring staged rows into a table. In them, t is the table and
// s is the rows.
type change struct {
	Loader
	into    string
	columns []column
	rows    string // see [incoming]
}

func (c change) names() []string { return each(c.columns, func(c column) string { return c.name }) }

func (c change) others() []string {
	return slices.DeleteFunc(c.names(), func(name string) bool { return slices.Contains(c.keys, name) })
}

func (c change) staged(name string) string { return fmt.Sprint("s.c", slices.Index(c.names(), name)) }

func present(name string) string { return "t." + quote(name) }

func (c change) all() string { return "(" + c.rows + ") AS s" }

// last is the last row of each key.
func (c change) last() string {
	return fmt.Sprintf("(SELECT DISTINCT ON (%[1]s) * FROM %[2]s ORDER BY %[1]s, s.n DESC) AS s", commas(c.keys, c.staged), c.all())
}

func (c change) sameKey() string {
	return strings.Join(each(c.keys, func(key string) string { return present(key) + " = " + c.staged(key) }), " AND ")
}

func (c change) set(value func(name string) string) string {
	return "SET " + commas(c.others(), func(name string) string { return quote(name) + " = " + value(name) })
}

func (c change) insert(from string) string {
	names, values := each(c.names(), quote), each(c.names(), c.staged)
	if c.mode == recording {
		names, values = append(names, validFrom), append(values, "statement_timestamp()")
	}
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s ORDER BY s.n",
		c.into, strings.Join(names, ", "), strings.Join(values, ", "), from)
}

const (
	isCurrent  = "t." + validTo + " IS NULL"
	endVersion = " AS t SET " + validTo + " = statement_timestamp()"
)

// clear returns the statements that remove the rows which the load does not bring.
func (c change) clear() []string {
	missing := "NOT EXISTS (SELECT FROM " + c.all() + " WHERE " + c.sameKey() + ")"
	switch {
	case c.mode == replacing: // TRUNCATE would hold readers up, and show older snapshots an empty table
		return []string{"DELETE FROM " + c.into}
	case c.deleteMissing && c.mode == recording:
		return []string{"UPDATE " + c.into + endVersion + " WHERE " + isCurrent + " AND " + missing}
	case c.deleteMissing:
		return []string{"DELETE FROM " + c.into + " AS t WHERE " + missing}
	}
	return nil
}

// apply returns the statements that bring the rows in. Sent together, they share one statement_timestamp.
func (c change) apply() []string {
	onConflict := " ON CONFLICT (" + commas(c.keys, quote) + ") DO "
	switch {
	case len(c.columns) == 0:
		return []string{"INSERT INTO " + c.into + " SELECT FROM " + c.all()}
	case c.mode == upserting && len(c.others()) > 0:
		return []string{c.insert(c.last()) + onConflict + "UPDATE " + c.set(func(name string) string { return "excluded." + quote(name) })}
	case c.mode == upserting || c.mode == inserting:
		return []string{c.insert(c.all()) + onConflict + "NOTHING"}
	case c.mode == updating && len(c.others()) == 0:
		return nil
	case c.mode == updating:
		return []string{"UPDATE " + c.into + " AS t " + c.set(c.staged) + " FROM " + c.last() + " WHERE " + c.sameKey()}
	case c.mode == deleting:
		return []string{"DELETE FROM " + c.into + " AS t USING " + c.all() + " WHERE " + c.sameKey()}
	case c.mode == recording: // rows are compared as text, since not every type has an equality
		current := c.sameKey() + " AND " + isCurrent
		return []string{
			fmt.Sprintf("UPDATE %s%s FROM %s WHERE %s AND ROW(%s)::text <> ROW(%s)::text",
				c.into, endVersion, c.last(), current, commas(c.others(), present), commas(c.others(), c.staged)),
			c.insert(c.last() + " WHERE NOT EXISTS (SELECT FROM " + c.into + " AS t WHERE " + current + ")"),
		}
	}
	return []string{c.insert(c.all())}
}

// changeOf returns the change that brings the stages' rows, with numbers in a range, into those of their
// columns that the table has.
func (l Loader) changeOf(t table, stages []stage, from, to int64) change {
	names, _ := typesOf(stages)
	columns := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool {
		return !slices.Contains(names, c.name) && !slices.Contains(l.keys, c.name)
	})
	return change{l, t.name.String(), columns, incoming(stages, from, to, columns)}
}
