package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/errs"
)

// ErrDifferentFlow refuses to resume from what another flow saved.
var ErrDifferentFlow = errors.New("the checkpoint was saved by a different flow; run that flow to its end, or this one once with flow.StartOver")

// A Step runs a flow.
type Step struct {
	Label    string
	Last     *plan.Node
	Settings Settings
	// Report, if set, is told what each stage has done, and the sources' notes, when the step ends.
	Report func(stages []*plan.Stage, tallies []Tally, notes []string)
}

// Name implements [batch.Step].
func (s Step) Name() string { return s.Label }

// Execute implements [batch.Step].
func (s Step) Execute(ctx context.Context, e *batch.StepExecution) (err error) {
	if err := s.rewindIfAsked(e); err != nil {
		return err
	}
	r, err := s.load(e)
	if err != nil {
		return err
	}
	if r.again = r.state.Generation > 0; r.Restartable && !r.again {
		r.notes = s.sweepAbandoned(ctx, e)
	}
	r.state.Spread = r.state.Spread || r.Handler != nil && r.Restartable
	defer func() {
		r.peeks.show(r.plan.Stages, r.state.Generation)
		published := r.state.Sealed != nil && r.state.Published == len(r.state.Sealed)
		err = errs.Also(err, r.closeTargets(ctx, r.Restartable && (!published || errors.Is(err, errUnrecorded))))
		if err = r.notePublished(errs.Also(err, r.closeSources(ctx, true))); s.Report != nil {
			s.Report(r.plan.Stages, r.state.Tallies, r.notes)
		}
	}()
	if r.state.Sealed == nil {
		err = r.stage(ctx, e)
	} else {
		err = r.prepareSealed(ctx)
	}
	if err != nil {
		return err
	}
	return r.publish(ctx, e)
}

// load makes a run with the state that the step last saved, if any.
func (s Step) load(e *batch.StepExecution) (*run, error) {
	r, err := newRun(s.Last, s.Settings)
	if err != nil {
		return nil, err
	}
	r.durable = e.Persistent()
	if !e.Context.Has(stateKey) {
		r.state = state{
			ID: rand.Text(), Partitions: r.Partitions, Skipping: r.skipping(), Earlier: e.Total(),
			Partitioned: r.Partitions > 1 || r.Executor != nil || r.Handler != nil,
		}
		if r.Restartable {
			r.state.Flow = r.plan.Fingerprint()
		}
		return r, nil
	}
	return r, r.restore(e.Context)
}

// restore takes up the state that the same flow saved.
func (r *run) restore(saved batch.ExecutionContext) (err error) {
	if r.state, err = stateFormat.Decode(saved.Bytes(stateKey)); err != nil {
		return err
	}
	if r.state.Flow != r.plan.Fingerprint() {
		return ErrDifferentFlow
	}
	if r.state.Skipping && !r.skipping() {
		return errors.New("this instance was started with flow.Skip, and needs it still to publish its rejects")
	}
	r.Partitions, r.state.Skipping = r.state.Partitions, r.skipping()
	return nil
}

// stage does all that comes before publishing.
func (r *run) stage(ctx context.Context, e *batch.StepExecution) error {
	e.SetPhase("opening the sources")
	resuming := r.state.Generation > 0 && r.unsavedSource() == nil
	if !resuming {
		r.state.Sources = nil
	}
	if err := r.openSources(ctx); resuming && r.state.Unstaged == "" && errors.Is(err, extractor.ErrChanged) {
		return fmt.Errorf("%w; to read it anew, run once with flow.StartOver", err)
	} else if err != nil {
		return err
	}
	if err := r.narrow(ctx); err != nil {
		return err
	}
	if resuming {
		renewed, err := r.renewExpired(ctx)
		if err != nil {
			return err
		}
		resuming = !renewed
	}
	for ; ; resuming = false {
		err := r.attempt(ctx, e, resuming)
		if err == nil {
			return r.seal(ctx, e)
		}
		if again, surveyErr := r.guessedWrong(ctx, err); !again {
			return errs.Also(r.explainValue(err), surveyErr)
		}
		if err := r.closeTargets(ctx, r.Restartable); err != nil {
			return err
		}
	}
}

// attempt runs the segments that are left, or all of them afresh.
func (r *run) attempt(ctx context.Context, e *batch.StepExecution, resuming bool) error {
	if !resuming {
		r.state.Done = 0
	}
	r.noteUnstaged()
	guessing := r.guessing()
	err := r.settle(ctx)
	if err == nil {
		err = r.share()
	}
	switch {
	case err != nil:
	case !resuming:
		err = r.startOver(ctx, e)
	case r.guessing() < guessing: // this run's options have ended a guess by which rows are staged
		return r.attempt(ctx, e, false)
	default:
		err = r.save(ctx, e, batch.Counts{}) // they may have added Skip
	}
	if err != nil {
		return err
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if err := r.noteLeftovers(ctx, e); err != nil {
		return err
	}
	e.SetPhase("preparing the next step")
	for r.state.Done < len(r.plan.Segments) {
		if err := r.runNext(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// startOver fixes the sources and takes back the counts of any earlier generation.
func (r *run) startOver(ctx context.Context, e *batch.StepExecution) error {
	s := &r.state
	s.Generation++
	s.Done, s.Inputs, s.Finished, s.Tallies = 0, nil, nil, make([]Tally, len(r.plan.Stages))
	s.Sources = map[int][]byte{}
	for id, source := range r.sources {
		if resumable, ok := source.(extractor.Resumable); ok && r.Restartable {
			var err error
			if s.Sources[id], err = resumable.State(); err != nil {
				return r.plan.Stages[id].Blame(err)
			}
		}
	}
	takeBack := func() error { return r.save(ctx, e, rowCounts(s.Earlier.Sub(e.Total()))) }
	if err := takeBack(); err != nil || !s.Spread || s.Generation == 1 {
		return err
	}
	if err := e.AbandonChildren(ctx); err != nil { // workers outlive their launcher
		return err
	}
	return takeBack()
}

func (r *run) seal(ctx context.Context, e *batch.StepExecution) error {
	if err := r.countPassed(ctx, e); err != nil {
		return err
	}
	// A restart that only has to publish opens no barrier, and so could remove no spill file.
	if err := errs.Also(r.closeSources(ctx, false), r.closeBarriers(ctx, false)); err != nil {
		return err
	}
	sealed := map[int]sealedTarget{}
	for _, stage := range r.loads() {
		e.SetPhase("finishing " + stage.Loader.String())
		start := time.Now()
		position, err := r.targets[stage.ID].Seal(ctx, r.state.Finished[stage.ID])
		if r.charge(stage.ID, start); err != nil {
			return stage.Blame(err)
		}
		sealed[stage.ID] = sealedTarget{stage.Schema, position}
	}
	r.state.Sealed = sealed
	return r.save(ctx, e, rowCounts(sum(r.plan.Stages, r.state.Tallies, true).Add(r.state.Earlier).Sub(e.Total())))
}

func (r *run) prepareSealed(ctx context.Context) error {
	for _, stage := range r.plan.Stages {
		stage.Schema = r.state.Sealed[stage.ID].Schema
	}
	if _, had := r.state.Sealed[len(r.plan.Stages)]; !had {
		r.Rejects = nil
	}
	return r.prepare(ctx)
}

var errUnrecorded = errors.New("published, but that could not be recorded")

// publish shows each target in turn. A stop or a cancel no longer holds it back.
func (r *run) publish(ctx context.Context, e *batch.StepExecution) error {
	ctx = context.WithoutCancel(ctx)
	for _, stage := range r.loads()[r.state.Published:] {
		e.SetPhase("publishing " + stage.Loader.String())
		start := time.Now()
		err := r.targets[stage.ID].Publish(ctx, r.state.Sealed[stage.ID].Position)
		if r.charge(stage.ID, start); err != nil {
			return stage.Blame(err)
		}
		r.state.Published++
		if err := r.save(ctx, e, batch.Counts{}); err != nil && !errors.Is(err, batch.ErrStopped) {
			return stage.Blame(fmt.Errorf("%w: %w", errUnrecorded, err))
		}
	}
	return nil
}

// notePublished adds to a failure the targets that show all the same.
func (r *run) notePublished(err error) error {
	var names []string
	for _, stage := range r.loads()[:r.state.Published] {
		if !stage.IsTerminal() {
			names = append(names, stage.Loader.String())
		}
	}
	if err == nil || names == nil {
		return err
	}
	return fmt.Errorf("%w (already published: %s)", err, strings.Join(names, ", "))
}
