package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/stored"
)

// ByKey reads the table in the order of its primary key, so that a restarted job goes on after its
// checkpoint. The rest is then read from a newer snapshot.
func (r Extractor) ByKey() Extractor {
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

// A position is a place in a keyed read.
type position struct {
	After  []string `json:"after"`  // the key of the row before it
	Before int64    `json:"before"` // rows
}

var positionFormat = stored.Format[position]{Name: "position in a PostgreSQL table", Version: 1}

// A keyedBlock is a block that knows its rows' keys. It is an [extractor.Seeker], since the rows
// may have changed by the time a job goes on.
type keyedBlock struct {
	*block
	start position
	keys  cells // as text, with a start for each row
	width int   // of a key
}

func (b keyedBlock) Position() []byte { return positionFormat.Encode(b.start) }

func (b keyedBlock) PositionAfter(n int) []byte { return positionFormat.Encode(b.after(n)) }

func (b keyedBlock) after(n int) position {
	p := position{Before: b.start.Before + int64(n)}
	for key := (cells{data: b.keys.data, starts: []int32{b.keys.starts[n-1]}}); len(p.After) < b.width; key.starts[0] = key.end(0) {
		p.After = append(p.After, string(key.at(0)))
	}
	return p
}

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
