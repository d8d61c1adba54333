package join

import (
	"context"
	"errors"
	"io"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// A scan joins written left rows with a table, and then gives the table's unmatched rows if they are kept.
type scan struct {
	t     *table
	lefts *spill.Reader
	find  func(chunk rows.Rows) []int32
	probe *probe
	hit   []bool // by key, if unmatched right rows are kept
	row   int    // the first of the table's that may still be given as unmatched
}

func (t *table) scan(lefts *spill.Reader, find func(chunk rows.Rows) []int32) *scan {
	s := &scan{t: t, lefts: lefts, find: find, probe: new(probe)}
	if t.Kind.keeps(right) {
		s.hit = make([]bool, t.index.len)
	}
	return s
}

// next is a [barrier.Batches].
func (s *scan) next(ctx context.Context) (barrier.Batch, error) {
	for s.probe.done() {
		chunk, err := s.lefts.Next(ctx)
		if errors.Is(err, io.EOF) && s.hit != nil {
			return s.nextAlone()
		} else if err != nil {
			return barrier.Batch{}, err
		}
		s.probe = s.t.probe(chunk, s.find(chunk))
		for _, id := range s.probe.ids {
			if s.hit != nil && id >= 0 {
				s.hit[id] = true
			}
		}
	}
	pairs := s.probe.next(nil)
	return barrier.Batch{Len: pairs.len, Build: func(a, _ *rows.Arena) (rows.Rows, error) { return s.t.joined(a, pairs), nil }}, nil
}

func (s *scan) nextAlone() (barrier.Batch, error) {
	t, bytes, nulls := s.t, 0, s.t.leftNulls.Size()+4*s.t.leftNulls.Entries()
	var at []int32
	for ; s.row < len(t.ids) && len(at) < t.partners.most && bytes < maxChunkBytes; s.row++ {
		if id := t.ids[s.row]; id == unmatched || !s.hit[id] {
			at, bytes = append(at, int32(s.row)), bytes+nulls+t.partners.widths[s.row]
		}
	}
	if at == nil {
		return barrier.Batch{}, io.EOF
	}
	return barrier.Batch{Len: len(at), Build: func(a, _ *rows.Arena) (rows.Rows, error) { return t.alone(a, at), nil }}, nil
}
