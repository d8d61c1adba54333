package batch

import "strings"

const leftoversKey = "batch.leftovers"

// SetLeftovers names what the step keeps outside the repository until it completes, such as staged
// files. From its next commit until then, they are among the [Report.Leftovers] of the step and its job.
func (e *StepExecution) SetLeftovers(places ...string) {
	if e.Context.Delete(leftoversKey); len(places) > 0 {
		e.Context.SetString(leftoversKey, strings.Join(places, "\x00"))
	}
}

func (r Record) leftovers() []string {
	if r.Status == Completed || !r.Context.Has(leftoversKey) {
		return nil
	}
	return strings.Split(r.Context.String(leftoversKey), "\x00")
}
