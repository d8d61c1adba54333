package run

import (
	"context"
	"errors"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/rows"
)

// A source may guess its types from a sample. The run goes ahead on the guess as long as nothing
// that it does shows; if it then fails, it surveys the source and starts over.

// guessing counts the sources that still guess.
func (r *run) guessing() (n int) {
	for _, source := range r.sources {
		if guesser, ok := source.(extractor.Guesser); ok && guesser.Guessing() {
			n++
		}
	}
	return n
}

// survey ends the guessing of the segments' sources, and reports whether a type changed.
func (r *run) survey(ctx context.Context, segments []*plan.Segment) (changed bool, err error) {
	for _, segment := range segments {
		source := r.sources[segment.Head.ID]
		guesser, ok := source.(extractor.Guesser)
		if !ok || !guesser.Guessing() {
			continue
		}
		_, limit := plan.PushLimit(segment.Body, r.skipping())
		guess := source.Schema()
		if err := guesser.Survey(ctx, extractor.Scan{Columns: segment.Head.Wanted, Where: segment.Head.Where, Limit: limit}, r.Workers); err != nil {
			return false, segment.Head.Blame(err)
		}
		changed = changed || !guess.Equal(source.Schema())
	}
	return changed, nil
}

// bindOrSurvey binds the plan. A type error may be the guess's fault, which a survey settles.
func (r *run) bindOrSurvey(ctx context.Context) error {
	err := r.bind()
	if _, misspelt := errors.AsType[*rows.ColumnError](err); err == nil || misspelt {
		return err
	}
	if changed, surveyErr := r.survey(ctx, r.plan.Segments); !changed {
		return errs.Also(r.explainBind(err), surveyErr)
	}
	return r.explainBind(r.bind())
}

// settle binds the plan, and surveys the sources that will be read once the run can no longer start over.
func (r *run) settle(ctx context.Context) error {
	if err := r.bindOrSurvey(ctx); err != nil {
		return err
	}
	if changed, err := r.survey(ctx, r.plan.Segments[max(r.unseen(), r.state.Done):]); !changed {
		return err
	}
	return r.explainBind(r.bind())
}

// unseen returns how many segments can run, and run again, without anything showing.
func (r *run) unseen() int {
	// A flow that may stop early must get the same types with partitions as without.
	positional := slices.ContainsFunc(r.plan.Stages, func(s *plan.Stage) bool { return s.Op.Positional })
	if r.Partitions > 1 && !positional || r.Executor != nil || r.Handler != nil || r.skipping() && r.rejectsStage().Shows() {
		return 0
	}
	segments := r.plan.Segments
	n := slices.IndexFunc(segments, func(s *plan.Segment) bool {
		return slices.ContainsFunc(s.Body, (*plan.Stage).Shows) || s.Head.Shows() || s.Into != nil && s.Into.Shows()
	})
	if n < 0 {
		n = len(segments)
	}
	for n < len(segments) && segments[n].Head.Bound.Lookup { // it may run as one with the segment before it
		n--
	}
	if len(r.sources) > 1 { // another source's misfit would have this one read again
		if once := slices.IndexFunc(segments[:n], r.readOnce); once >= 0 {
			return once
		}
	}
	return n
}

// readOnce reports whether a segment's source is not known to give the same rows a second time.
func (r *run) readOnce(segment *plan.Segment) bool {
	source, ok := r.sources[segment.Head.ID]
	if resumable, can := source.(extractor.Resumable); can {
		state, _ := resumable.State()
		return state == nil
	}
	return ok
}

// guessedWrong reports whether the run failed on a wrong guess, which is now put right.
func (r *run) guessedWrong(ctx context.Context, failure error) (bool, error) {
	_, aboutData := errors.AsType[*rows.ValueError](failure)
	if !aboutData && !errors.Is(failure, extractor.ErrMisfit) || r.reached > r.unseen() || ctx.Err() != nil {
		return false, nil //nolint:nilerr // the caller reports the failure
	}
	segments := r.plan.Segments[:r.reached]
	// After a misfit the type may stay the same while values are read another way.
	misfit := errors.Is(failure, extractor.ErrMisfit) && slices.ContainsFunc(segments, func(s *plan.Segment) bool {
		guesser, ok := r.sources[s.Head.ID].(extractor.Guesser)
		return ok && guesser.Guessing()
	})
	changed, err := r.survey(ctx, segments)
	return changed || misfit && err == nil, err
}
