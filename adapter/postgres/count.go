package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/stored"
)

// A stamp says that the rows below a floor were counted in a snapshot.
type stamp struct {
	Snapshot string `json:"snapshot"`
	Floor    int64  `json:"floor"` // a number, or a time in microseconds
}

var stampFormat = stored.Format[stamp]{Name: "count of a PostgreSQL table", Version: 1}

var cursorTypes = map[uint32]string{
	pgtype.Int2OID: "int2", pgtype.Int4OID: "int4", pgtype.Int8OID: "int8",
	pgtype.DateOID: "date", pgtype.TimestampOID: "timestamp", pgtype.TimestamptzOID: "timestamptz",
}

// Count implements [extractor.Counter], for a cursor that is an integer, a date or a timestamp.
func (s *source) Count(ctx context.Context, c extractor.Census) (counted extractor.Counted, err error) {
	i := slices.IndexFunc(s.readings, func(r reading) bool { return r.name == c.Column })
	if i < 0 || cursorTypes[s.readings[i].oid] == "" {
		return counted, errors.ErrUnsupported
	}
	h, column, whole := horizon{Type: cursorTypes[s.readings[i].oid]}, quote(c.Column), *s
	whole.terms = []string{column + " < " + h.constant(c.To), h.finite(c.Column)}
	if !c.From.IsNull() {
		whole.terms = append(whole.terms, column+" >= "+h.constant(c.From))
	}
	w, err := whole.where(ctx, s.keeper, c.Where)
	if err != nil {
		return counted, err
	}
	written, err := h.writtenSince(c)
	if err != nil {
		return counted, err
	}
	key := column
	if h.isTime() {
		key = "floor(extract(epoch FROM " + column + ") * 1000)::bigint"
	}
	query := fmt.Sprintf("SELECT (%s %% %d + %[2]d) %% %[2]d::bigint, count(*), %s FROM %s%s GROUP BY 1",
		key, extractor.Buckets, h.number("(min("+column+") FILTER (WHERE "+written+"))"), s.from, w)
	result, err := s.keeper.start(ctx, query, w.args, []int16{pgx.BinaryFormatCode})
	if err != nil {
		return counted, err
	}
	counted.Rows = map[int]int64{}
	var lowest []int64
	for result.NextRow() {
		row := result.Values()
		if counted.Rows[int(be.Uint64(row[0]))] = int64(be.Uint64(row[1])); row[2] != nil {
			lowest = append(lowest, int64(be.Uint64(row[2])))
		}
	}
	if _, err := result.Close(); err != nil {
		return counted, err
	}
	if lowest != nil {
		counted.Written = h.value(slices.Min(lowest))
	}
	counted.Stamp, err = s.stamp(ctx)
	return counted, err
}

// writtenSince returns a test for the rows below a stamp's floor that its snapshot did not have.
func (h horizon) writtenSince(c extractor.Census) (string, error) {
	if c.Stamp == nil {
		return "false", nil
	}
	then, err := stampFormat.Decode(c.Stamp)
	// Once the ids have gone round, an old row may bear the same xmin as a new one.
	return fmt.Sprintf(`(SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint <= %d) AND %s < %s
		AND NOT pg_visible_in_snapshot(xmin::text::xid8, %s::pg_snapshot)`,
		int64(math.MaxUint32), quote(c.Column), h.constant(h.value(then.Floor)), literal(then.Snapshot)), err
}

// stamp returns nil unless the source is an increment of a table.
func (s *source) stamp(ctx context.Context) ([]byte, error) {
	if s.floor.IsNull() {
		return nil, nil
	}
	now := stamp{Floor: numberOf(s.floor)}
	err := s.keeper.QueryRow(ctx, "SELECT pg_current_snapshot()::text").Scan(&now.Snapshot)
	return stampFormat.Encode(now), err
}

// number turns an expression of the cursor's type into a number, or a time in microseconds.
func (h horizon) number(expression string) string {
	if h.isTime() {
		return "(extract(epoch FROM " + expression + ") * 1000000)::bigint"
	}
	return expression + "::bigint"
}

func numberOf(v entry.Value) int64 {
	if v.Kind().IsTimestamp() {
		return v.Time().UnixMicro()
	}
	return v.Int()
}

// value undoes [horizon.number].
func (h horizon) value(n int64) entry.Value {
	if h.isTime() {
		return entry.Timestamp("", time.UnixMicro(n).UTC()).Value
	}
	return entry.Int("", n).Value
}
