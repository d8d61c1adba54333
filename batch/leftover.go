package batch

import (
	"context"
	"strings"
)

const leftoversKey = "batch.leftovers"

// NoteLeftovers names what the step keeps outside the repository for a restart, such as staged
// files. Until it completes, they are among the [Report.Leftovers] of the step and of its job.
// If they have changed, it saves the Context with them.
func (e *StepExecution) NoteLeftovers(ctx context.Context, places ...string) error {
	before := e.Context
	if e.Context.Delete(leftoversKey); len(places) > 0 {
		e.Context.SetString(leftoversKey, strings.Join(places, "\x00"))
	}
	if e.Context.Equal(before) {
		return nil
	}
	return e.save(ctx, Counts{})
}

func (r Record) leftovers() []string {
	if r.Status == Completed || !r.Context.Has(leftoversKey) {
		return nil
	}
	return strings.Split(r.Context.String(leftoversKey), "\x00")
}
