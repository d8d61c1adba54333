package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/internal/stored"
)

// A field is the values of one type for one column of the target.
type field struct {
	Column string `json:"column"`
	Type   string `json:"type"` // or "" if all are null
	// AsText means that they are sent as text, for the server to read.
	AsText bool `json:"asText,omitempty"`
	// Check is what such a text, for which %[1]s stands, must pass to be read without loss.
	Check string `json:"check,omitempty"`
}

func fieldOf(name string, t pgType) field {
	f := field{Column: name, Type: t.sql}
	if _, binary := scalars[t.oid]; binary {
		return f
	}
	as := func(sql string) string { return "CAST(%[1]s AS " + strings.ReplaceAll(sql, "%", "%%") + ")" }
	f.AsText, f.Check = true, "length("+as(t.sql)+"::text) >= 0"
	if t.sql != t.bare { // a cast cuts a value down to its modifier, as bit(2) or interval day
		f.Check = "CAST(" + as(t.sql) + " AS " + strings.ReplaceAll(t.bare, "%", "%%") + ") = " + as(t.bare)
	}
	return f
}

// A stage is a table in which one writer's rows wait. Column n numbers them, and f0, f1 and so on
// hold their fields. No other writer ever adds to it, and rows from Next on do not count, so a
// writer that was given up for dead can spoil nothing.
type stage struct {
	Table  string  `json:"table"` // quoted
	Fields []field `json:"fields"`
	Next   int64   `json:"next"`
	Rows   int64   `json:"rows"` // less than Next, where some were refused
}

var stagesFormat = stored.Format[[]stage]{Name: "position of a PostgreSQL load", Version: 1}

func slot(i int) string { return fmt.Sprint("f", i) }

// slotOf names the column that holds one of the stage's fields.
func (s stage) slotOf(f field) string { return slot(slices.Index(s.Fields, f)) }

// extend takes in the fields that are new, and returns the statement that adds their columns.
func (s *stage) extend(fields []field) string {
	var additions []string
	for _, f := range fields {
		if slices.Contains(s.Fields, f) {
			continue
		}
		name, definition := slot(len(s.Fields)), f.Type
		if f.Type == "" {
			definition = "text"
		} else if f.AsText {
			definition = "text CONSTRAINT " + name + " CHECK (" + fmt.Sprintf(f.Check, name) + ")"
		}
		s.Fields, additions = append(s.Fields, f), append(additions, "ADD "+name+" "+definition)
	}
	if additions == nil {
		return ""
	}
	return "ALTER TABLE " + s.Table + " " + strings.Join(additions, ", ")
}

// value returns the expression for a column's values, whichever fields hold them.
func (s stage) value(c column) string {
	values := []string{}
	for i, f := range s.Fields {
		if f.Column != c.name || f.Type == "" {
			continue
		}
		value := "CAST(" + slot(i) + " AS " + f.Type + ")"
		switch {
		case f.Type == c.sql:
		case c.oid == pgtype.JSONBOID:
			value = "to_jsonb(" + value + ")"
		case c.oid == pgtype.TextOID:
			value = "to_jsonb(" + value + ") #>> '{}'"
		default: // through text, since a float's own cast keeps only 15 digits
			value = "CAST(" + value + "::text AS " + c.sql + ")"
		}
		values = append(values, value)
	}
	if len(values) == 0 {
		return "CAST(NULL AS " + c.sql + ")"
	}
	return "coalesce(" + strings.Join(values, ", ") + ")"
}

// count returns how many numbers the stages have used, one after the other.
func count(stages []stage) (n int64) {
	for _, s := range stages {
		n += s.Next
	}
	return n
}

// incoming returns a query for the rows that count, of those with numbers in a range. Its column
// n gives their order, and c0, c1 and so on are the columns.
func incoming(stages []stage, from, to int64, columns []column) string {
	selects, before := make([]string, len(stages)), int64(0)
	for i, s := range stages {
		values := ""
		for k, c := range columns {
			values += fmt.Sprintf(", %s AS c%d", s.value(c), k)
		}
		selects[i] = fmt.Sprintf("SELECT n + %d AS n%s FROM %s WHERE n >= %d AND n < %d", before, values, s.Table, from-before, min(to-before, s.Next))
		before += s.Next
	}
	return strings.Join(selects, " UNION ALL ")
}

// typesOf returns the columns that the stages have, in order, and the types of each one's fields.
func typesOf(stages []stage) (names []string, types map[string][]string) {
	types = map[string][]string{}
	for _, s := range stages {
		for _, f := range s.Fields {
			known, seen := types[f.Column]
			if !seen {
				names = append(names, f.Column)
			}
			if f.Type != "" && !slices.Contains(known, f.Type) {
				known = append(known, f.Type)
			}
			types[f.Column] = known
		}
	}
	return names, types
}

// widest returns a type that holds the values of all the types, or "" for none.
func widest(types []string) string {
	all := func(prefixes ...string) bool {
		return !slices.ContainsFunc(types, func(t string) bool {
			name, _, _ := strings.Cut(t, "(")
			return !slices.Contains(prefixes, name)
		})
	}
	switch {
	case len(types) == 0:
		return ""
	case len(types) == 1:
		return types[0]
	case all("smallint", "integer", "bigint"):
		return "bigint"
	case all("smallint", "integer", "bigint", "real", "double precision", "numeric"):
		return "numeric"
	case slices.ContainsFunc(types, func(t string) bool { return t == "jsonb" || strings.HasSuffix(t, "[]") }):
		return "jsonb"
	}
	return "text"
}
