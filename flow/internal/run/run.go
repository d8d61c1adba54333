// Package run executes a planned flow as batch steps.
//
// The flow's own step opens the sources, runs each segment as a child step, or as one for each
// partition, and then seals and publishes the targets. Inside a child, a pipeline takes the
// source's pieces through the stages on a [batch.Loop].
//
// Read step.go, stream.go, pipeline.go and commit.go, in that order. The rest serve them:
//
//   - opening and closing: sources.go, targets.go, discard.go, and remote.go for other processes
//   - a piece on its way: part.go, output.go, rejects.go, and watch.go for columns that never appear
//   - what is saved: state.go, tally.go, and cursor.go for incremental flows
//   - inferred types: guess.go, and doubt.go for the errors that they cause
//   - what only looks, and changes no result: inspect.go, peek.go, progress.go, clock.go
package run

import (
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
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
	StartOver   bool // the checkpoint of an earlier run does not count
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

func (r *run) bind() error {
	err := r.plan.Bind(func(stage *plan.Stage) rows.Schema { return r.sources[stage.ID].Schema() })
	if cursor, _ := r.plan.Cursor(); err == nil && r.state.Narrowed {
		cursor.Narrow()
	}
	return err
}
