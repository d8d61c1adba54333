package run

import (
	"context"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/rows"
)

// Discard removes what the step staged and spilled for a restart that will not come. It opens no source.
func (s Step) Discard(ctx context.Context, saved batch.ExecutionContext, durable bool) error {
	if !saved.Has(stateKey) {
		return nil
	}
	r, err := newRun(s.Last, s.Settings)
	if err != nil {
		return err
	}
	if err := r.restore(saved); err != nil {
		return err
	}
	return r.discard(ctx, durable)
}

// Sweep is like [Step.Discard] for what another flow may have saved. It finds what that staged in this flow's places.
func (s Step) Sweep(ctx context.Context, saved batch.ExecutionContext, durable bool) error {
	if !saved.Has(stateKey) {
		return nil
	}
	r, err := newRun(s.Last, s.Settings)
	if err != nil {
		return err
	}
	if r.state, err = stateFormat.Decode(saved.Bytes(stateKey)); err != nil {
		return err
	}
	if r.state.Flow != r.plan.Fingerprint() {
		r.state.Sealed = nil
	}
	r.Partial = false // or a target that had published would refuse
	return r.discard(ctx, durable)
}

func (r *run) discard(ctx context.Context, durable bool) error {
	if r.durable = durable; r.state.Sealed == nil {
		r.state.Sealed = map[int]sealedTarget{}
		for _, stage := range r.loads() {
			r.state.Sealed[stage.ID] = sealedTarget{Schema: rows.OpenSchema()}
		}
	}
	err := r.prepareSealed(ctx)
	return errs.Also(err, r.closeTargets(ctx, false))
}

// sweepAbandoned sweeps the job's abandoned instances. A failure costs only room, and is left to the report's notes.
func (s Step) sweepAbandoned(ctx context.Context, e *batch.StepExecution) (notes []string) {
	abandoned, err := e.Abandoned(ctx)
	for _, saved := range abandoned {
		err = errs.Also(err, s.Sweep(ctx, saved, e.Persistent()))
	}
	if err != nil {
		return []string{"what an abandoned run staged may be left: " + err.Error()}
	}
	return nil
}
