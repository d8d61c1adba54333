package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
)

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
