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
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// Read reads a table or a view, in no promised order. The partitions of a run share a table by its
// pages, and all see one snapshot. A job that is restarted reads it again from the start.
func Read(pool *pgxpool.Pool, table string) extractor.Extractor {
	return reader{pool: pool, table: table}
}

// Query reads the rows of a SELECT, in a read-only transaction. The arguments fill $1, $2 and so on.
// It may be run twice on one snapshot, the first time to settle the columns' types.
func Query(pool *pgxpool.Pool, query string, args ...any) extractor.Extractor {
	return reader{pool: pool, query: strings.TrimRight(query, "; \t\r\n"), args: args}
}

type reader struct {
	pool         *pgxpool.Pool
	table, query string
	args         []any
}

func (r reader) String() string {
	if r.query != "" {
		return fmt.Sprintf("PostgreSQL query %.60q", strings.Join(strings.Fields(r.query), " "))
	}
	return "PostgreSQL table " + r.table
}

// Without synchronized scans, a table is read from its first page each time.
const beginReading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL synchronize_seqscans = off; " + settings

func (r reader) Open(ctx context.Context, _ []byte) (extractor.Source, error) {
	keeper, err := connect(ctx, r.pool)
	if err != nil {
		return nil, err
	}
	s := &source{reader: r, keeper: keeper, from: "(" + r.query + "\n) AS q"}
	if err := s.open(ctx); err != nil {
		keeper.close()
		return nil, err
	}
	return s, nil
}

type source struct {
	reader
	keeper   session // holds the snapshot, and the locks that keep the tables as they are
	snapshot string
	from     string
	paged    bool // its rows have a ctid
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
	return s.keeper.QueryRow(ctx, "SELECT pg_export_snapshot()").Scan(&s.snapshot)
}

func (s *source) Schema() rows.Schema {
	return rows.NewSchema(each(s.readings, func(r reading) entry.Field { return entry.Field{Name: r.name, Type: r.holder} })...)
}

func (s *source) Close(context.Context) error {
	s.keeper.close()
	return nil
}

// wanted returns the readings that a scan needs, and the query for them.
func (s *source) wanted(scan extractor.Scan, where string) ([]reading, string) {
	readings := slices.DeleteFunc(slices.Clone(s.readings), func(r reading) bool { return !scan.Columns.Has(r.name) })
	query := "SELECT " + commas(readings, func(r reading) string { return quote(r.name) }) + " FROM " + s.from + where
	if scan.Limit > 0 {
		query += fmt.Sprint(" LIMIT ", scan.Limit)
	}
	return readings, query
}

// start sends a query with the reader's arguments.
func (s *source) start(ctx context.Context, on session, query string, formats []int16) (*pgconn.ResultReader, error) {
	description, err := on.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	var bound pgx.ExtendedQueryBuilder
	if err := bound.Build(on.TypeMap(), description, s.args); err != nil {
		return nil, err
	}
	return on.PgConn().ExecPrepared(ctx, "", bound.ParamValues, bound.ParamFormats, formats), nil
}

// Guessing implements [extractor.Guesser]. The guess is that no column has odd values, such as an
// infinite date.
func (s *source) Guessing() bool {
	return slices.ContainsFunc(s.readings, func(r reading) bool { return r.oddTest != "" })
}

// Survey implements [extractor.Guesser]. The server does the looking.
func (s *source) Survey(ctx context.Context, scan extractor.Scan, _ int) error {
	var doubted []*reading
	for i, r := range s.readings {
		if r.oddTest != "" && scan.Columns.Has(r.name) {
			doubted = append(doubted, &s.readings[i])
		}
	}
	if len(doubted) > 0 {
		_, query := s.wanted(scan, "")
		tests := commas(doubted, func(r *reading) string { return "bool_or(" + r.oddTest + ")" })
		result, err := s.start(ctx, s.keeper, "SELECT "+tests+" FROM ("+query+") AS scanned", nil)
		if err != nil {
			return err
		}
		found := result.Read()
		if found.Err != nil {
			return found.Err
		}
		for i, r := range doubted {
			*r = readingOf(r.column, string(found.Rows[0][i]) == "t")
		}
	}
	for i := range s.readings {
		s.readings[i].oddTest = ""
	}
	return nil
}

// A part is a range of a table's pages. It names its snapshot, since in any other an updated row
// could be in two parts, or in none.
type part struct {
	Snapshot string `json:"snapshot"`
	From     int64  `json:"from"`
	To       int64  `json:"to"` // or 0 for the end
}

var partFormat = stored.Format[part]{Name: "part of a PostgreSQL table", Version: 1}

func (p part) where() string {
	switch {
	case p.To > 0:
		return fmt.Sprintf(" WHERE ctid >= '(%d,0)' AND ctid < '(%d,0)'", p.From, p.To)
	case p.From > 0:
		return fmt.Sprintf(" WHERE ctid >= '(%d,0)'", p.From)
	}
	return ""
}

// Split implements [extractor.Splitter].
func (s *source) Split(ctx context.Context, n int) ([][]byte, error) {
	if !s.paged {
		return nil, nil
	}
	var pages int64
	err := s.keeper.QueryRow(ctx, `SELECT max(pg_relation_size(relid)) / current_setting('block_size')::int
		FROM (SELECT $1::text::regclass UNION SELECT relid FROM pg_partition_tree($1::text::regclass)) AS tree(relid)`, s.from).Scan(&pages)
	if err != nil {
		return nil, err
	}
	count := max(min(int64(n), pages), 1)
	parts := make([][]byte, count)
	for i := range count {
		parts[i] = partFormat.Encode(part{s.snapshot, pages * i / count, pages * ((i + 1) % count) / count})
	}
	return parts, nil
}
