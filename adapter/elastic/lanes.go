package elastic

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/rowmill/rowmill/extractor"
)

// maxLanes bounds the requests that one scan has under way.
const maxLanes = 4

// lanes reads an unsorted search as slices of whole shards, all at once. That also spares the server:
// for a page of several shards, each collects a full page, of which most is thrown away.
//
// The slices take turns of pieceSize hits, so the order depends neither on timing nor on the pages' sizes.
type lanes struct {
	pagers []*pager
	ended  []bool
}

// laneCount returns how many slices a scan reads at once.
func (s *source) laneCount(scan extractor.Scan) int {
	if scan.Part != nil || scan.Limit > 0 || s.sized || s.yields == pages || s.query.sorted || !s.query.plain {
		return 1
	}
	return min(s.state.Shards, maxLanes)
}

// newLanes reads n slices from a cursor on, which may be nil.
func newLanes(ctx context.Context, s *source, scan extractor.Scan, n int, from *cursor) (extractor.Cutter, error) {
	l := &lanes{ended: make([]bool, n)}
	for i := range n {
		var at *cursor
		if from != nil {
			at = &from.Lanes[i]
		}
		p, err := newPager(ctx, s, scan, &slice{ID: i, Max: n}, at)
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
		l.pagers = append(l.pagers, p)
	}
	return l, nil
}

func (l *lanes) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	for {
		due, cursors := -1, make([]cursor, len(l.pagers))
		for i, p := range l.pagers {
			p.prefetch()
			if cursors[i] = p.rest.from; !l.ended[i] && (due < 0 || cursors[i].Read/pieceSize < cursors[due].Read/pieceSize) {
				due = i
			}
		}
		if due < 0 {
			return nil, io.EOF
		}
		next, err := l.pagers[due].cut(ctx, memory, pieceSize-int(cursors[due].Read%pieceSize))
		if err == nil {
			next.lanes = cursors
			return next, nil
		}
		if l.ended[due] = err == io.EOF; !l.ended[due] { //nolint:errorlint // a wrapped one is a reply cut short
			return nil, err
		}
	}
}

// Measure counts hits.
func (l *lanes) Measure() (done, total int64) {
	if slices.ContainsFunc(l.pagers, func(p *pager) bool { return p.at.Total == uncounted }) {
		return 0, 0
	}
	for _, p := range l.pagers {
		own, all := p.Measure()
		done, total = done+own, total+all
	}
	return done, total
}

func (l *lanes) Close() (err error) {
	for _, p := range l.pagers {
		err = errors.Join(err, p.Close())
	}
	return err
}
