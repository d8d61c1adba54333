package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/spread"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// A differentWorker is [ErrDifferentFlow] in a process that serves another's partitions.
type differentWorker struct{}

func (differentWorker) Error() string {
	return "this worker was built from a different flow than the launcher's; run the same version of the program in both"
}

func (differentWorker) Unwrap() error { return ErrDifferentFlow }

// shareSpill makes sure that the launcher and its workers mean the same spill folder.
func (r *run) shareSpill(ctx context.Context, env barrier.Env) error {
	if !r.state.Spread {
		return nil
	}
	staging, err := spill.Staging(ctx, env)
	if err != nil {
		return err
	}
	return r.shareFolder(ctx, staging, fmt.Errorf(
		"this worker's spill folder, %s, is not the launcher's; give both the same shared or object storage with flow.SpillTo", env.Folder))
}

// shareTarget does the same for the folder in which a target is staged.
func (r *run) shareTarget(ctx context.Context, target loader.Target) error {
	stager, ok := target.(loader.FileStager)
	if !ok || !r.state.Spread || r.state.Sealed != nil {
		return nil
	}
	return r.shareFolder(ctx, stager.Staging(), errors.New(
		"this worker would write to a folder that is not the launcher's; load to a file on shared or object storage"))
}

// shareFolder marks a folder in the launcher, and in a worker returns unshared unless it finds the mark.
func (r *run) shareFolder(ctx context.Context, folder *storage.Staging, unshared error) error {
	if !r.joined {
		return folder.Mark(ctx)
	}
	if marked, err := folder.Marked(ctx); marked || err != nil {
		return err
	}
	return unshared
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
