package increment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/run"
	"github.com/rowmill/rowmill/internal/stored"
)

// A Sync is an incremental flow, or a backfill.
type Sync struct {
	Cursor

	at       int                 // the ID of the call's stage
	source   extractor.Extractor // unless it is a backfill
	backfill *Range
}

// JobOf returns the name and the parameters of the sync's job.
func (s *Sync) JobOf() (string, batch.Params) {
	if s.backfill != nil {
		return "backfill " + s.Name, batch.Params{"from": s.backfill.From, "to": s.backfill.To}
	}
	return s.JobName(), nil
}

// Run holds the cursor while execute runs the sync's job, whose step it makes with wrap.
func (s *Sync) Run(ctx context.Context, inner run.Step, execute func(ctx context.Context, wrap func(run.Step) batch.Step) error) error {
	return s.hold(ctx, func(ctx context.Context, save saver) error {
		if !s.IsBackfill() {
			_ = s.sweep(ctx, inner) // a failure costs only room, and must not hold the sync up for good
			if _, err := batch.Prune(ctx, s.Repository, s.JobName(), time.Now().AddDate(100, 0, 0)); err != nil {
				return err
			}
		}
		return execute(ctx, func(inner run.Step) batch.Step { return s.step(inner, save) })
	})
}

// Discard gives up an unfinished run of the step, and removes what it had staged.
func (s *Sync) Discard(ctx context.Context, inner run.Step) error {
	return s.hold(ctx, func(ctx context.Context, _ saver) error {
		if err := s.abandon(ctx); err != nil {
			return err
		}
		return s.blame(s.sweep(ctx, inner))
	})
}

// sweep removes what the latest run had staged, if it was abandoned.
func (s *Sync) sweep(ctx context.Context, inner run.Step) error {
	latest, err := batch.Latest(ctx, s.Repository, s.JobName())
	if len(latest) == 0 || latest[0].Status != batch.Abandoned {
		return err
	}
	inner.Settings.Complete = (&window{Sync: s}).complete
	return inner.Sweep(ctx, latest[0].Step(inner.Label).Context, s.Repository.Persistent())
}

// IsBackfill reports whether the flow is a job like any other, but for holding the cursor.
func (s *Sync) IsBackfill() bool { return s.backfill != nil }

// Serve returns the step as a process needs it that only runs partitions.
func (s *Sync) Serve(inner run.Step) batch.Step { return s.step(inner, nil) }

func (s *Sync) step(inner run.Step, save saver) batch.Step {
	if inner.Settings.Partial = true; s.backfill != nil {
		return inner
	}
	return step{inner, s, save}
}

// Inspect returns the settings with which the next run would be planned.
func (s *Sync) Inspect(ctx context.Context, settings run.Settings) (run.Settings, error) {
	if s.backfill != nil {
		return settings, nil
	}
	w, err := s.begin(ctx)
	settings.Complete = w.complete
	return settings, err
}

// An outset is what a run fixes before it reads.
type outset struct {
	Now time.Time `json:"now"`
	// Next is the position that a tracker has given, if Source is set.
	Next position `json:"next"`
}

var outsetFormat = stored.Format[outset]{Name: "start of an incremental run", Version: 1}

const outsetKey = "increment"

func (s *Sync) begin(ctx context.Context) (w *window, err error) {
	w = &window{Sync: s, outset: outset{Now: time.Now(), Next: s.start()}}
	if w.last, _, err = s.load(ctx); err == nil {
		err = w.track(ctx)
	}
	return w, s.blame(err)
}

const advice = "; use a new name, or Reset the cursor"

// track asks a tracker for its bookmark, and checks that the stored position means the same to this run.
func (w *window) track(ctx context.Context) error {
	switch last := w.last; {
	case last.Column != w.Column && (last.Moved || last.Floor != none):
		return fmt.Errorf("it was saved for column %q, not %q"+advice, last.Column, w.Column)
	case last.Moved && !slices.Equal(last.Key, w.Key):
		return fmt.Errorf("it was saved with the key %q, not %q"+advice, last.Key, w.Key)
	}
	if tracker, ok := w.source.(extractor.Tracker); ok {
		b, err := tracker.Mark(ctx, w.Cursor.Cursor, w.last.bookmark())
		if err != nil {
			return fmt.Errorf("%s: %w", w.source, err)
		}
		if err := w.Next.take(b); err != nil {
			return err
		}
	}
	if w.last.Moved && w.tracked() != (w.last.Source != nil) {
		return errors.New("it was saved for another kind of source" + advice)
	}
	return nil
}

func (p *position) take(b extractor.Bookmark) (err error) {
	p.Source, p.Serial = b.State, b.Serial
	if !b.High.IsNull() {
		p.High, p.Unit, err = ordinalOf(b.High)
	}
	if !b.Floor.IsNull() && err == nil {
		p.Floor, p.Unit, err = ordinalOf(b.Floor)
	}
	return err
}

// step runs an incremental flow. One that did not get as far as publishing starts over, since
// its source has moved on.
type step struct {
	run.Step
	sync *Sync
	save saver
}

func (s step) Execute(ctx context.Context, e *batch.StepExecution) error {
	if s.save == nil {
		return errors.New("the job of an incremental flow only serves partitions; call the flow's Run")
	}
	sealed, err := run.Sealed(e)
	if err != nil {
		return err
	}
	w := &window{Sync: s.sync}
	if !sealed {
		if w, err = s.sync.begin(ctx); err != nil {
			return err
		}
	}
	w.save, s.Settings.Complete = s.save, w.complete
	if report := s.Report; sealed && report != nil {
		s.Report = func(stages []*plan.Stage, tallies []run.Tally, notes []string) {
			report(stages, tallies, append(notes, "an interrupted run had only publishing left, so newer rows wait for the next run"))
		}
	} else if !sealed {
		e.Context.SetBytes(outsetKey, outsetFormat.Encode(w.outset))
		if err := s.Rewind(e); err != nil {
			return err
		}
	}
	return s.Step.Execute(ctx, e)
}

// Locate implements [batch.StepLocator].
func (s step) Locate(ctx context.Context, e *batch.StepExecution, child string) (_ batch.Step, err error) {
	w := &window{Sync: s.sync}
	if w.outset, err = outsetFormat.Decode(e.Context.Bytes(outsetKey)); err != nil {
		return nil, err
	}
	if w.last, _, err = s.sync.load(ctx); err != nil {
		return nil, s.sync.blame(err)
	}
	s.Settings.Complete = w.complete
	return s.Step.Locate(ctx, e, child)
}
