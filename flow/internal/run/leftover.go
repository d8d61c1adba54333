package run

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/loader"
)

// noteLeftovers records where the run stages and spills, for whoever abandons its job.
func (r *run) noteLeftovers(ctx context.Context, e *batch.StepExecution) error {
	if !r.Restartable || !r.durable {
		return nil
	}
	var places []string
	for _, stage := range r.loads() {
		if stager, ok := r.targets[stage.ID].(loader.Stager); ok && stager.Staged() != "" {
			places = append(places, fmt.Sprintf("%s: %s", stage, stager.Staged()))
		}
	}
	if len(r.barriers) > 0 {
		places = append(places, fmt.Sprintf("spill files: the folders in %s with %s in their names", r.SpillFolder, r.state.ID))
	}
	return e.NoteLeftovers(ctx, places...)
}
