package run

import (
	"maps"

	"github.com/rowmill/rowmill/extractor"
)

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
