package sqldb

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// wanted returns the columns that a scan fetches.
func (s *source) wanted(scan extractor.Scan) []column {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool {
		return s.from != "" && !scan.Columns.Has(c.name) && !slices.Contains(s.key, c.name)
	})
}

// A selection is a query's terms and arguments.
type selection struct {
	*source
	terms []string
	args  []any
}

// selectFor returns the query for a scan.
func (s *source) selectFor(scan extractor.Scan) (query string, args []any, err error) {
	if s.from == "" {
		return s.reader.query, s.reader.args, nil
	}
	q := selection{source: s, args: slices.Clone(s.reader.args)}
	for _, c := range scan.Where {
		if i := s.find(c.Column); i >= 0 && len(s.reader.args) == 0 { // a query's own placeholders may be of another style
			q.narrow(s.columns[i], c)
		}
	}
	if scan.From != nil {
		if err := q.after(scan.From); err != nil {
			return "", nil, err
		}
	}
	list := join(s.wanted(scan), ", ", func(c column) string {
		if s.loose && c.revives() != nil { // hides the declared type, by which a driver would parse the text and guess its zone
			return "+" + s.nameOf(c)
		}
		return s.nameOf(c)
	})
	if list == "" {
		list = "1"
	}
	if query = "SELECT " + list + " FROM " + s.from; q.terms != nil {
		query += " WHERE (" + strings.Join(q.terms, ") AND (") + ")"
	}
	return query + s.ending(scan.Limit), q.args, nil
}

func (s *source) ending(limit int64) (clauses string) {
	if s.key != nil {
		clauses = " ORDER BY " + s.quoteAll(s.key)
	}
	if limit > 0 && s.nests {
		clauses += fmt.Sprint(" LIMIT ", limit)
	}
	return clauses
}

func (q *selection) bind(args ...any) string {
	q.args = append(q.args, args...)
	return q.marks(len(q.args)-len(args), len(args))
}

// mostConstants keeps a query within every database's limits.
const mostConstants = 500

var operators = map[rows.Test]string{rows.OneOf: "IN", rows.Below: "<", rows.AtMost: "<=", rows.AtLeast: ">=", rows.Above: ">"}

// narrow adds a term for a condition, if that is sure to keep every row which the flow would not drop.
func (q *selection) narrow(c column, condition rows.Condition) {
	name, kind := q.nameOf(c), c.holds.Kind
	// Every collation takes the same bytes for the same text, but each has its own order.
	sameText := kind == entry.KindString && condition.Test == rows.OneOf && q.nests && (q.loose || c.declared == "TEXT" || c.declared == "VARCHAR")
	switch {
	case !slices.Contains(q.ordered, kind) && (kind != entry.KindString || !q.nests):
	case condition.Test == rows.IsNull:
		q.terms = append(q.terms, name+" IS NULL")
	case condition.Test == rows.NotNull:
		q.terms = append(q.terms, name+" IS NOT NULL")
	case kind == entry.KindString && !sameText || len(q.args)+len(condition.Values) > mostConstants:
	case !slices.ContainsFunc(condition.Values, func(v entry.Value) bool { return v.Kind() != kind || !isPlain(v) }):
		args := make([]any, len(condition.Values))
		for i, v := range condition.Values {
			args[i] = argument(v)
		}
		term := fmt.Sprintf("%s %s (%s)", name, operators[condition.Test], q.bind(args...))
		// The flow must see SQLite's stray values. Numbers sort before text, and text before blobs.
		if q.loose && sameText {
			term += fmt.Sprintf(" OR %[1]s < '' OR %[1]s >= x''", name)
		} else if q.loose {
			term += fmt.Sprintf(" OR %s >= ''", name)
		}
		q.terms = append(q.terms, term)
	}
}

// isPlain reports whether every database takes a constant as it is.
func isPlain(v entry.Value) bool {
	switch kind := v.Kind(); {
	case kind.IsFloat():
		return math.Abs(v.Float()) < 1<<53
	case kind == entry.KindDate || kind.IsTimestamp():
		return v.Time().Year() >= 1 && v.Time().Year() <= 9999
	}
	return !strings.Contains(v.String(), "\x00")
}

// A keyPart is one argument of a saved key. One field is set.
type keyPart struct {
	Bool  *bool      `json:"bool,omitempty"`
	Int   *int64     `json:"int,omitempty"`
	Float *uint64    `json:"float,omitempty"` // its bits
	Text  *string    `json:"text,omitempty"`
	Bytes *[]byte    `json:"bytes,omitempty"`
	Time  *time.Time `json:"time,omitempty"`
}

var keyFormat = stored.Format[[]keyPart]{Name: "position in an SQL table", Version: 1}

// keyPartOf is not ok for a value that cannot be saved.
func keyPartOf(v entry.Value) (p keyPart, ok bool) {
	switch arg := argument(v).(type) {
	case bool:
		p.Bool = &arg
	case int64:
		p.Int = &arg
	case float64:
		p.Float = new(math.Float64bits(arg))
	case string:
		p.Text = &arg
	case []byte:
		p.Bytes = &arg
	case time.Time:
		p.Time = new(arg.UTC())
	}
	return p, p != keyPart{} && (p.Time == nil && p.Text == nil || isPlain(v))
}

func (p keyPart) argument() any {
	switch {
	case p.Bool != nil:
		return *p.Bool
	case p.Int != nil:
		return *p.Int
	case p.Float != nil:
		return math.Float64frombits(*p.Float)
	case p.Text != nil:
		return *p.Text
	case p.Bytes != nil:
		return *p.Bytes
	}
	return p.Time
}

// after adds a term for the rows past a saved key.
func (q *selection) after(position []byte) error {
	parts, err := keyFormat.Decode(position)
	if err != nil {
		return err
	}
	if len(parts) != len(q.key) {
		return fmt.Errorf("the checkpoint's key has %d columns, not %d", len(parts), len(q.key))
	}
	var term string
	for i, part := range parts {
		name := q.quote(q.key[i])
		if term += name + " > " + q.bind(part.argument()); i < len(parts)-1 {
			term += " OR " + name + " = " + q.bind(part.argument()) + " AND ("
		}
	}
	q.terms = append(q.terms, term+strings.Repeat(")", len(parts)-1))
	return nil
}
