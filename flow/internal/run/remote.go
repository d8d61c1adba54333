package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/spread"
)

// A differentWorker is [ErrDifferentFlow] in a process that serves another's partitions.
type differentWorker struct{}

func (differentWorker) Error() string {
	return "this worker was built from a different flow than the launcher's; run the same version of the program in both"
}

func (differentWorker) Unwrap() error { return ErrDifferentFlow }

// shareSpill makes sure that the launcher and its workers mean the same folder, before a row goes there.
func (r *run) shareSpill(ctx context.Context, env barrier.Env) error {
	if !r.state.Spread {
		return nil
	}
	space := spill.Open(env, 0)
	if !r.joined {
		return space.Mark(ctx)
	}
	err := space.FindMark(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("this worker's spill folder, %s, is not the launcher's; give both the same shared or object storage with flow.SpillTo", env.Folder)
	}
	return err
}

// results opens what a barrier gives.
func (r *run) results(ctx context.Context, stage *plan.Stage) (extractor.Source, error) {
	defer r.charge(stage.ID, time.Now())
	sealed := r.state.Inputs[stage.ID]
	if r.state.Spread {
		return spread.Results{Name: stage.Barrier.String(), Bound: stage.Bound, Env: r.envs[stage.ID], Sealed: sealed}, nil
	}
	return r.barriers[stage.ID].Results(ctx, sealed)
}
