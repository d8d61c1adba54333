package spread

import (
	"context"
	"errors"
	"io"
	"sort"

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
	storable := barrier.Batches(func(ctx context.Context) (b barrier.Batch, err error) {
		if b, err = next(ctx); err == nil && b.Records != nil {
			err = errOwnRecords
		}
		return b, err
	})
	err = storable.Each(ctx, r.Env.Workers, func(chunk rows.Rows) error {
		if !barrier.IsPacked(chunk) {
			chunk = barrier.Visible(chunk)
		}
		if err := out.Append(ctx, &pile, chunk); err != nil {
			return err
		}
		boundaries = append(boundaries, boundary{pile.Rows, pile.Extents[0].Size})
		return nil
	})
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

func (r rowRange) batches(env barrier.Env) barrier.Batches {
	frames, at := spill.Open(env, 0).Read(spill.Pile{Extents: []spill.Extent{r.Frames}}), r.At
	return func(ctx context.Context) (barrier.Batch, error) {
		chunk, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) && at < r.To {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return barrier.Batch{}, err
		}
		n := int64(chunk.Len())
		chunk, at = chunk.Slice(int(max(r.From-at, 0)), int(min(r.To-at, n))), at+n
		return barrier.Ready(chunk), nil
	}
}
