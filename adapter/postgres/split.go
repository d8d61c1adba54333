package postgres

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/internal/stored"
)

// A part is a range of a table's pages, or of its keys.
type part struct {
	// Snapshot goes with pages, since in any other an updated row could be in two parts, or in none.
	Snapshot string `json:"snapshot,omitempty"`
	From     int64  `json:"from,omitempty"`
	To       int64  `json:"to,omitempty"` // or 0 for the end

	Low  *string `json:"low,omitempty"`
	High *string `json:"high,omitempty"` // exclusive
}

var partFormat = stored.Format[part]{Name: "part of a PostgreSQL table", Version: 1}

// String tells a row's number in this part from the same in the others.
func (p part) String() string {
	switch {
	case p.From > 0:
		return fmt.Sprint(" from page ", p.From)
	case p.Low != nil:
		return " from key " + *p.Low
	}
	return ""
}

// pageRange keeps the rows of the part's pages.
func (p part) pageRange(w *where) {
	if p.From > 0 {
		w.and(fmt.Sprintf("ctid >= '(%d,0)'", p.From))
	}
	if p.To > 0 {
		w.and(fmt.Sprintf("ctid < '(%d,0)'", p.To))
	}
}

// Split implements [extractor.Splitter].
func (s *source) Split(ctx context.Context, n int) ([][]byte, error) {
	if s.byKey {
		return s.splitByKey(ctx, n)
	}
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
		parts[i] = partFormat.Encode(part{Snapshot: s.snapshot, From: pages * i / count, To: pages * ((i + 1) % count) / count})
	}
	return parts, nil
}
