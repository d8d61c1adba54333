package groupby

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A state is a grouping in one run. It is a [barrier.State].
//
// Piles may hold a third of its memory. The tables get as much, and the rest is for their growth
// and for what is on its way out of them.
type state struct {
	grouping
	name      string
	env       barrier.Env
	space     *spill.Space
	sorter    sorter.Sorter
	tableBits hashBits // choose among a writer's tables
	// sparse means that keys are not, or no longer, left to a [hashtable.Direct].
	sparse atomic.Bool

	// store, if set, means that the input is kept, in the form that it gives.
	store func(rows.Rows) rows.Rows
	// reshape, if set, makes the barrier's results of the groups. It is called before any is read.
	reshape func(ctx context.Context, sealed outcome) (func(groups barrier.Batches) barrier.Batches, error)
}

const (
	maxTables      = 16
	minTableMemory = 32 << 10
	maxTableMemory = 1 << 30 // keeps every column within Arrow's limit
)

func newState(name string, g grouping, env barrier.Env) *state {
	space, cores := spill.Open(env, env.Memory/3), max(env.Workers/env.Partitions, 1)
	tables := min(max(cores/2, 1), maxTables) // the other cores read and encode
	s := &state{
		grouping: g, name: name, env: env, space: space,
		sorter:    sorter.Sorter{Space: space, Memory: env.Memory / 2, Writers: 1, Workers: env.Workers},
		tableBits: hashBits{take: bits.Len(uint(tables)) - 1},
	}
	s.sparse.Store(cores > directCores)
	return s
}

func (s *state) tableMemory() int {
	return int(min(max(s.env.Memory/3/int64(s.env.Workers), minTableMemory), maxTableMemory))
}

func (s *state) Open(_ context.Context, _, partition int, from loader.Position) (loader.Writer, error) {
	p := position{Next: int64(partition) << rowBits}
	if from != nil {
		var err error
		if p, err = positionFormat.Decode(from); err != nil {
			return nil, err
		}
	}
	return &writer{
		state: s, out: s.space.NewWriter(), next: p.Next, saved: from,
		tables: []*table{s.newTable()}, buckets: make([]spill.Pile, 1<<bucketBits.take),
	}, nil
}

// Seal finishes the groups.
func (s *state) Seal(ctx context.Context, _ int, finished []loader.Position) (_ loader.Position, err error) {
	var sealed outcome
	buckets := make([][]spill.Pile, 1<<bucketBits.take)
	for _, last := range finished {
		positions, err := s.history(ctx, last)
		if err != nil {
			return nil, err
		}
		for _, p := range positions {
			sealed.Runs, sealed.Rows = append(sealed.Runs, p.Runs...), append(sealed.Rows, p.Rows...)
			for k, pile := range p.Buckets {
				buckets[k] = append(buckets[k], pile)
			}
		}
	}
	out := s.space.NewWriter()
	defer func() { err = errors.Join(err, out.Close()) }()
	runs, err := s.mergeBuckets(ctx, out, buckets)
	if err != nil {
		return nil, err
	}
	sealed.Runs, sealed.Rows = filled(append(sealed.Runs, runs...)), filled(sealed.Rows)
	if len(sealed.Runs) == 0 && len(s.names) == 0 && len(s.aggregates) > 0 {
		if sealed.Runs, err = s.ofNoRows(ctx, out); err != nil {
			return nil, err
		}
	}
	return outcomeFormat.Encode(sealed), out.Flush()
}

func filled(piles []spill.Pile) []spill.Pile {
	return slices.DeleteFunc(piles, func(p spill.Pile) bool { return !hasRows(p) })
}

func (s *state) mergeBuckets(ctx context.Context, out *spill.Writer, buckets [][]spill.Pile) ([]spill.Pile, error) {
	runs := make([][]spill.Pile, len(buckets))
	err := barrier.InParallel(ctx, s.env.Workers, len(buckets), func(ctx context.Context, k int) (err error) {
		if len(buckets[k]) > 0 {
			runs[k], err = s.merge(ctx, out, buckets[k], bucketBits.take)
		}
		return err
	})
	return slices.Concat(runs...), err
}

// ofNoRows returns the one row that aggregates without a key give even then.
func (s *state) ofNoRows(ctx context.Context, out *spill.Writer) ([]spill.Pile, error) {
	t := s.newTable()
	t.firsts = []rows.Rows{rows.New(nil, 1, nil, nil)}
	for _, states := range t.states {
		states.Grow(1)
	}
	run, err := t.finish(ctx, out, true)
	return []spill.Pile{run}, err
}

func (s *state) Results(ctx context.Context, positions []loader.Position) (extractor.Source, error) {
	sealed, err := outcomeFormat.Decode(positions[0])
	if err != nil {
		return nil, err
	}
	reshape := func(groups barrier.Batches) barrier.Batches { return groups }
	if s.reshape != nil {
		if reshape, err = s.reshape(ctx, sealed); err != nil {
			return nil, err
		}
	}
	groups, err := s.inOrder(ctx, sealed.Runs)
	if err != nil {
		return nil, err
	}
	return barrier.Results(s.name, s.env.Schema, reshape(groups)), nil
}

func (s *state) inOrder(ctx context.Context, runs []spill.Pile) (barrier.Batches, error) {
	if len(runs) == 1 {
		return s.space.Drain(runs[0]).NextBatch, nil
	}
	return s.sorter.Merge(ctx, runs)
}

func (s *state) Close(ctx context.Context, keepStaged bool) error {
	return s.space.Close(ctx, keepStaged)
}
