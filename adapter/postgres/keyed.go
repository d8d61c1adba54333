package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/stored"
)

// ByKey reads the table in the order of its primary key, so that a restarted job goes on after its
// checkpoint. The rest is then read from a newer snapshot. If rows were inserted or deleted in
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

// A keyedState is what must be the same when a read is resumed.
type keyedState struct {
	Key     []string `json:"key"`
	Columns []string `json:"columns"` // names and types
	// Odd names the columns that have odd values, once Surveyed.
	Odd      []string `json:"odd,omitempty"`
	Surveyed bool     `json:"surveyed"`
}

var stateFormat = stored.Format[keyedState]{Name: "state of a PostgreSQL table", Version: 1}

func (s *source) state() keyedState {
	state := keyedState{Key: s.key, Surveyed: !s.Guessing()}
	for _, r := range s.readings {
		state.Columns = append(state.Columns, quote(r.name)+" "+r.sql)
		if !r.holder.Equal(readingOf(r.column, false).holder) {
			state.Odd = append(state.Odd, r.name)
		}
	}
	return state
}

// State implements [extractor.Resumable].
func (s *source) State() ([]byte, error) {
	if !s.byKey {
		return nil, nil
	}
	return stateFormat.Encode(s.state()), nil
}

func (s *source) restore(saved []byte) error {
	then, err := stateFormat.Decode(saved)
	if err != nil {
		return err
	}
	if now := s.state(); !slices.Equal(then.Key, now.Key) || !slices.Equal(then.Columns, now.Columns) {
		return errors.New("the table's columns or its key have changed since the checkpoint")
	}
	if then.Surveyed {
		s.settle(then.Odd)
	}
	return nil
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

var errChanged = errors.New("rows were inserted or deleted next to the checkpoint, so the read cannot go on from it: run the job with new parameters")

// keyRange returns the condition for the rows of a part that follow a key, and its arguments.
func (s *source) keyRange(p part, after []string) (where string, args []any) {
	bind := func(value string) string {
		args = append(args, value)
		return fmt.Sprint("$", len(args))
	}
	conditions := []string{"true"}
	if p.Low != nil {
		conditions = append(conditions, quote(s.key[0])+" >= "+bind(*p.Low))
	}
	if p.High != nil {
		conditions = append(conditions, quote(s.key[0])+" < "+bind(*p.High))
	}
	if after != nil {
		conditions = append(conditions, "("+commas(s.key, quote)+") > ("+commas(after, bind)+")")
	}
	return " WHERE " + strings.Join(conditions, " AND "), args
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
