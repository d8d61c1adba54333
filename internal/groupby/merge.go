package groupby

import (
	"context"
	"errors"
	"io"
	"math/bits"

	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

const (
	// splitBits are the top bits of a hash, which a table does not use.
	splitBits = 32
	// minGroupMemory is what one group may always hold.
	minGroupMemory = 4 << 20
)

var (
	errTooManyGroups = errors.New("the groups do not fit one table")
	errGroupTooLarge = errors.New("its values do not fit in memory; raise flow.MemoryLimit")
)

// fill adds partial groups to a table, and calls full whenever it is.
func (t *table) fill(ctx context.Context, r *spill.Reader, full func() error) error {
	var scratch rows.Arena
	return r.Each(ctx, func(chunk rows.Rows) error {
		scratch.Reset()
		if err := t.add(new(t.fromPartials(&scratch, chunk))); err != nil || t.bytes() <= t.tableMemory() {
			return err
		}
		return full()
	})
}

// merge finishes the groups of a bucket, whose hashes agree in the used bits.
func (s *state) merge(ctx context.Context, out *spill.Writer, piles []spill.Pile, used int) ([]spill.Pile, error) {
	run, err := s.mergeWhole(ctx, out, piles, used < splitBits)
	if !errors.Is(err, errTooManyGroups) {
		s.space.Release(piles...)
		return []spill.Pile{run}, err
	}
	var size int64
	for _, pile := range piles {
		size += pile.Bytes
	}
	const growth = 3 // from a pile to a table
	by := hashBits{used, min(max(bits.Len64(uint64(growth*size/int64(s.tableMemory()))), 2), bucketBits.take)}
	buckets, err := s.split(ctx, piles, by)
	if err != nil {
		return nil, err
	}
	var runs []spill.Pile
	for _, bucket := range filled(buckets) {
		own, err := s.merge(ctx, out, []spill.Pile{bucket}, used+by.take)
		if err != nil {
			return nil, err
		}
		runs = append(runs, own...)
	}
	return runs, nil
}

func (s *state) split(ctx context.Context, piles []spill.Pile, by hashBits) (_ []spill.Pile, err error) {
	t, out, buckets := s.newTable(), s.space.NewWriter(), make([]spill.Pile, 1<<by.take)
	defer func() { err = errors.Join(err, out.Close()) }()
	empty := func() error { return t.spill(ctx, out, by, buckets) }
	if err := t.fill(ctx, s.space.Drain(piles...), empty); err != nil {
		return nil, err
	}
	if err := empty(); err != nil {
		return nil, err
	}
	return buckets, out.Flush()
}

// mergeWhole takes a bucket through one table, or fails with errTooManyGroups.
func (s *state) mergeWhole(ctx context.Context, out *spill.Writer, piles []spill.Pile, canSplit bool) (_ spill.Pile, err error) {
	t := s.newTable()
	evictions := s.newEvictions(t)
	defer func() {
		for _, e := range evictions {
			err = errors.Join(err, e.close())
		}
	}()
	err = t.fill(ctx, s.space.Read(piles...), func() error {
		evictable := 0
		for _, e := range evictions {
			evictable += e.Evictable()
		}
		switch size := t.bytes(); {
		case evictable > size/2:
			return eachEviction(ctx, evictions, (*eviction).evict)
		case t.index.Len() > 1 && canSplit:
			return errTooManyGroups
		case s.holds() && int64(size) > min(max(s.env.Memory/2, minGroupMemory), maxTableMemory):
			return s.inGroup(t.firsts[0], 0, errGroupTooLarge)
		}
		return nil
	})
	if err == nil {
		err = eachEviction(ctx, evictions, (*eviction).recall)
	}
	if err != nil {
		return spill.Pile{}, err
	}
	return t.finish(ctx, out, false)
}

// An eviction sorts the values of one aggregate that do not fit in a table.
type eviction struct {
	aggregate.Evicter
	sorter sorter.Sorter
	runs   *sorter.Writer // nil until it is needed
}

func (s *state) newEvictions(t *table) (list []*eviction) {
	own := sorter.Sorter{Space: s.space, Memory: int64(s.tableMemory() / max(len(t.states), 1)), Writers: 1, Workers: 1}
	for _, states := range t.states {
		if evicter, ok := states.(aggregate.Evicter); ok {
			list = append(list, &eviction{Evicter: evicter, sorter: own})
		}
	}
	return list
}

func eachEviction(ctx context.Context, list []*eviction, do func(*eviction, context.Context) error) error {
	for _, e := range list {
		if err := do(e, ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e *eviction) evict(ctx context.Context) error {
	if e.runs == nil {
		e.runs = e.sorter.NewWriter(nil)
	}
	return e.Evict(func(values rows.Rows, key rows.Column) error {
		return e.runs.Copy(ctx, values.With(sorter.KeyColumn, key))
	})
}

func (e *eviction) recall(ctx context.Context) error {
	if e.runs == nil {
		return nil
	}
	if err := e.evict(ctx); err != nil {
		return err
	}
	sorted, err := e.runs.Sorted(ctx)
	if err != nil {
		return err
	}
	var arena rows.Arena
	for {
		values, err := nextRows(ctx, &arena, sorted)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		e.Recall(values, new(values.ColumnOrNull(sorter.KeyColumn)))
	}
}

func (e *eviction) close() error {
	if e.runs == nil {
		return nil
	}
	return e.runs.Close()
}

// nextRows builds the next batch in place of whatever the arena held.
func nextRows(ctx context.Context, a *rows.Arena, next barrier.Batches) (rows.Rows, error) {
	batch, err := next(ctx)
	if err != nil {
		return rows.Rows{}, err
	}
	a.Reset()
	return batch.Build(a, a)
}
