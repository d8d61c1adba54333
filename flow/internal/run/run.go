// Package run executes a planned flow as batch steps.
//
// The flow's own step opens the sources, runs each segment as a child step, or as one for each
// partition, and then seals and publishes the targets. Inside a child, a pipeline takes the
// source's pieces through the stages on a [batch.Loop].
package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// Settings are a run's options, with the defaults filled in.
type Settings struct {
	Workers     int
	Partitions  int
	ChunkSize   int   // 0 leaves chunks as the source cuts them
	Memory      int64 // 0 is a share of the machine's
	Restartable bool
	Skip        batch.SkipPolicy
	Rejects     *plan.Node // the loader of skipped rows, or nil if none may be
	Retry       batch.RetryPolicy
	Executor    batch.Executor // or nil
	Handler     batch.Handler  // or nil
	SpillStore  storage.Store
	SpillFolder string
	Partial     bool                   // the source gives only some of its rows
	Complete    func(*plan.Plan) error // if set, replaces the calls that hold a place
	OnNote      func(string)           // or nil
}

func (s Settings) skipping() bool { return s.Rejects != nil }

// A run is a flow at work in one process: its plan, and all that is open for it.
type run struct {
	Settings
	plan    *plan.Plan
	state   state
	durable bool
	joined  bool // it serves a partition for a run in another process
	again   bool // its step, or the partition that it serves, has started before
	reached int  // how many segments have started

	// By stage ID. The rejects' target follows the last stage's.
	sources  map[int]extractor.Source
	notes    []string // of the sources that were closed
	targets  map[int]loader.Target
	barriers map[int]barrier.State
	envs     map[int]barrier.Env
	peeks    peeks
}

func newRun(last *plan.Node, settings Settings) (*run, error) {
	p, err := plan.New(last)
	if err == nil && settings.Complete != nil {
		err = settings.Complete(p)
	}
	return &run{
		Settings: settings, plan: p,
		sources: map[int]extractor.Source{}, targets: map[int]loader.Target{}, barriers: map[int]barrier.State{},
		envs: map[int]barrier.Env{},
	}, err
}

func (r *run) openSources(ctx context.Context) error {
	for _, stage := range r.plan.Stages {
		if stage.Extractor == nil {
			continue
		}
		source, err := stage.Extractor.Open(ctx, r.state.Sources[stage.ID])
		if err != nil {
			return stage.Blame(err)
		}
		r.sources[stage.ID] = source
	}
	return nil
}

func (r *run) bind() error {
	err := r.plan.Bind(func(stage *plan.Stage) rows.Schema { return r.sources[stage.ID].Schema() })
	if cursor, head := r.plan.Cursor(); err == nil && r.state.Narrowed {
		head.Where = append(head.Where, cursor.Since(head.Schema)...)
	}
	return err
}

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

func (r *run) setup(stage *plan.Stage) loader.Setup {
	setup := loader.Setup{
		Schema: stage.Schema, Run: fmt.Sprintf("%s-%d", r.state.ID, stage.ID), Generation: r.state.Generation,
		Repeating: r.again || r.state.Generation > 1, Partitioned: r.state.Partitioned,
		Restartable: r.Restartable, Durable: r.durable, Partitions: r.Partitions,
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
	replacedBy := map[string]*plan.Stage{}
	for _, stage := range r.loads() {
		if place := stage.Loader.Traits().Replaces; place != "" {
			if other := replacedBy[place]; other != nil {
				return stage.Blame(fmt.Errorf("it would replace the rows of %s at %s; give each load a target of its own", other, other.Site))
			}
			replacedBy[place] = stage
		}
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

// closeSources closes the sources. If unfinished is set, it leaves the snapshots that the saved state names.
func (r *run) closeSources(ctx context.Context, unfinished bool) (err error) {
	for _, id := range slices.Sorted(maps.Keys(r.sources)) {
		source := r.sources[id]
		if noter, ok := source.(extractor.Noter); ok {
			for _, note := range noter.Notes() {
				if r.notes = append(r.notes, note); r.OnNote != nil {
					r.OnNote(note)
				}
			}
		}
		end := source.Close
		if snapshot, ok := source.(extractor.Snapshot); ok && unfinished && r.state.Sources[id] != nil {
			end = snapshot.Leave
		}
		err = errors.Join(err, r.plan.Stages[id].Blame(end(context.WithoutCancel(ctx))))
	}
	clear(r.sources)
	return err
}

// inspect opens a flow's sources for a look at its plan.
func inspect(ctx context.Context, last *plan.Node, settings Settings, look func(*run) error) (err error) {
	r, err := newRun(last, settings)
	if err != nil {
		return err
	}
	defer func() { err = errs.Also(err, r.closeSources(ctx, false)) }()
	if err := r.openSources(ctx); err != nil {
		return err
	}
	if err := r.narrow(ctx); err != nil {
		return err
	}
	if err := r.bindOrSurvey(ctx); err != nil {
		return err
	}
	return look(r)
}

// Explain shows the plan of the flow that ends at last.
func Explain(ctx context.Context, last *plan.Node, settings Settings) (text string, err error) {
	err = inspect(ctx, last, settings, func(r *run) error {
		text = r.plan.Explain(r.skipping())
		return nil
	})
	return text, err
}

// Diagram draws the plan of the flow that ends at last.
func Diagram(ctx context.Context, last *plan.Node, settings Settings) (text string, err error) {
	err = inspect(ctx, last, settings, func(r *run) error {
		text = r.plan.Diagram()
		return nil
	})
	return text, err
}

// Schema returns the schema of the flow that ends at last, with nothing left to a guess.
func Schema(ctx context.Context, last *plan.Node, settings Settings) (schema rows.Schema, err error) {
	err = inspect(ctx, last, settings, func(r *run) error {
		if _, err := r.survey(ctx, r.plan.Segments); err != nil {
			return err
		}
		err := r.bind()
		schema = r.plan.Last().Schema
		return err
	})
	return schema, err
}
