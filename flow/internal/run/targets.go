package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/loader"
)

// loads returns the stages that have targets, in the order in which they are published.
// The rejects come first: data must not show while the record of what it lacks could still be lost.
// A cursor comes last.
func (r *run) loads() []*plan.Stage {
	var loads []*plan.Stage
	if r.skipping() {
		loads = append(loads, r.rejectsStage())
	}
	for _, stage := range r.plan.Stages {
		if stage.Loader != nil && !stage.IsCursor() {
			loads = append(loads, stage)
		}
	}
	if i := slices.IndexFunc(r.plan.Stages, (*plan.Stage).IsCursor); i >= 0 {
		loads = append(loads, r.plan.Stages[i])
	}
	return loads
}

func (r *run) rejectsStage() *plan.Stage {
	return &plan.Stage{Node: r.Rejects, ID: len(r.plan.Stages), Schema: rejectsSchema}
}

// runOf names what a stage keeps for a restart. A load goes by its place among the loads, so that
// a flow that starts over with other operations still finds what was staged.
func (r *run) runOf(stage *plan.Stage) string {
	switch {
	case stage.Node == r.Rejects:
		return r.state.ID + "-r"
	case stage.Loader == nil:
		return fmt.Sprintf("%s-%d", r.state.ID, stage.ID)
	}
	loads := 0
	for _, earlier := range r.plan.Stages[:stage.ID] {
		if earlier.Loader != nil {
			loads++
		}
	}
	return fmt.Sprintf("%s-t%d", r.state.ID, loads)
}

func (r *run) setup(stage *plan.Stage) loader.Setup {
	setup := loader.Setup{
		Schema: stage.Schema, Run: r.runOf(stage), Generation: r.state.Generation,
		Repeating: r.again || r.state.Generation > 1, Partitioned: r.state.Partitioned,
		Restartable: r.Restartable, Renumbering: r.mayRenumber(), Durable: r.durable, Partitions: r.Partitions,
		Workers: r.Workers, Memory: r.Memory / 4,
		Skipping: r.skipping() && stage.Node != r.Rejects, Partial: r.Partial,
	}
	if stage.Node == r.Rejects {
		setup.Partitions *= len(r.plan.Segments)
	}
	return setup
}

// prepare readies every target and barrier, so that a bad one fails the run before a row is read.
func (r *run) prepare(ctx context.Context) error {
	for _, stage := range r.loads() {
		target, err := stage.Loader.Prepare(ctx, r.setup(stage))
		if err != nil {
			return stage.Blame(err)
		}
		r.targets[stage.ID] = target
		if err := r.shareTarget(ctx, target); err != nil {
			return stage.Blame(err)
		}
	}
	if err := r.checkOverlaps(); err != nil {
		return err
	}
	barriers := slices.DeleteFunc(slices.Clone(r.plan.Segments), func(s *plan.Segment) bool { return s.Head.Barrier == nil })
	for _, segment := range barriers {
		stage := segment.Head
		_, limit := plan.PushLimit(segment.Body, r.skipping())
		env := barrier.Env{
			Setup: r.setup(stage), Wanted: stage.Wanted, Limit: limit, Workers: r.Workers,
			Memory: r.barrierMemory() / int64(len(barriers)), Store: r.SpillStore, Folder: r.SpillFolder,
		}
		if r.state.Sealed != nil { // only publishing is left, but the run that sealed may have left its files
			if err := spill.Open(env, 0).Close(ctx, false); err != nil {
				return stage.Blame(err)
			}
			continue
		}
		state, err := stage.Bound.Start(ctx, env)
		if err != nil {
			return stage.Blame(err)
		}
		r.barriers[stage.ID], r.envs[stage.ID] = state, env
		if err := r.shareSpill(ctx, env); err != nil {
			return stage.Blame(err)
		}
	}
	return nil
}

// checkOverlaps refuses prepared loads of which one could remove another's rows.
func (r *run) checkOverlaps() error {
	loads := r.loads()
	for _, stage := range slices.Backward(loads) {
		own := r.info(stage)
		for _, other := range loads {
			shared := slices.ContainsFunc(r.info(other).Places, func(place string) bool { return slices.Contains(own.Places, place) })
			if own.Clears && shared && other != stage {
				return stage.Blame(fmt.Errorf("it could delete the rows of %s at %s; give each load a target of its own", other, other.Site))
			}
		}
	}
	return nil
}

// info returns what a prepared load tells, with what its loader replaces as a place that it clears.
func (r *run) info(stage *plan.Stage) loader.Info {
	info := loader.InfoOf(r.targets[stage.ID])
	if place := stage.Loader.Traits().Replaces; place != "" {
		info.Places, info.Clears = append(slices.Clip(info.Places), place), true
	}
	return info
}

// noteLeftovers records where the run stages and spills, for whoever abandons its job.
func (r *run) noteLeftovers(ctx context.Context, e *batch.StepExecution) error {
	if !r.Restartable || !r.durable {
		return nil
	}
	var left []batch.Leftover
	for _, stage := range r.loads() {
		info := loader.InfoOf(r.targets[stage.ID])
		if info.Staging != nil {
			left = append(left, batch.Leftover{Text: fmt.Sprintf("%s: %s", stage, info.Staging), Folder: info.Staging.String()})
		}
		if info.Leftovers != "" {
			left = append(left, batch.Leftover{Text: fmt.Sprintf("%s: %s", stage, info.Leftovers), TablePrefix: info.TablePrefix})
		}
	}
	if len(r.barriers) > 0 {
		left = append(left, batch.Leftover{Text: fmt.Sprintf("spill files: the folders in %s with %s in their names", r.SpillFolder, r.state.ID)})
	}
	return e.NoteLeftovers(ctx, left...)
}

// closeBarriers frees what the barriers hold.
func (r *run) closeBarriers(ctx context.Context, keepStaged bool) (err error) {
	for id, state := range r.barriers {
		err = errors.Join(err, r.plan.Stages[id].Blame(state.Close(context.WithoutCancel(ctx), keepStaged)))
	}
	clear(r.barriers)
	return err
}

func (r *run) closeTargets(ctx context.Context, keepStaged bool) error {
	err := r.closeBarriers(ctx, keepStaged)
	for _, stage := range r.loads() {
		if target, ok := r.targets[stage.ID]; ok {
			err = errors.Join(err, stage.Blame(target.Close(context.WithoutCancel(ctx), keepStaged)))
		}
	}
	clear(r.targets)
	return err
}
