package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// Read reads a table or a view, in no promised order. The partitions of a run share a table by its
// pages, and all see one snapshot. A job that is restarted reads it again from the start, unless
// it is read [Reader.ByKey].
func Read(pool *pgxpool.Pool, table string) Reader {
	return Reader{pool: pool, table: table}
}

// Query reads the rows of a SELECT, in a read-only transaction. The arguments fill $1, $2 and so on.
// It may be run twice on one snapshot, the first time to settle the columns' types.
func Query(pool *pgxpool.Pool, query string, args ...any) extractor.Extractor {
	return Reader{pool: pool, query: strings.TrimRight(query, "; \t\r\n"), args: args}
}

// A Reader reads a table. See [Read].
type Reader struct {
	pool         *pgxpool.Pool
	table, query string
	args         []any
	byKey        bool
}

func (r Reader) String() string {
	switch {
	case r.query != "":
		return fmt.Sprintf("PostgreSQL query %.60q", strings.Join(strings.Fields(r.query), " "))
	case r.byKey:
		return "PostgreSQL table " + r.table + " by key"
	}
	return "PostgreSQL table " + r.table
}

// Without synchronized scans, a table is read from its first page each time.
const beginReading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL synchronize_seqscans = off; " + settings

// Open implements [extractor.Extractor].
func (r Reader) Open(ctx context.Context, saved []byte) (extractor.Source, error) {
	keeper, err := connect(ctx, r.pool)
	if err != nil {
		return nil, err
	}
	s := &source{Reader: r, keeper: keeper, from: "(" + r.query + "\n) AS q"}
	if err = s.open(ctx); err == nil && saved != nil {
		err = s.restore(saved)
	}
	if err != nil {
		keeper.close()
		return nil, err
	}
	return s, nil
}

type source struct {
	Reader
	keeper   session // holds the snapshot, and the locks that keep the tables as they are
	snapshot string
	from     string
	paged    bool     // its rows have a ctid
	key      []string // if it is read by key
	readings []reading
}

func (s *source) open(ctx context.Context) error {
	begin := []string{beginReading}
	if s.query == "" {
		name, err := parseTableName(s.table)
		if err != nil {
			return err
		}
		s.from = name.String()
		err = s.keeper.QueryRow(ctx, "SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = $1::text::regclass", s.from).Scan(&s.paged)
		if err != nil {
			return err
		}
		if s.paged { // before the snapshot is taken, to which a table that is rewritten later looks empty
			begin = append(begin, "LOCK TABLE "+s.from+" IN ACCESS SHARE MODE")
		}
	}
	if err := s.keeper.run(ctx, begin...); err != nil {
		return err
	}
	columns, err := s.keeper.describe(ctx, "SELECT * FROM "+s.from)
	if err != nil {
		return err
	}
	for _, c := range columns {
		if slices.ContainsFunc(s.readings, func(r reading) bool { return r.name == c.name }) {
			return fmt.Errorf("two columns are named %q: give one another name with AS", c.name)
		}
		s.readings = append(s.readings, readingOf(c, false))
	}
	if s.byKey {
		if err := s.findKey(ctx); err != nil {
			return err
		}
	}
	return s.keeper.QueryRow(ctx, "SELECT pg_export_snapshot()").Scan(&s.snapshot)
}

func (s *source) Schema() rows.Schema {
	return rows.NewSchema(each(s.readings, func(r reading) entry.Field { return entry.Field{Name: r.name, Type: r.holder} })...)
}

func (s *source) Close(context.Context) error {
	s.keeper.close()
	return nil
}

func (s *source) wanted(scan extractor.Scan) []reading {
	return slices.DeleteFunc(slices.Clone(s.readings), func(r reading) bool { return !scan.Columns.Has(r.name) })
}

func (s *source) selection(readings []reading, where string, limit int64) string {
	query := "SELECT " + commas(readings, func(r reading) string { return quote(r.name) }) + " FROM " + s.from + where
	if s.byKey {
		query += " ORDER BY " + commas(s.key, quote)
	}
	if limit > 0 {
		query += fmt.Sprint(" LIMIT ", limit)
	}
	return query
}

// start sends a query whose columns are to come in the given formats.
func (s session) start(ctx context.Context, query string, args []any, formats []int16) (*pgconn.ResultReader, error) {
	description, err := s.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	var bound pgx.ExtendedQueryBuilder
	if err := bound.Build(s.TypeMap(), description, args); err != nil {
		return nil, err
	}
	return s.PgConn().ExecPrepared(ctx, "", bound.ParamValues, bound.ParamFormats, formats), nil
}

// Guessing implements [extractor.Guesser]. The guess is that no column has odd values, such as an
// infinite date.
func (s *source) Guessing() bool {
	return slices.ContainsFunc(s.readings, func(r reading) bool { return r.oddTest != "" })
}

// Survey implements [extractor.Guesser]. The server does the looking.
func (s *source) Survey(ctx context.Context, scan extractor.Scan, _ int) error {
	wanted := s.wanted(scan)
	doubted := slices.DeleteFunc(slices.Clone(wanted), func(r reading) bool { return r.oddTest == "" })
	var odd []string
	if len(doubted) > 0 {
		tests := commas(doubted, func(r reading) string { return "bool_or(" + r.oddTest + ")" })
		result, err := s.keeper.start(ctx, "SELECT "+tests+" FROM ("+s.selection(wanted, "", scan.Limit)+") AS scanned", s.args, nil)
		if err != nil {
			return err
		}
		found := result.Read()
		if found.Err != nil {
			return found.Err
		}
		for i, r := range doubted {
			if string(found.Rows[0][i]) == "t" {
				odd = append(odd, r.name)
			}
		}
	}
	s.settle(odd)
	return nil
}

// settle ends the guessing, given the columns that have odd values.
func (s *source) settle(odd []string) {
	for i, r := range s.readings {
		if slices.Contains(odd, r.name) {
			s.readings[i] = readingOf(r.column, true)
		}
		s.readings[i].oddTest = ""
	}
}
