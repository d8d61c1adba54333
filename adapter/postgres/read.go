package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// Read reads a table or a view, in no promised order. The partitions of a run share a table by its
// pages, and all see one snapshot. A job that is restarted reads it again from the start, unless
// it is read [Extractor.ByKey].
func Read(pool *pgxpool.Pool, table string) Extractor {
	return Extractor{pool: pool, table: table}
}

// Query reads the rows of a SELECT, in a read-only transaction. The arguments fill $1, $2 and so on.
// It may be run twice on one snapshot, the first time to settle the columns' types.
func Query(pool *pgxpool.Pool, query string, args ...any) extractor.Extractor {
	return Extractor{pool: pool, query: strings.TrimRight(query, "; \t\r\n"), args: args}
}

// An Extractor reads a table. See [Read].
type Extractor struct {
	pool         *pgxpool.Pool
	table, query string
	args         []any
	byKey        bool
	terms        []string    // that the rows of an increment meet
	floor        entry.Value // below which no later increment looks
}

func (r Extractor) String() string {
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

// The server cannot see the deadlock if a reader queues behind a change that waits for the keeper's lock.
const waitBriefly = "SET LOCAL lock_timeout = '30s'"

func joinSnapshot(id string) string { return "SET TRANSACTION SNAPSHOT " + literal(id) }

// Open implements [extractor.Extractor].
func (r Extractor) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	var then readState
	if saved != nil {
		if then, err = stateFormat.Decode(saved); err != nil {
			return nil, err
		}
	}
	keeper, err := connect(ctx, r.pool)
	if err != nil {
		return nil, err
	}
	s := &source{Extractor: r, keeper: keeper, from: "(" + r.query + "\n) AS q"}
	err = batch.Retry(3).If(func(err error) bool { return errors.Is(err, errRewritten) }).Do(ctx, func() error { return s.open(ctx, then.Snapshot) })
	if err == nil && saved != nil {
		err = s.restore(then)
	}
	if err != nil {
		keeper.close()
		return nil, err
	}
	return s, nil
}

type source struct {
	Extractor
	keeper   session // holds the snapshot, and the locks that keep the tables as they are
	snapshot string
	from     string
	paged    bool     // its rows have a ctid
	key      []string // if it is read by key
	readings []reading
}

// open takes a new snapshot, unless it is given one to join.
func (s *source) open(ctx context.Context, snapshot string) error {
	begin := []string{beginReading}
	if snapshot != "" {
		begin = append(begin, waitBriefly, joinSnapshot(snapshot))
	}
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
	if err := s.checkArguments(ctx); err != nil {
		return err
	}
	if !s.paged && snapshot == "" {
		if err := s.lockTables(ctx); err != nil {
			return err
		}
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

var errRewritten = errors.New("one of its tables was truncated, rewritten or created anew as the read began")

// lockTables locks the tables of a view or a query, which can be done only after the snapshot is taken.
// One that was rewritten in between would look empty, so then it ends the transaction.
func (s *source) lockTables(ctx context.Context) error {
	if _, err := s.keeper.row(ctx, "SELECT * FROM "+s.from+" LIMIT 0", s.args); err != nil {
		return err
	}
	// The catalog is read in the snapshot, and the function knows the present.
	rewritten, err := s.keeper.row(ctx, `SELECT true FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation
		WHERE pid = pg_backend_pid() AND locktype = 'relation'
			AND (c.oid IS NULL OR relkind IN ('r', 'm') AND relfilenode NOT IN (0, pg_relation_filenode(c.oid)))`, nil)
	if rewritten != nil {
		return errors.Join(errRewritten, s.keeper.run(ctx, "ROLLBACK"))
	}
	return err
}

// checkArguments keeps a filter's values from standing in for arguments that a query lacks.
func (s *source) checkArguments(ctx context.Context) error {
	description, err := s.keeper.PgConn().Prepare(ctx, "", "SELECT FROM "+s.from, nil)
	if err == nil && len(description.ParamOIDs) != len(s.args) {
		return fmt.Errorf("the query takes %d arguments, and was given %d", len(description.ParamOIDs), len(s.args))
	}
	return err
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

func (s *source) selection(readings []reading, w *where, limit int64) string {
	query := "SELECT " + commas(readings, func(r reading) string { return quote(r.name) }) + " FROM " + s.from + w.String()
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
	others := each(args, func(arg any) any {
		if _, binary := arg.(binaryArg); binary {
			return nil
		}
		return arg
	})
	if err := bound.Build(s.TypeMap(), description, others); err != nil {
		return nil, err
	}
	for i, arg := range args {
		if raw, binary := arg.(binaryArg); binary {
			bound.ParamValues[i], bound.ParamFormats[i] = raw, pgtype.BinaryFormatCode
		}
	}
	return s.PgConn().ExecPrepared(ctx, "", bound.ParamValues, bound.ParamFormats, formats), nil
}

// row returns the first row of a query as text, or nil if it has none.
func (s session) row(ctx context.Context, query string, args []any) ([][]byte, error) {
	result, err := s.start(ctx, query, args, nil)
	if err != nil {
		return nil, err
	}
	found := result.Read()
	if len(found.Rows) == 0 {
		return nil, found.Err
	}
	return found.Rows[0], found.Err
}

// Guessing implements [extractor.Guesser]. The guess is that no column has odd values, such as an
// infinite date.
func (s *source) Guessing() bool {
	return slices.ContainsFunc(s.readings, func(r reading) bool { return r.oddTest != "" })
}

// Survey implements [extractor.Guesser]. The server does the looking.
func (s *source) Survey(ctx context.Context, scan extractor.Scan, _ int) error {
	odd, err := s.findOdd(ctx, scan)
	if slices.ContainsFunc(scan.Where, func(c rows.Condition) bool { return slices.Contains(odd, c.Column) }) {
		scan.Where = nil // with the column's new type, the scan will keep more rows
		odd, err = s.findOdd(ctx, scan)
	}
	if err == nil {
		s.settle(odd)
	}
	return err
}

// findOdd names the columns that have odd values in a scan's rows.
func (s *source) findOdd(ctx context.Context, scan extractor.Scan) (odd []string, err error) {
	wanted := s.wanted(scan)
	doubted := slices.DeleteFunc(slices.Clone(wanted), func(r reading) bool { return r.oddTest == "" })
	if len(doubted) == 0 {
		return nil, nil
	}
	w, err := s.where(ctx, s.keeper, scan.Where)
	if err != nil {
		return nil, err
	}
	tests := commas(doubted, func(r reading) string { return "bool_or(" + r.oddTest + ")" })
	found, err := s.keeper.row(ctx, "SELECT "+tests+" FROM ("+s.selection(wanted, w, scan.Limit)+") AS scanned", w.args)
	for i, answer := range found {
		if string(answer) == "t" {
			odd = append(odd, doubted[i].name)
		}
	}
	return odd, err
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
