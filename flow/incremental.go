package flow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/increment"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/run"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/transformer"
)

// A Cursor keeps, in a repository, how far an incremental flow has delivered its source.
type Cursor struct{ spec increment.Cursor }

// NewCursor describes the cursor that a repository holds under a name. The column's values grow as
// rows are written: they are numbers, dates or timestamps, or text that spells them.
func NewCursor(repository batch.Repository, name, column string) Cursor {
	return Cursor{increment.Cursor{
		Cursor:     extractor.Cursor{Column: column, Overlap: time.Hour, OverlapBy: 10_000},
		Repository: repository, Name: name, Remember: 1_000_000,
	}}
}

// Overlap sets how far a new row's time may lie below the highest that was delivered. The default is an hour.
func (c Cursor) Overlap(d time.Duration) Cursor {
	c.spec.Overlap = d
	return c
}

// OverlapBy is [Cursor.Overlap] for a column of numbers. The default is 10,000.
func (c Cursor) OverlapBy(n int64) Cursor {
	c.spec.OverlapBy = n
	return c
}

// Key makes these columns and the cursor identify a row. By default all columns do,
// so that a row which changes within the overlap is delivered again.
func (c Cursor) Key(column string, more ...string) Cursor {
	c.spec.Key = slices.Compact(slices.Sorted(slices.Values(append([]string{column}, more...))))
	return c
}

// Remember sets how many rows of the overlap the repository may hold, at about 12 bytes each.
// A run that needs more fails before it publishes. The default is a million.
func (c Cursor) Remember(rows int) Cursor {
	c.spec.Remember = rows
	return c
}

// IgnoreLate passes over new rows whose cursor lies below the overlap. By default a run counts
// the rows there, and fails before it publishes if it notices new ones.
func (c Cursor) IgnoreLate() Cursor {
	c.spec.IgnoreLate = true
	return c
}

// Value returns the highest cursor that has been delivered, as an int64 or a timestamp, or null.
func (c Cursor) Value(ctx context.Context) (entry.Value, error) { return c.spec.Value(ctx) }

// Reset makes the next run deliver every row. It abandons an unfinished run.
func (c Cursor) Reset(ctx context.Context) error { return c.spec.Set(ctx, nil) }

// ResetTo is like [Cursor.Reset] for the rows whose cursor is at least from, or null.
func (c Cursor) ResetTo(ctx context.Context, from any) error { return c.spec.Set(ctx, from) }

// Abandon gives up a run that failed while it published, so that the next reads its rows anew.
// A target that had published gets them twice. The next run removes what it had staged; [Flow.Abandon] does so at once.
func (c Cursor) Abandon(ctx context.Context) error { return c.spec.Abandon(ctx) }

// Incremental keeps the rows that no earlier run with this cursor has delivered, including ties and
// rows that were committed late. It comes right after [Extract]. A row that is deleted from the source
// goes unseen, so mark it as deleted instead, and move its cursor.
//
// [Flow.Run] moves the cursor once every load has published, also across a crash, and returns
// [batch.ErrAlreadyRunning] while another run holds it. It needs no [Job].
func (f Flow) Incremental(cursor Cursor) Flow {
	return f.then(plan.Node{Transformer: increment.Call{Cursor: cursor.spec}}).then(plan.Node{Transformer: increment.Known{}})
}

// Backfill keeps the rows whose cursor is at least from and below to. [Flow.Run] holds the cursor
// but leaves it where it is. Each range is a job that completes once, as under [Job].
func (f Flow) Backfill(cursor Cursor, from, to any) Flow {
	column := expr.Col(cursor.spec.Column)
	return f.then(plan.Node{Transformer: increment.Range{
		Transformer: transformer.Filter(column.Ge(from).And(column.Lt(to))),
		Cursor:      cursor.spec, From: expr.Lit(from).String(), To: expr.Lit(to).String(),
	}})
}

// parse reads the options of a flow that may have a cursor, which then names its job.
func (f Flow) parse(list []Option) (options, *increment.Sync, error) {
	o, err := newOptions(list)
	if err != nil {
		return o, nil, err
	}
	sync, err := increment.Find(f.last)
	switch {
	case sync == nil:
		return o, nil, err
	case o.repository != nil:
		return o, nil, errors.New("flow.Job does not apply to a flow with a cursor, which has a job of its own")
	}
	o.job, o.params = sync.JobOf()
	o.repository, o.Restartable, o.wrap = sync.Repository, true, sync.Serve
	return o, sync, nil
}

func (f Flow) synchronize(ctx context.Context, sync *increment.Sync, o options) (report Report, err error) {
	err = sync.Run(ctx, f.ownStep(o), func(ctx context.Context, wrap func(run.Step) batch.Step) (err error) {
		o.wrap = wrap
		report, err = f.execute(ctx, o)
		return err
	})
	return report, err
}

// syncStep runs a flow with a cursor as a job of its own, and counts its rows in the outer step.
func (f Flow) syncStep(name string, sync *increment.Sync, o options) batch.Step {
	return batch.NewStep(name, func(ctx context.Context, e *batch.StepExecution) error {
		inner, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		go func() {
			select {
			case <-e.StopAsked():
				cancel(batch.ErrStopped)
			case <-inner.Done():
			}
		}()
		report, err := f.synchronize(inner, sync, o)
		switch {
		case errors.Is(err, batch.ErrAlreadyComplete):
			return nil
		case err != nil && e.Stopping():
			return errs.Also(batch.ErrStopped, err)
		case err != nil:
			return err
		}
		if err := e.Commit(ctx, report.Counts); !errors.Is(err, batch.ErrStopped) {
			return err
		}
		return nil
	})
}

// inspection returns the settings with which the flow's next run would be planned.
func (f Flow) inspection(ctx context.Context, list []Option) (run.Settings, error) {
	o, sync, err := f.parse(list)
	if sync == nil {
		return o.Settings, err
	}
	return sync.Inspect(ctx, o.Settings)
}
