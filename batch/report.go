package batch

import (
	"cmp"
	"slices"
	"time"
)

// A Report describes a step, or a whole job, as of one execution.
// Its JSON leaves out the Context, which may hold data.
type Report struct {
	Name     string `json:"name"`
	Status   Status `json:"status"`
	ExitCode string `json:"exitCode,omitempty"`
	Failure  string `json:"failure,omitempty"` // the error's text, if it failed
	// Ran is false for a step whose state is from an earlier execution, or that has not started.
	Ran bool `json:"ran"`
	// Counts are those of this execution, and Total those of the earlier ones as well.
	// Both include the children's.
	Counts  Counts           `json:"counts"`
	Total   Counts           `json:"total"`
	Context ExecutionContext `json:"-"` // as last saved
	Started time.Time        `json:"started,omitzero"`
	Ended   time.Time        `json:"ended,omitzero"`
	// Leftovers name what it and its children keep outside the repository for a restart.
	Leftovers []Leftover `json:"leftovers,omitempty"`
	Steps     []Report   `json:"steps,omitempty"` // the children: partitions in order, steps as first reached
}

// Step returns the report of a child, or the zero Report if that child was never reached.
func (r Report) Step(name string) Report {
	for _, step := range r.Steps {
		if step.Name == name {
			return step
		}
	}
	return Report{}
}

// An Execution describes one run of a job's instance.
type Execution struct {
	Report
	InstanceID string `json:"instance"`
	Number     int    `json:"execution"` // 1 for the instance's first execution
	Params     Params `json:"params"`
}

func (s *session) report(n *node) Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	report, _ := n.report(s.execution)
	return report
}

// report describes n as of an execution, and returns the record that gave its state.
func (n *node) report(execution int) (Report, Record) {
	var last Record
	report := Report{Name: n.name}
	for _, r := range n.records {
		if r.Execution > execution {
			break
		}
		last = r
		report.Total = report.Total.Add(r.Counts)
		if r.Execution == execution {
			report.Counts = report.Counts.Add(r.Counts)
		}
	}
	report.Status, report.ExitCode, report.Failure = last.Status, last.ExitCode, last.Failure
	report.Context, report.Started, report.Ended = last.Context, last.Started, last.Ended
	report.Leftovers = last.leftovers()
	report.Ran = last.Execution == execution && last.Status != Planned
	if last.Status == Started && !report.Ran {
		report.markCrashed()
	}

	type indexed struct {
		index  int
		report *Report
	}
	var steps []indexed
	for _, c := range n.children {
		step, r := c.report(execution)
		report.Counts, report.Total = report.Counts.Add(step.Counts), report.Total.Add(step.Total)
		if r.Start > 0 && r.ParentRound == last.Round {
			steps = append(steps, indexed{r.Index, &step})
		}
	}
	slices.SortFunc(steps, func(a, b indexed) int {
		return cmp.Or(cmp.Compare(a.index, b.index), a.report.Started.Compare(b.report.Started))
	})
	for _, step := range steps {
		report.Steps = append(report.Steps, *step.report)
		report.Leftovers = append(report.Leftovers, step.report.Leftovers...)
	}
	return report, last
}

// markCrashed fails whatever still counts as running, for a process that is gone.
func (r *Report) markCrashed() {
	if r.Status == Started {
		r.Status, r.ExitCode, r.Failure = Failed, string(Failed), "it ended without saving its outcome"
	}
	for i := range r.Steps {
		r.Steps[i].markCrashed()
	}
}
