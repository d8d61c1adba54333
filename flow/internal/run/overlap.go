package run

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/loader"
)

// checkOverlaps refuses prepared loads of which one could remove another's rows.
func (r *run) checkOverlaps() error {
	loads := r.loads()
	for _, stage := range loads {
		places, clears := r.places(stage.ID)
		for _, other := range loads {
			theirs, _ := r.places(other.ID)
			if clears && other != stage && slices.ContainsFunc(theirs, func(place string) bool { return slices.Contains(places, place) }) {
				return stage.Blame(fmt.Errorf("it could delete the rows of %s at %s; give each load a target of its own", other, other.Site))
			}
		}
	}
	return nil
}

func (r *run) places(stage int) (places []string, clears bool) {
	if target, ok := r.targets[stage].(loader.Overlapper); ok {
		return target.Places()
	}
	return nil, false
}

// needsOneWriter reports whether a station's target cannot take its rows in partitions.
func (r *run) needsOneWriter(s station) bool {
	target, ok := r.targets[s.ID].(loader.Serial)
	return ok && target.NeedsOneWriter()
}
