package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
)

// A marker makes one bookmark. The order of its steps matters: a transaction that could write below
// the new floor must have ended before the table is read.
type marker struct {
	Extractor
	extractor.Cursor
	horizon
	from string
	then horizon
	last extractor.Bookmark
	next extractor.Bookmark
}

// Mark implements [extractor.Tracker], for a table whose cursor is an integer, a date or a timestamp.
func (r Extractor) Mark(ctx context.Context, cursor extractor.Cursor, last extractor.Bookmark) (_ extractor.Bookmark, err error) {
	if r.query != "" || r.pool == nil {
		return extractor.Bookmark{}, nil
	}
	m := &marker{Extractor: r, Cursor: cursor, last: last, next: last}
	if err := m.describe(ctx); errors.Is(err, pgx.ErrNoRows) {
		return extractor.Bookmark{}, nil
	} else if err != nil {
		return last, err
	}
	latest, err := m.measure(ctx)
	if err == nil {
		err = m.raiseFloor(ctx, latest)
	}
	if err == nil {
		err = m.listOpen(ctx)
	}
	m.next.State = horizonFormat.Encode(m.horizon)
	return m.next, err
}

const resetAdvice = ": Reset the cursor, or ResetTo a value"

func (m *marker) describe(ctx context.Context) error {
	name, err := parseTableName(m.table)
	if err != nil {
		return err
	}
	m.from = name.String()
	err = m.pool.QueryRow(ctx, `SELECT c.oid, b.typname::text,
			b.typcategory = 'N' AND attnotnull AND (relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid))
			AND EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indnkeyatts = 1 AND indkey[0] = attnum)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid JOIN pg_type b ON b.oid IN (t.oid, t.typbasetype)
		WHERE c.oid = $1::text::regclass AND relkind IN ('r', 'p') AND attname = $2 AND b.typname IN ('int2', 'int4', 'int8', 'date', 'timestamp', 'timestamptz')
			AND NOT EXISTS (SELECT FROM pg_foreign_table JOIN pg_inherits ON inhrelid = ftrelid
				WHERE inhparent = c.oid OR inhparent IN (SELECT relid FROM pg_partition_tree(c.oid)))`,
		m.from, m.Column).Scan(&m.Table, &m.Type, &m.next.Serial)
	if err == nil && m.last.State != nil {
		if m.then, err = horizonFormat.Decode(m.last.State); err == nil && m.then.Table != m.Table {
			return errors.New("it is not the table that the cursor was saved for, or it has been created anew" + resetAdvice)
		}
	}
	for _, v := range []entry.Value{m.last.Floor, m.last.High} {
		if err == nil && !v.IsNull() && v.Kind().IsTimestamp() != m.isTime() {
			return fmt.Errorf("the cursor is at %s, and column %q is of type %s"+resetAdvice, v, m.Column, m.Type)
		}
	}
	return err
}

// measure finds the highest cursor and the newest transaction, and returns the highest cursor that is not still to come.
func (m *marker) measure(ctx context.Context) (latest *int64, err error) {
	column, past := quote(m.Column), "true"
	if m.isTime() {
		past = column + " <= now()"
	}
	highest := func(among string) string {
		return m.number(fmt.Sprintf("(max(%s) FILTER (WHERE %s AND %s))", column, m.finite(m.Column), among))
	}
	// A crash may hand an id out again unless it, or a higher one, has reached the log. So Next
	// follows the rows and the last checkpoint, and not the snapshot.
	var high *int64
	var assigned, logged int64
	err = m.pool.QueryRow(ctx, fmt.Sprintf(`SELECT %s, %s, coalesce(max(%s) + 1, 0), pg_snapshot_xmax(pg_current_snapshot())::text::bigint,
			(SELECT (split_part(next_xid, ':', 1)::bigint << 32) + split_part(next_xid, ':', 2)::bigint FROM pg_control_checkpoint())
		FROM %s WHERE %s`, highest("true"), highest(past), writerID, m.from, m.fromFloor(m.Column, m.last)), pgx.QueryExecModeExec).
		Scan(&high, &latest, &m.Next, &assigned, &logged)
	if err == nil && m.then.Next > max(assigned, logged) {
		return nil, errors.New("the server is behind the one that the cursor was saved for, as after a restore" + resetAdvice)
	}
	if m.Next = max(m.Next, logged, m.then.Next); high != nil {
		m.raise(&m.next.High, *high)
	}
	return latest, err
}

// raise moves a value up to a number, or to a time in microseconds.
func (m *marker) raise(v *entry.Value, to int64) {
	if v.IsNull() || to > numberOf(*v) {
		*v = m.value(to)
	}
}

var errStillOpen = errors.New("a transaction is still open")

// raiseFloor moves the floor to an overlap below the latest cursor, once the transactions that could write
// lower have ended. It gives them a moment, and else leaves that to a later run.
func (m *marker) raiseFloor(ctx context.Context, latest *int64) error {
	open, err := m.lateWriters(ctx)
	awaited := open
	anyOpen := func(ids []string) bool {
		return slices.ContainsFunc(open, func(id string) bool { return id == prepared || slices.Contains(ids, id) })
	}
	if err == nil && len(awaited) > 0 {
		err = batch.Retry(5).Backoff(10*time.Millisecond, 100*time.Millisecond).If(func(err error) bool { return errors.Is(err, errStillOpen) }).Do(ctx, func() (err error) {
			if open, err = m.lateWriters(ctx); err == nil && anyOpen(awaited) {
				return errStillOpen
			}
			return err
		})
	}
	if err != nil && !errors.Is(err, errStillOpen) {
		return err
	}
	if m.then.Awaited != nil && !anyOpen(m.then.Awaited) {
		m.raise(&m.next.Floor, m.then.Floor)
	} else {
		m.Floor, m.Awaited = m.then.Floor, m.then.Awaited
	}
	switch {
	case latest == nil:
	case !anyOpen(awaited):
		m.raise(&m.next.Floor, m.floorBelow(*latest))
		m.Floor, m.Awaited = 0, nil
	case m.Awaited == nil:
		m.Floor, m.Awaited = m.floorBelow(*latest), append(slices.Clip(awaited), prepared)
	}
	return nil
}

func (m *marker) floorBelow(latest int64) int64 {
	const day = 24 * time.Hour
	switch {
	case m.Type == "date":
		return time.UnixMicro(latest).Add(-m.Overlap).Truncate(day).UnixMicro()
	case m.isTime():
		return latest - m.Overlap.Microseconds()
	}
	return max(latest, math.MinInt64+1+m.OverlapBy) - m.OverlapBy
}

// prepared stands for any prepared transaction, which may be an open one under a new name.
const prepared = "prepared"

// lateWriters lists the open transactions that could commit a row which the overlap does not reach.
// For a serial those that write to the table or have drawn from a sequence could, and for a time
// those that are older than the overlap, or whose age this user may not see.
func (m *marker) lateWriters(ctx context.Context) (open []string, err error) {
	could := "true"
	if m.isTime() {
		could = fmt.Sprintf("(xact_start > now() - %d * interval '1 microsecond') IS NOT TRUE", m.Overlap.Microseconds())
	} else if m.next.Serial {
		could = fmt.Sprintf(`pid IN (SELECT pid FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation WHERE mode = 'RowExclusiveLock'
			AND (relkind = 'S' OR relation = %d OR relation IN (SELECT relid FROM pg_partition_tree(%[1]d))))`, m.Table)
	}
	err = m.pool.QueryRow(ctx, `SELECT ARRAY(SELECT virtualtransaction FROM pg_locks JOIN pg_stat_activity USING (pid)
			WHERE locktype = 'virtualxid' AND datname = current_database() AND pid <> pg_backend_pid()
				AND backend_type IS DISTINCT FROM 'autovacuum worker' AND `+could+`
		UNION SELECT `+literal(prepared)+` FROM pg_prepared_xacts WHERE database = current_database())`, pgx.QueryExecModeExec).Scan(&open)
	return open, err
}

// listOpen lists the open transactions below Next. Where there are too many to list or to look
// through, it lowers Next, and the rows of the later ones wait for another run.
func (m *marker) listOpen(ctx context.Context) error {
	const mostOpen, mostTried = 10_000, 10_000_000
	var oldest int64
	if err := m.pool.QueryRow(ctx, "SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint").Scan(&oldest); err != nil {
		return err
	}
	m.Next = max(m.then.Next, min(m.Next, oldest+mostTried))
	err := m.pool.QueryRow(ctx, `SELECT ARRAY(SELECT id FROM (SELECT generate_series($1::bigint, $2::bigint - 1)) AS ids(id)
		WHERE pg_xact_status(id::text::xid8) = 'in progress' ORDER BY id LIMIT $3)`, oldest, m.Next, mostOpen).Scan(&m.horizon.Open)
	if open := m.horizon.Open; len(open) == mostOpen {
		m.Next = max(m.then.Next, open[mostOpen-1]+1)
	}
	return err
}
