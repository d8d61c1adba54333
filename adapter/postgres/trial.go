package postgres

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/loader"
)

// A staged load meets the table's constraints when it is published, which is too late to skip a row.
// So under a skip policy its writer has a trial: a direct load of the same rows that is never
// committed. Only what the trial takes is staged.

func (t *target) hasTrial() bool { return !t.direct && t.setup.Skipping && t.table.exists }

// A trial could otherwise wait for ever, for the rows of another load of its own flow.
const waitForRows = "SET LOCAL lock_timeout = '1min'"

// openTrial starts a partition's trial with the rows that its earlier writers have staged.
func (t *target) openTrial(ctx context.Context, partition int, earlier []stage) (_ *writer, err error) {
	direct := *t
	direct.direct = true
	if direct.session, err = connect(ctx, t.pool); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			direct.session.close()
		}
	}()
	// The trial of an owner that is paused would hold its rows for ever, and is of no more use.
	key := "hashtextextended(" + literal(fmt.Sprint("rowmill trial ", t.setup.Run, " ", partition)) + ", 0)"
	err = direct.session.run(ctx, beginWriting, waitForRows, `SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 1 AND classid::bigint << 32 | objid::bigint = `+key, "SELECT pg_advisory_xact_lock("+key+")")
	if err == nil {
		err = direct.beginDirect(ctx)
	}
	if err == nil && len(earlier) > 0 {
		err = detailed(t.applyInOrder(ctx, direct.session, t.table, earlier, 0, count(earlier)))
	}
	if err != nil {
		return nil, err
	}
	return direct.openDirect(ctx)
}

// writeTried stages those of the tuples that the trial takes.
func (w *writer) writeTried(ctx context.Context, t tuples, receipt loader.Receipt) error {
	verdict := &verdict{receipt: receipt}
	if err := w.trial.write(ctx, t, verdict); err != nil {
		return err
	}
	return w.write(ctx, t.without(verdict.refused), receipt)
}

// A verdict is the receipt of a trial, in which nothing counts as written.
type verdict struct {
	receipt loader.Receipt
	refused []int32 // in order
}

func (*verdict) Written(int) {}

func (v *verdict) Refused(row int, err error) error {
	v.refused = append(v.refused, int32(row))
	return v.receipt.Refused(row, err)
}

// applyInOrder applies the staged rows with numbers in a range. One statement takes only the last
// row of each key, in any order, so it may clash where the trial did not. Such a range is halved.
func (t *target) applyInOrder(ctx context.Context, s session, into table, stages []stage, from, to int64) error {
	statements := t.changeOf(into, stages, from, to).apply()
	if t.mode != upserting && t.mode != updating || to-from < 2 {
		return s.run(ctx, statements...)
	}
	err := s.run(ctx, append(append([]string{"SAVEPOINT chunk"}, statements...), "RELEASE chunk")...)
	if !concernsRow(err) {
		return err
	}
	if err := s.undoChunk(ctx); err != nil {
		return err
	}
	if err := t.applyInOrder(ctx, s, into, stages, from, (from+to)/2); err != nil {
		return err
	}
	return t.applyInOrder(ctx, s, into, stages, (from+to)/2, to)
}
