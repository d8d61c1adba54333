package run

import (
	"context"
	"io"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/rows"
)

// narrow decides whether a cursor's bound goes to its source, which would leave out null cursors.
func (r *run) narrow(ctx context.Context) error {
	cursor, head := r.plan.Cursor()
	if cursor == nil || cursor.Since(r.sources[head.ID].Schema()) == nil {
		return nil
	}
	if _, tracker := head.Extractor.(extractor.Tracker); !tracker && r.readOnce(&plan.Segment{Head: head}) {
		return nil
	}
	nulls, err := mayGive(ctx, head.Extractor, rows.Condition{Column: cursor.Column(), Test: rows.IsNull})
	r.state.Narrowed = !nulls
	return head.Blame(err)
}

// mayGive reports whether a source gives anything at all when it is asked for the rows that meet a
// condition. So it reads at most one piece of a source that takes no notice.
func mayGive(ctx context.Context, from extractor.Extractor, c rows.Condition) (gives bool, err error) {
	scan := extractor.Scan{Columns: rows.Only(c.Column), Where: []rows.Condition{c}}
	err = Probe(ctx, from, scan, false, func(d extractor.Decoded, fault error) (bool, error) {
		gives = fault != nil || d.Len() > 0
		return !gives, nil //nolint:nilerr // the flow's own scan reports the fault
	})
	return gives, err
}

// Probe opens a source apart from any run, and visits the pieces of a scan for as long as visit asks for more.
// If survey is set, it first ends any guess at the types.
func Probe(ctx context.Context, from extractor.Extractor, scan extractor.Scan, survey bool, visit func(extractor.Decoded, error) (more bool, _ error)) (err error) {
	source, err := from.Open(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { err = errs.Also(err, source.Close(context.WithoutCancel(ctx))) }()
	if guesser, ok := source.(extractor.Guesser); ok && survey {
		if err := guesser.Survey(ctx, scan, 1); err != nil {
			return err
		}
	}
	cutter, err := source.Scan(ctx, scan)
	if err != nil {
		return err
	}
	defer func() { err = errs.Also(err, cutter.Close()) }()
	for ctx.Err() == nil {
		piece, err := cutter.Cut(ctx, extractor.Memory{Scratch: new(rows.Arena)})
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return nil
		} else if err != nil {
			return err
		}
		if more, err := visit(piece.Decode()); err != nil || !more {
			return err
		}
	}
	return context.Cause(ctx)
}

// countPassed lets a cursor look at the rows that its source has left out.
func (r *run) countPassed(ctx context.Context, e *batch.StepExecution) error {
	cursor, head := r.plan.Cursor()
	if cursor == nil {
		return nil
	}
	e.SetPhase("counting the old rows of " + head.Extractor.String())
	return head.Blame(cursor.Count(ctx, r.sources[head.ID], r.state.Tallies[head.ID].Skipped))
}

// continuing reports whether the source gives only its newest rows, which may lack a column that others have.
func (r *run) continuing(stage *plan.Stage) bool {
	cursor, head := r.plan.Cursor()
	return cursor != nil && cursor.Started() && (stage != head || r.state.Narrowed)
}
