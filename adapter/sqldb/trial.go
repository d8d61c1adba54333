package sqldb

import (
	"context"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A load meets the table's constraints when it is published, which is too late to skip a row.
// So under a skip policy its writer ends with a trial: a load of its rows that is rolled back.

func (t *target) hasTrial() bool { return t.setup.Skipping && (t.columns != nil || !t.createCommits) }

// A trialWriter answers for its rows only at the end, and so has no checkpoints. To keep every
// receipt would keep every chunk, so the rows take their places with them, and the last receipt serves all.
type trialWriter struct {
	*writer
	receipt loader.Receipt
}

// Encode implements [loader.Writer].
func (w *trialWriter) Encode(chunk rows.Rows, _ *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	chunk, err := w.screen(chunk, fail)
	columns := noteChunk(nil, chunk)
	chunk = withPlaces(chunk, true)
	return func(ctx context.Context, receipt loader.Receipt) error {
		w.receipt = receipt
		return w.put(ctx, chunk, columns)
	}, err
}

// Finish implements [loader.Writer].
func (w *trialWriter) Finish(ctx context.Context) (loader.Position, error) {
	if err := w.end(); err != nil || w.part.Rows == 0 {
		return partsFormat.Encode(w.parts()), err
	}
	err := w.transact(ctx, w.parts(), func(change *change) error {
		if w.load.mode != replacing { // there, other tables' keys must wait for the rows to come back
			if err := change.run(ctx, w.checkNow); err != nil {
				return err
			}
		}
		if err := change.begin(ctx); err != nil {
			return err
		}
		for _, p := range w.earlier { // whose rows have been counted as written
			if err := change.apply(ctx, p, refuseLoad); err != nil {
				return err
			}
		}
		return change.apply(ctx, w.part, func(row int64, err *rows.ValueError) error {
			w.part.Refused = append(w.part.Refused, row) // which a repeated trial then leaves out
			return w.receipt.Refused(0, err)
		})
	})
	if err != nil {
		return nil, err
	}
	w.receipt.Written(int(w.part.Rows) - len(w.part.Refused))
	return partsFormat.Encode(w.parts()), nil
}
