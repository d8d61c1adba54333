package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A where is the terms that a query's rows must meet, and all of the query's arguments.
type where struct {
	terms []string
	args  []any
}

func (w *where) and(term string) { w.terms = append(w.terms, "("+term+")") }

// bind returns the placeholder for a new argument.
func (w *where) bind(arg any) string {
	w.args = append(w.args, arg)
	return fmt.Sprint("$", len(w.args))
}

func (w *where) bindText(text string) string { return w.bind(text) }

func (w *where) String() string {
	if w.terms == nil {
		return ""
	}
	return " WHERE " + strings.Join(w.terms, " AND ")
}

// A binaryArg is an argument that is in its binary form already.
type binaryArg []byte

// where returns terms that keep every row which the flow would not drop on the conditions.
// It asks for what it needs to know on a session that has a transaction.
func (s *source) where(ctx context.Context, on session, conditions []rows.Condition) (*where, error) {
	w := &where{args: slices.Clone(s.args)}
	for _, term := range s.terms {
		w.and(term)
	}
	for _, c := range conditions {
		i := slices.IndexFunc(s.readings, func(r reading) bool { return r.name == c.Column })
		if i < 0 {
			continue
		}
		switch r := s.readings[i]; {
		case c.Test == rows.NotNull: // IS NOT NULL would look inside a composite
			w.and(quote(r.name) + " IS DISTINCT FROM NULL")
		case r.holder.Kind == entry.KindJSON:
		case c.Test == rows.IsNull:
			w.and(quote(r.name) + " IS NOT DISTINCT FROM NULL")
		case slices.ContainsFunc(c.Values, func(v entry.Value) bool { return v.Kind() != r.holder.Kind }) || r.holder.Kind.IsNested():
		case r.holder.Kind != entry.KindString:
			w.compareBinary(r, c)
		case on.PgConn().ParameterStatus("server_encoding") != "UTF8":
		case slices.ContainsFunc(c.Values, func(v entry.Value) bool { return strings.Contains(v.Text(), "\x00") }):
		case r.category == categoryEnum && c.Test == rows.OneOf: // the server would refuse text that is no label
			labels, err := on.row(ctx, "SELECT ARRAY(SELECT e FROM unnest(enum_range(NULL::"+r.bare+")) e WHERE e::text = ANY ($1))",
				[]any{each(c.Values, entry.Value.Text)})
			if err != nil {
				return nil, err
			}
			w.and(fmt.Sprintf("CAST(%s AS %s) = ANY (%s::%[2]s[])", quote(r.name), r.bare, w.bind(string(labels[0]))))
		default:
			order, err := s.orderOf(ctx, on, r)
			if err != nil {
				return nil, err
			}
			w.compareText(r, order, c)
		}
	}
	return w, nil
}

var operators = map[rows.Test]string{rows.OneOf: "=", rows.Below: "<", rows.AtMost: "<=", rows.AtLeast: ">=", rows.Above: ">"}

// compareBinary adds a term for a type that the server orders as Rowmill does. It adds none if
// the type has no room for one of the values.
func (w *where) compareBinary(r reading, c rows.Condition) {
	t := r.pgType
	t.mod = -1
	fits := true
	f := newFeed(nil, r.name, t, rows.ColumnOf(nil, c.Values), false, func(int, error) bool {
		fits = false
		return false
	})
	var array []byte
	for _, word := range []uint32{1, 0, t.oid, uint32(len(c.Values)), 1} { // dimensions, nulls, type, length, first index
		array = be.AppendUint32(array, word)
	}
	header := len(array)
	for i := range c.Values {
		var err error
		if array, err = f.append(array, i); err != nil || !fits {
			return
		}
	}
	term := quote(r.name) + " " + operators[c.Test] + " "
	if len(c.Values) == 1 {
		term += w.bind(binaryArg(array[header+4:])) + "::" + t.bare
	} else {
		term += "ANY (" + w.bind(binaryArg(array)) + "::" + t.bare + "[])"
	}
	if odd := scalars[t.oid].odd; odd != "" { // the flow sees these as text, and must judge them itself
		term += " OR " + fmt.Sprintf(odd, quote(r.name))
	}
	w.and(term)
}

// A textOrder says what a column's collation is good for.
type textOrder int

const (
	noOrder textOrder = iota // it has none, or its query mixes several
	languageOrder
	byteOrder
)

func (s *source) orderOf(ctx context.Context, on session, r reading) (textOrder, error) {
	if r.category != categoryString {
		return noOrder, nil
	}
	// The default collation is the database's, whose provider older servers do not list.
	answer, err := on.row(ctx, fmt.Sprintf(`SELECT CASE collprovider
			WHEN 'd' THEN coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') || datcollate ELSE collprovider::text || coalesce(collcollate, '') END
		FROM pg_collation c, pg_database d
		WHERE datname = current_database() AND c.oid = pg_collation_for((SELECT %s FROM %s LIMIT 0))::regcollation`, quote(r.name), s.from), s.args)
	if err != nil || answer == nil {
		return noOrder, err
	}
	const builtIn, libc = "b", "c"
	if locale := string(answer[0]); strings.HasPrefix(locale, builtIn) || locale == libc+"C" || locale == libc+"POSIX" {
		return byteOrder, nil
	}
	return languageOrder, nil
}

// compareText adds terms for a column that is read as a string.
func (w *where) compareText(r reading, order textOrder, c rows.Condition) {
	name, isText := quote(r.name), r.oid == pgtype.TextOID || r.oid == pgtype.VarcharOID
	var constant string
	if c.Test == rows.OneOf {
		texts := w.bind(each(c.Values, entry.Value.Text)) + "::text[]"
		constant = "ANY (" + texts + ")"
		if order != noOrder { // a type's own equality may let more rows through, but only it can use an index
			w.and(fmt.Sprintf("%s = ANY (%s::%s[])", name, texts, r.bare))
		}
	} else {
		constant = w.bind(c.Values[0].Text()) + "::text"
	}
	switch comparison := " " + operators[c.Test] + " " + constant; {
	case !isText: // concat spells a value as it is sent, where a cast may not
		w.and(name + " IS DISTINCT FROM NULL AND concat(" + name + `) COLLATE "C"` + comparison)
	case order != byteOrder:
		w.and(name + ` COLLATE "C"` + comparison)
	case c.Test != rows.OneOf: // an index serves only its own collation, even if another is the same
		w.and(name + comparison)
	}
}
