package flow

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/run"
)

// Abandon ends for good the unfinished instance that [Flow.Run] began with these options, which must
// include [Job]. Unlike [batch.Abandon], it also removes the files, tables and indices that the flow
// had staged or spilled. It can be repeated, and can follow [batch.Abandon].
func (f Flow) Abandon(ctx context.Context, options ...Option) error {
	o, sync, err := f.parse(options)
	switch {
	case err != nil:
		return err
	case sync != nil:
		return errors.New("a flow with a cursor is abandoned through that cursor")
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
	step := run.Step{Last: f.last, Settings: o.Settings}
	if err := step.Discard(ctx, last.Step(stepName).Context, o.repository.Persistent()); err != nil {
		return fmt.Errorf("job %q is abandoned, but what it staged may be left: %w", o.job, err)
	}
	return nil
}
