package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/stored"
)

// ByKey reads the table in the order of its primary key, so that a restarted job goes on after its
// checkpoint. The rest is then read from a newer snapshot. If rows have come or gone in
// the block of rows that the checkpoint fell in, the restart fails.
func (r Reader) ByKey() Reader {
	r.byKey = true
	return r
}

func (s *source) findKey(ctx context.Context) error {
	// A key is not unique over the tables that inherit from its own.
	err := s.keeper.QueryRow(ctx, `SELECT array_agg(attname::text ORDER BY array_position(conkey, attnum))
		FROM pg_constraint JOIN pg_class t ON t.oid = conrelid JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
		WHERE contype = 'p' AND conrelid = $1::text::regclass
			AND (relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = conrelid))`, s.from).Scan(&s.key)
	if err == nil && s.key == nil {
		return errors.New("ByKey needs a table with a primary key, from which no other inherits")
	}
	return err
}

// A position is where a block of a keyed read starts. A checkpoint counts rows from there, so
// the block's keys must be the same when it is read again.
type position struct {
	After  []string `json:"after"`  // the key before the block
	Before int64    `json:"before"` // rows
	Rows   int      `json:"rows"`
	Keys   uint64   `json:"keys"` // a hash
}

var positionFormat = stored.Format[position]{Name: "position in a PostgreSQL table", Version: 1}

var errChanged = errors.New("rows have come or gone next to the checkpoint, so the read cannot go on from it: run the job with new parameters")

// keyRange keeps the rows of a part that follow a key.
func (s *source) keyRange(w *where, p part, after []string) {
	if p.Low != nil {
		w.and(quote(s.key[0]) + " >= " + w.bind(*p.Low))
	}
	if p.High != nil {
		w.and(quote(s.key[0]) + " < " + w.bind(*p.High))
	}
	if after != nil {
		w.and("(" + commas(s.key, quote) + ") > (" + commas(after, w.bindText) + ")")
	}
}

// splitByKey cuts at quantiles of the key's first column.
func (s *source) splitByKey(ctx context.Context, n int) (parts [][]byte, err error) {
	var bounds []string
	err = s.keeper.QueryRow(ctx, fmt.Sprintf(`SELECT (percentile_disc(ARRAY(SELECT i::float8 / %[1]d FROM generate_series(1, %[1]d - 1) i))
		WITHIN GROUP (ORDER BY %s))::text[] FROM %s`, n, quote(s.key[0]), s.from)).Scan(&bounds)
	var low *string
	for _, bound := range slices.Compact(bounds) {
		parts, low = append(parts, partFormat.Encode(part{Low: low, High: &bound})), &bound
	}
	return append(parts, partFormat.Encode(part{Low: low})), err
}
