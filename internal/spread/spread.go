// Package spread splits a barrier's results into parts, so that the step after it can run on many machines.
//
// A [barrier.Divider] lets each part make its own results. Any other barrier's are made once,
// into a spill file of which each part reads a range.
package spread

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Results is the source of a barrier's results in a restartable run, and an [extractor.Splitter].
type Results struct {
	Name   string
	Bound  barrier.Bound
	Env    barrier.Env
	Sealed []loader.Position
}

// A part has a share of input 0, or else a range of the results.
type part struct {
	Number int             `json:"number,omitempty"`
	Share  loader.Position `json:"share,omitempty"`
	Range  *rowRange       `json:"range,omitempty"`
}

var partFormat = stored.Format[part]{Name: "part of a barrier's results", Version: 1}

// Schema implements [extractor.Source].
func (r Results) Schema() rows.Schema { return r.Env.Schema }

// Close implements [extractor.Source]. The files are the barrier's to remove.
func (Results) Close(context.Context) error { return nil }

// Split implements [extractor.Splitter].
func (r Results) Split(ctx context.Context, n int) (parts [][]byte, err error) {
	if r.Bound.Batched {
		return nil, nil
	}
	state, err := r.Bound.Start(ctx, r.Env)
	if err != nil {
		return nil, err
	}
	defer func() { err = errs.Also(err, state.Close(context.WithoutCancel(ctx), true)) }()
	if divider, ok := state.(barrier.Divider); ok {
		shares, err := divider.Divide(r.Sealed, n)
		if err != nil {
			return nil, err
		}
		if len(shares) > 1 {
			for i, share := range shares {
				parts = append(parts, partFormat.Encode(part{Number: i + 1, Share: share}))
			}
			return parts, nil
		}
	}
	whole, err := state.Results(ctx, r.Sealed)
	if err != nil {
		return nil, err
	}
	ranges, err := r.store(ctx, barrier.BatchesOf(whole), n)
	for _, own := range ranges {
		parts = append(parts, partFormat.Encode(part{Range: &own}))
	}
	return parts, errs.Also(err, whole.Close(context.WithoutCancel(ctx)))
}

// Scan implements [extractor.Source]. Each scan has a state of its own, since they may run at once.
func (r Results) Scan(ctx context.Context, scan extractor.Scan) (_ extractor.Cutter, err error) {
	var p part
	if scan.Part != nil {
		if p, err = partFormat.Decode(scan.Part); err != nil {
			return nil, err
		}
		scan.Part = nil
	}
	if p.Range != nil {
		return barrier.ResultsAfter(p.Range.From, r.Name, r.Schema(), p.Range.batches(r.Env)).Scan(ctx, scan)
	}
	state, err := r.Bound.Start(ctx, r.Env)
	if err != nil {
		return nil, err
	}
	c := &cutter{ctx: context.WithoutCancel(ctx), state: state}
	if c.source, err = r.open(ctx, state, p); err == nil {
		c.Cutter, err = c.source.Scan(ctx, scan)
	}
	if err != nil {
		return nil, errs.Also(err, c.Close())
	}
	return c, nil
}

func (r Results) open(ctx context.Context, state barrier.State, p part) (extractor.Source, error) {
	if p.Share == nil {
		return state.Results(ctx, r.Sealed)
	}
	sealed := slices.Clone(r.Sealed)
	sealed[0] = p.Share
	own, err := state.Results(ctx, sealed)
	if err != nil {
		return nil, err
	}
	// Every share numbers its rows from 1, and a loader may make ids of their places.
	return barrier.Results(fmt.Sprintf("%s, part %d", r.Name, p.Number), r.Schema(), barrier.BatchesOf(own)), nil
}

// A cutter closes what was opened for its scan.
type cutter struct {
	extractor.Cutter
	ctx    context.Context //nolint:containedctx // Close takes none
	source extractor.Source
	state  barrier.State
}

func (c *cutter) Close() (err error) {
	if c.Cutter != nil {
		err = c.Cutter.Close()
	}
	if c.source != nil {
		err = errors.Join(err, c.source.Close(c.ctx))
	}
	return errors.Join(err, c.state.Close(c.ctx, true))
}
