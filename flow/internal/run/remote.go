package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/errs"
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
	staging := loader.InfoOf(target).Staging
	if staging == nil || !r.state.Spread || r.state.Sealed != nil {
		return nil
	}
	return r.shareFolder(ctx, staging, errors.New(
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

// share notes how other processes can join the sources that are open now.
func (r *run) share() error {
	r.state.Shared = map[int][]byte{}
	for id, source := range r.sources {
		if sharer, ok := source.(extractor.Sharer); ok && r.Restartable {
			var err error
			if r.state.Shared[id], err = sharer.Share(); err != nil {
				return r.plan.Stages[id].Blame(err)
			}
		}
	}
	return nil
}

// useShared has the sources opened from what their launcher shared.
func (r *run) useShared() {
	states := map[int][]byte{}
	maps.Copy(states, r.state.Sources)
	maps.Copy(states, r.state.Shared)
	r.state.Sources = states
}

// Locate implements [batch.StepLocator]: it lets another process run a partition of the segment in hand.
func (s Step) Locate(_ context.Context, e *batch.StepExecution, child string) (batch.Step, error) {
	r, err := s.load(e)
	if errors.Is(err, ErrDifferentFlow) {
		return nil, differentWorker{}
	} else if err != nil {
		return nil, err
	}
	if r.childName() != child {
		return nil, fmt.Errorf("the flow has moved on from %s", child)
	}
	worker := func(p batch.Partition) batch.Step {
		return batch.NewStep(p.Name, func(ctx context.Context, own *batch.StepExecution) error {
			r.again = own.Attempt() > 1
			return r.join(ctx, func(stream *stream) error { return r.runPartition(ctx, own, stream, p.Index) })
		})
	}
	return batch.PartitionStep(child, nil, worker), nil
}

// join opens all that a run in another process has open, and leaves what is staged as it is.
func (r *run) join(ctx context.Context, work func(*stream) error) (err error) {
	r.joined = true
	r.useShared()
	if source := r.unsavedSource(); source != nil {
		return source.Blame(errors.New("another process cannot read the same rows from this source; use a file, or run the partitions in goroutines"))
	}
	defer func() { err = errs.Also(errs.Also(err, r.closeTargets(ctx, true)), r.closeSources(ctx, true)) }()
	if err := r.openSources(ctx); err != nil {
		return err
	}
	if err := r.bind(); err != nil {
		return err
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	return r.withStream(ctx, work)
}
