package run

import (
	"context"
	"io"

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
func mayGive(ctx context.Context, from extractor.Extractor, c rows.Condition) (_ bool, err error) {
	source, err := from.Open(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { err = errs.Also(err, source.Close(context.WithoutCancel(ctx))) }()
	cutter, err := source.Scan(ctx, extractor.Scan{Columns: rows.Only(c.Column), Where: []rows.Condition{c}})
	if err != nil {
		return false, err
	}
	defer func() { err = errs.Also(err, cutter.Close()) }()
	for {
		piece, err := cutter.Cut(ctx, extractor.Memory{Scratch: new(rows.Arena)})
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return false, nil
		} else if err != nil {
			return false, err
		}
		if d, fault := piece.Decode(); fault != nil || d.Len() > 0 {
			return true, nil // the flow's own scan reports the fault
		}
	}
}

// continuing reports whether the source gives only its newest rows, which may lack a column that others have.
func (r *run) continuing(stage *plan.Stage) bool {
	cursor, head := r.plan.Cursor()
	return cursor != nil && cursor.Started() && (stage != head || r.state.Narrowed)
}
