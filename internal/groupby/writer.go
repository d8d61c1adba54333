package groupby

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// bucketBits choose the bucket of a writer's group. They start with those that choose its
// table, so no two tables share a bucket.
var bucketBits = hashBits{take: 6}

// divideSize is the size from which one table would keep the commits waiting.
const divideSize = 256 << 10

// A writer groups one partition.
type writer struct {
	*state
	out     *spill.Writer
	next    int64 // ordinal
	tables  []*table
	divided atomic.Bool              // there are several tables
	known   atomic.Pointer[snapshot] // of the only table, while most keys are found in it
	crew    *crew                    // or nil, while it rests

	saved loader.Position // or nil
	// Since the last checkpoint:
	buckets []spill.Pile
	rows    spill.Pile
}

func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	kept, values := w.evaluate(scratch, chunk, fail)
	b := w.prepare(scratch, kept, values)
	if b.partial || w.sparse.Load() || !w.hasIntegerKey(kept) {
		b.encode(scratch, &w.grouping)
	}
	var portions []portion
	if w.divided.Load() {
		portions = w.divide(scratch, &b)
	} else if known := w.known.Load(); known != nil && len(b.hashes) > 0 {
		b.guess = known.guess(scratch, &b)
	}
	var whole rows.Rows
	if w.store != nil {
		whole = w.store(chunk.In(scratch))
	}
	return func(ctx context.Context, _ loader.Receipt) error {
		base := w.next
		w.next += int64(kept.Len())
		if err := w.storeRows(ctx, whole, base); err != nil {
			return err
		}
		if !w.divided.Load() {
			b.base = base
			return w.addAlone(ctx, &b)
		}
		if portions == nil {
			portions = w.divide(scratch, &b)
		}
		return w.send(ctx, portions, base)
	}, nil
}

func (w *writer) storeRows(ctx context.Context, chunk rows.Rows, base int64) error {
	if chunk.Len() == 0 {
		return nil
	}
	ordinals := rows.Alloc[int64](chunk.Arena(), chunk.Len())
	for i := range ordinals {
		ordinals[i] = base + int64(i)
	}
	return w.out.Append(ctx, &w.rows, chunk.With(ordinalColumn, rows.FixedColumn(entry.Int64Type, ordinals, nil)))
}

// addAlone adds to the only table, and divides that into several once it is large.
func (w *writer) addAlone(ctx context.Context, b *batch) error {
	only, before := w.tables[0], w.tables[0].index.Len()
	if err := w.addTo(ctx, only, b); err != nil {
		return err
	}
	var known *snapshot
	if added := only.index.Len() - before; added >= 0 && added < len(b.hashes)/2 {
		known = &snapshot{only.index.Snapshot(), only.epoch}
	}
	w.known.Store(known)
	if w.tableBits.take == 0 || b.hashes == nil || b.partial || only.bytes() < min(divideSize, w.tableMemory()/2) {
		return nil
	}
	w.tables = make([]*table, 1<<w.tableBits.take)
	for k := range w.tables {
		w.tables[k] = w.newTable()
	}
	w.divided.Store(true)
	w.known.Store(nil)
	return only.partials(func(chunk rows.Rows, _ int) error {
		return w.send(ctx, w.divide(nil, new(w.fromPartials(nil, chunk))), 0)
	})
}

func (w *writer) addTo(ctx context.Context, t *table, b *batch) error {
	if err := t.add(b); err != nil || t.bytes() <= w.tableMemory() {
		return err
	}
	return t.spill(ctx, w.out, bucketBits, w.buckets)
}

func (w *writer) send(ctx context.Context, portions []portion, base int64) error {
	if w.crew == nil { // it outlives the loop whose context this is
		w.crew = startCrew(context.WithoutCancel(ctx), w.tables, w.addTo)
	}
	if w.crew.send(portions, base) {
		return nil
	}
	return w.rest()
}

func (w *writer) rest() error {
	crew := w.crew
	if w.crew = nil; crew == nil {
		return nil
	}
	return crew.stop()
}

// Checkpoint empties the tables, so that each one saves only what is new.
func (w *writer) Checkpoint(ctx context.Context) (loader.Position, error) {
	if err := w.rest(); err != nil {
		return nil, err
	}
	err := barrier.InParallel(ctx, len(w.tables), len(w.tables), func(ctx context.Context, k int) error {
		return w.tables[k].spill(ctx, w.out, bucketBits, w.buckets)
	})
	if err != nil {
		return nil, err
	}
	return w.save(ctx, nil)
}

// Finish goes straight to the results if the tables hold all the groups that there are.
func (w *writer) Finish(ctx context.Context) (loader.Position, error) {
	if err := w.rest(); err != nil {
		return nil, err
	}
	if w.env.Partitions > 1 || w.saved != nil || slices.ContainsFunc(w.buckets, hasRows) {
		return w.Checkpoint(ctx)
	}
	runs := make([]spill.Pile, len(w.tables))
	err := barrier.InParallel(ctx, len(runs), len(runs), func(ctx context.Context, k int) (err error) {
		runs[k], err = w.tables[k].finish(ctx, w.out, len(runs) == 1)
		return err
	})
	if err != nil {
		return nil, err
	}
	return w.save(ctx, runs)
}

func (w *writer) Close() error {
	_ = w.rest() // the run has failed already, or Finish has reported it
	w.tables = nil
	w.known.Store(nil)
	return w.out.Close()
}
