package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// An Extractor reads a table or a query. See [Read] and [Query].
type Extractor struct {
	db           *sql.DB
	dialect      *Dialect
	table, query string
	args         []any
	byKey        bool
	key          []string
}

// Read reads a table or a view, in no promised order. A job that is restarted reads it again from
// the start, unless it is read [Extractor.ByKey].
func Read(db *sql.DB, table string) Extractor { return Extractor{db: db, table: table} }

// Query reads the rows of a SELECT, whose placeholders are the driver's own. It may be run more
// than once, to learn the columns' types, so it must change nothing.
func Query(db *sql.DB, query string, args ...any) Extractor {
	return Extractor{db: db, query: strings.TrimRight(query, "; \t\r\n"), args: args}
}

// ByKey reads a table in the order of some columns, which must be unique together and never null.
// A job that is restarted goes on after the key of its checkpoint.
func (r Extractor) ByKey(key ...string) Extractor {
	r.byKey, r.key = true, key
	return r
}

// Dialect says which SQL the database speaks, where its driver does not show that.
func (r Extractor) Dialect(d Dialect) Extractor {
	r.dialect = &d
	return r
}

func (r Extractor) String() string {
	switch {
	case r.query != "":
		return fmt.Sprintf("SQL query %.60q", strings.Join(strings.Fields(r.query), " "))
	case r.byKey:
		return fmt.Sprintf("SQL table %s by %q", r.table, r.key)
	}
	return "SQL table " + r.table
}

type source struct {
	reader Extractor
	database
	// from is what follows FROM, or "" for a query that must be run as it is.
	from     string
	columns  []column
	key      []string
	guessing bool
	mixed    []string // the columns that have stray values, once the guessing is over
}

// Open implements [extractor.Extractor].
func (r Extractor) Open(ctx context.Context, saved []byte) (extractor.Source, error) {
	d, err := database{r.db, r.dialect}.resolve()
	if errors.Is(err, errNoDialect) && r.query != "" {
		d.Dialect, err = &Standard, nil
	}
	if err != nil {
		return nil, err
	}
	s := &source{reader: r, database: d, guessing: d.loose}
	if err := s.findColumns(ctx); err != nil {
		return nil, err
	}
	if r.byKey {
		if err := s.checkKey(ctx); err != nil {
			return nil, err
		}
	}
	if saved != nil {
		if err := s.restore(saved); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *source) findColumns(ctx context.Context) error {
	switch {
	case s.reader.query == "":
		name, err := parseTableName(s.reader.table)
		if err != nil {
			return err
		}
		s.from = s.spell(name)
	case s.nests:
		s.from = "(" + s.reader.query + "\n) AS q"
	}
	err := s.patiently(ctx, func() (err error) {
		if s.from == "" {
			s.columns, err = s.peek(ctx, s.reader.query, s.reader.args...)
		} else {
			s.columns, err = s.describe(ctx, s.db, noRowsOf(s.from), s.reader.args...)
		}
		return err
	})
	for i, c := range s.columns {
		if s.find(c.name) < i {
			return fmt.Errorf("two columns are named %q: give one another name with AS", c.name)
		}
	}
	return err
}

func (s *source) find(name string) int {
	return slices.IndexFunc(s.columns, func(c column) bool { return c.name == name })
}

// checkKey lets the database judge, since its collation decides which keys are the same.
func (s *source) checkKey(ctx context.Context) error {
	if s.reader.query != "" || len(s.reader.key) == 0 {
		return errors.New("ByKey needs a table, and the columns of its key")
	}
	columns, err := match(s.columns, s.reader.key)
	if err != nil {
		return err
	}
	for _, c := range columns {
		if c.declared == "ENUM" || c.declared == "SET" {
			return fmt.Errorf("column %q cannot be in the key, since it is sorted in one order and compared in another", c.name)
		}
		s.key = append(s.key, c.name)
	}
	nulls := join(s.key, " OR ", func(name string) string { return s.quote(name) + " IS NULL" })
	query := fmt.Sprintf("SELECT 1 FROM (SELECT %[1]s, COUNT(*) AS rowmill_n FROM %[2]s GROUP BY %[1]s) k WHERE rowmill_n > 1 OR %[3]s",
		s.quoteAll(s.key), s.from, nulls)
	flawed, err := s.ask(ctx, query, nil, new(int))
	if flawed {
		return fmt.Errorf("%q is no key: some rows share it, or have a null in it", s.key)
	}
	return err
}

func (s *source) Schema() rows.Schema { return schemaOf(s.columns) }

func (s *source) Close(context.Context) error { return nil }

// Guessing implements [extractor.Guesser]. The guess is that SQLite's values have their columns' types.
func (s *source) Guessing() bool { return s.guessing }

// Survey implements [extractor.Guesser]. The database does the looking.
func (s *source) Survey(ctx context.Context, scan extractor.Scan, _ int) error {
	doubted := slices.DeleteFunc(s.wanted(scan), func(c column) bool { return c.holds.Kind == entry.KindAny })
	found := make([]any, len(doubted))
	for i := range found {
		found[i] = new(sql.NullBool)
	}
	if s.guessing && len(doubted) > 0 {
		tests := join(doubted, ", ", func(c column) string { return "max(" + fmt.Sprintf(strays[c.holds.Kind], s.quote(c.name)) + ")" })
		// It must go through the table as the scan will, or a limit would keep other rows.
		query := "SELECT " + tests + " FROM (SELECT " + join(s.wanted(scan), ", ", s.nameOf) + " FROM " + s.from + s.ending(scan.Limit) + ")"
		if _, err := s.ask(ctx, query, s.reader.args, found...); err != nil {
			return err
		}
	}
	for i, c := range doubted {
		if found[i].(*sql.NullBool).Bool {
			s.mixed = append(s.mixed, c.name)
		}
	}
	s.settle()
	return nil
}

func (s *source) nameOf(c column) string { return s.quote(c.name) }

func (s *source) settle() {
	s.guessing = false
	for _, name := range s.mixed {
		s.columns[s.find(name)].holds = entry.AnyType
	}
}

// A readState is what must be the same when a read is resumed.
type readState struct {
	Columns  []string `json:"columns"` // names and types
	Mixed    []string `json:"mixed,omitempty"`
	Guessing bool     `json:"guessing,omitempty"`
}

var stateFormat = stored.Format[readState]{Name: "state of an SQL table", Version: 1}

func (s *source) state() readState {
	state := readState{Mixed: s.mixed, Guessing: s.guessing}
	for _, c := range s.columns {
		state.Columns = append(state.Columns, fmt.Sprintf("%q %s %d", c.name, c.declared, c.places))
	}
	return state
}

// State implements [extractor.Resumable].
func (s *source) State() ([]byte, error) {
	if s.key == nil {
		return nil, nil
	}
	return stateFormat.Encode(s.state()), nil
}

func (s *source) restore(saved []byte) error {
	then, err := stateFormat.Decode(saved)
	if err != nil {
		return err
	}
	if !slices.Equal(then.Columns, s.state().Columns) {
		return errors.New("the table's columns have changed since the checkpoint")
	}
	if s.mixed = then.Mixed; !then.Guessing {
		s.settle()
	}
	return nil
}
