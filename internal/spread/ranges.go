package spread

import (
	"context"
	"errors"
	"io"
	"sort"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// A rowRange is the results from From up to To. They are in Frames, whose first row is At.
type rowRange struct {
	Frames spill.Extent `json:"frames"`
	At     int64        `json:"at"`
	From   int64        `json:"from"`
	To     int64        `json:"to"`
}

// A boundary is where a frame starts or ends.
type boundary struct{ row, offset int64 }

var errOwnRecords = errors.New("the results have places and failures of their own, which a file would lose")

type pending struct {
	arena rows.Arena
	batch barrier.Batch
	built rows.Rows
}

// store writes the results to one file, and returns up to n ranges of equal length.
// It returns none for results that it cannot store.
func (r Results) store(ctx context.Context, next barrier.Batches, n int) (ranges []rowRange, err error) {
	if next == nil {
		return nil, nil
	}
	out := spill.Open(r.Env, 0).NewWriter()
	defer func() { err = errs.Also(err, out.Close()) }()
	var pile spill.Pile
	boundaries := []boundary{{}}
	err = batch.Loop[pending]{
		Workers: r.Env.Workers,
		Cut: func(ctx context.Context, p *pending) (err error) {
			if p.batch, err = next(ctx); err == nil && p.batch.Records != nil {
				return errOwnRecords
			}
			return err
		},
		Stages: []batch.Stage[pending]{{Run: build}},
		Commit: func(ctx context.Context, p *pending) error {
			if err := out.Append(ctx, &pile, p.built); err != nil || p.built.Len() == 0 {
				return err
			}
			boundaries = append(boundaries, boundary{pile.Rows, pile.Extents[0].Size})
			return nil
		},
	}.Run(ctx)
	if errors.Is(err, errOwnRecords) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	count := min(int64(n), pile.Rows)
	for i := range count {
		from, to := pile.Rows*i/count, pile.Rows*(i+1)/count
		start := boundaries[sort.Search(len(boundaries), func(k int) bool { return boundaries[k].row > from })-1]
		end := boundaries[sort.Search(len(boundaries), func(k int) bool { return boundaries[k].row >= to })]
		frames := spill.Extent{File: pile.Extents[0].File, Offset: start.offset, Size: end.offset - start.offset}
		ranges = append(ranges, rowRange{frames, start.row, from, to})
	}
	return ranges, out.Flush()
}

func build(_ context.Context, p *pending, _ func() error) (err error) {
	p.arena.Reset()
	if p.built = (rows.Rows{}); p.batch.Len == 0 {
		return nil
	}
	if p.built, err = p.batch.Build(&p.arena, &p.arena); err == nil && !barrier.IsPacked(p.built) {
		p.built = barrier.Visible(p.built)
	}
	return err
}

func (r rowRange) batches(env barrier.Env) barrier.Batches {
	frames, at := spill.Open(env, 0).Read(spill.Pile{Extents: []spill.Extent{r.Frames}}), r.At
	return func(ctx context.Context) (barrier.Batch, error) {
		chunk, err := frames.Next(ctx)
		if err == io.EOF && at < r.To { //nolint:errorlint // as the reader has it
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return barrier.Batch{}, err
		}
		n := int64(chunk.Len())
		chunk, at = chunk.Slice(int(max(r.From-at, 0)), int(min(r.To-at, n))), at+n
		return barrier.Batch{Len: chunk.Len(), Build: func(_, _ *rows.Arena) (rows.Rows, error) { return chunk, nil }}, nil
	}
}
