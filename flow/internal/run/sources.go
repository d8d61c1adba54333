package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
)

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

// unsavedSource returns a source that cannot be opened again as it was, or nil.
func (r *run) unsavedSource() *plan.Stage {
	for _, stage := range r.plan.Stages {
		if stage.Extractor != nil && r.state.Sources[stage.ID] == nil {
			return stage
		}
	}
	return nil
}

// mayRenumber reports whether a restart may start over on rows that have no lasting place:
// those of a source that is not saved, or a barrier's results if a snapshot can expire.
func (r *run) mayRenumber() bool {
	expires := slices.ContainsFunc(r.plan.Stages, func(s *plan.Stage) bool {
		_, ok := r.sources[s.ID].(extractor.Snapshot)
		return ok
	})
	return r.Restartable && (r.unsavedSource() != nil || expires && len(r.plan.Segments) > 1)
}

// renewExpired opens the sources of a resumed run afresh if one that is still to be read has lost
// its snapshot, and reports whether it did. It fails if a target would then get rows twice.
func (r *run) renewExpired(ctx context.Context) (renewed bool, err error) {
	segments := r.plan.Segments
	var expired error
	for _, segment := range segments[r.state.Done:] {
		if snapshot, ok := r.sources[segment.Head.ID].(extractor.Snapshot); ok && expired == nil {
			expired = segment.Head.Blame(snapshot.Expired())
		}
	}
	if expired == nil {
		return false, nil
	}
	if err := r.bindOrSurvey(ctx); err != nil {
		return false, err
	}
	started := r.state.Done + 1
	for started < len(segments) && segments[started].Head.Bound.Lookup { // it may have run as one with the segment before it
		started++
	}
	for _, stage := range r.loads() {
		later := slices.ContainsFunc(segments[started:], func(s *plan.Segment) bool { return slices.Contains(s.Body, stage) })
		if traits := stage.Loader.Traits(); !later && !traits.Staged && !traits.Idempotent {
			return false, fmt.Errorf("%w; the flow cannot start over, since %s would get rows twice", expired, stage.Loader)
		}
	}
	if err := r.closeSources(ctx, false); err != nil {
		return false, err
	}
	r.state.Sources = nil
	return true, r.openSources(ctx)
}

// closeSources closes the sources. If unfinished is set, it leaves the snapshots that the saved state names.
func (r *run) closeSources(ctx context.Context, unfinished bool) (err error) {
	for _, id := range slices.Sorted(maps.Keys(r.sources)) {
		source := r.sources[id]
		for _, note := range notesOf(source) {
			if r.notes = append(r.notes, note.Text); r.OnNote != nil {
				r.OnNote(note.Text)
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
