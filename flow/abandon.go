package flow

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/batch"
)

// Abandon ends for good the unfinished instance that [Flow.Run] began with these options, which must
// include [Job] unless the flow has a [Cursor]. It also removes the files, tables and indices that the flow
// had staged or spilled, which [batch.Abandon] leaves to the job's next run. It can be repeated, and can follow [batch.Abandon].
func (f Flow) Abandon(ctx context.Context, options ...Option) error {
	o, sync, err := f.parse(options)
	switch {
	case err != nil:
		return err
	case sync != nil && !sync.IsBackfill():
		return sync.Discard(ctx, f.ownStep(o))
	case o.repository == nil:
		return errors.New("the options lack flow.Job")
	}
	ended := batch.Abandon(ctx, o.repository, o.job, o.params)
	if ended != nil && !errors.Is(ended, batch.ErrAlreadyComplete) {
		return ended
	}
	instance, err := batch.FindInstance(ctx, o.repository, o.job, o.params)
	if err != nil {
		return err
	}
	executions, err := batch.Executions(ctx, o.repository, instance.ID)
	if err != nil {
		return err
	}
	last := executions[len(executions)-1]
	if last.Status != batch.Abandoned {
		return ended
	}
	if err := f.ownStep(o).Discard(ctx, last.Step(stepName).Context, o.repository.Persistent()); err != nil {
		return fmt.Errorf("job %q is abandoned, but what it staged may be left: %w", o.job, err)
	}
	return nil
}
