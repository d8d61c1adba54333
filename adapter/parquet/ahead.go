package parquet

import (
	"context"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/extractor"
)

const (
	maxPiecesAhead = 8
	// largePage is the size from which the other cores would run out of pieces while one decodes the page.
	largePage = 3 * pieceBytes / 4
)

// A readAhead cuts pieces before they are asked for, and starts on their large pages in the background.
type readAhead struct {
	cutter   *cutter
	queue    []*piece
	err      error // that follows the queue
	handed   int
	decoding sync.WaitGroup
}

func (r *readAhead) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	for r.err == nil && len(r.queue) <= r.lead() {
		var p *piece
		if p, r.err = r.cutter.next(ctx); r.err == nil {
			r.queue = append(r.queue, p)
			r.start(p)
		}
	}
	if len(r.queue) == 0 {
		err := r.err
		r.err = nil
		return nil, err
	}
	p := r.queue[0]
	p.memory, r.queue, r.handed = memory, slices.Delete(r.queue, 0, 1), r.handed+1
	return p, nil
}

// lead gains one piece for each that is taken, so that a flow that stops early reads little.
func (r *readAhead) lead() int {
	if r.cutter.openBytes() > maxOpenBytes {
		return 0
	}
	return min(r.handed, maxPiecesAhead)
}

func (r *readAhead) start(p *piece) {
	for _, s := range p.allSpans() {
		if s.from == 0 && s.large() && len(r.queue) > 1 {
			s.retain()
			r.decoding.Go(func() {
				defer s.release()
				s.offer()
			})
		}
	}
}

// Measure counts rows, including those of the row groups that it passed over.
func (r *readAhead) Measure() (done, total int64) {
	c := r.cutter
	if len(r.queue) > 0 {
		return r.queue[0].position - c.first, c.left.To - c.first
	}
	return c.left.From - c.first, c.left.To - c.first
}

func (r *readAhead) Close() error {
	r.decoding.Wait()
	return r.cutter.Close()
}
