package groupby

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
)

// A crew fills several tables at once, each on a goroutine of its own and with its own keys.
type crew struct {
	queues  []chan portion
	errs    []error
	failed  atomic.Bool
	working sync.WaitGroup
}

// A portion is one table's part of a batch, in memory of its own.
type portion struct {
	batch
	arena *rows.Arena // nil if the portion is empty
}

var portionArenas = sync.Pool{New: func() any { return new(rows.Arena) }}

func (s *state) divide(a *rows.Arena, b *batch) []portion {
	b.encode(a, &s.grouping)
	portions := make([]portion, 1<<s.tableBits.take)
	for k, at := range s.tableBits.deal(a, b.hashes) {
		if len(at) > 0 {
			arena := portionArenas.Get().(*rows.Arena)
			portions[k] = portion{b.take(arena, at), arena}
		}
	}
	return portions
}

func startCrew(ctx context.Context, tables []*table, add func(context.Context, *table, *batch) error) *crew {
	const queued = 4
	c := &crew{errs: make([]error, len(tables))}
	for k, t := range tables {
		queue := make(chan portion, queued)
		c.queues = append(c.queues, queue)
		c.working.Go(func() {
			for s := range queue {
				if !c.failed.Load() {
					if c.errs[k] = barrier.Catch(func() error { return add(ctx, t, &s.batch) }); c.errs[k] != nil {
						c.failed.Store(true)
					}
				}
				s.arena.Reset()
				portionArenas.Put(s.arena)
			}
		})
	}
	return c
}

// send hands over a batch's portions, and reports whether all is well so far.
func (c *crew) send(portions []portion, base int64) bool {
	for k, s := range portions {
		if s.base = base; s.arena != nil {
			c.queues[k] <- s
		}
	}
	return !c.failed.Load()
}

// stop returns once all that was sent is in the tables.
func (c *crew) stop() error {
	for _, queue := range c.queues {
		close(queue)
	}
	c.working.Wait()
	return errors.Join(c.errs...)
}
