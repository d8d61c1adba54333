package flow

import (
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/run"
	"github.com/rowmill/rowmill/internal/human"
)

// A Report says what a run did. In a job it covers all of the instance's restarts.
// Its JSON gives durations in nanoseconds.
type Report struct {
	// Counts sums the stages: Read the sources, without read-ahead, and Written the loaders.
	Counts  batch.Counts  `json:"counts"`
	Stages  []StageReport `json:"stages"`
	Elapsed time.Duration `json:"elapsed"` // of this call alone
	// Notes say what the sources detected, passed over or left in doubt.
	Notes []string `json:"notes,omitempty"`
}

// A StageReport counts the rows of one call. For an operation,
// In + Produced = Out + Filtered + Aggregated + Skipped. A load passes every row on,
// and has In = Written + Skipped. A branch passes every row on too; its Out is the rows that took it.
type StageReport struct {
	Call string `json:"call"`
	// Inputs are the places in [Report.Stages] of the stages that feed it.
	Inputs []int `json:"inputs,omitempty"`
	In     int64 `json:"in"`
	Out    int64 `json:"out"`
	batch.Counts
	// Time is what the stage took, summed over the cores and partitions that worked on it at once.
	// It includes waiting for its source or target, but not for other stages.
	Time time.Duration `json:"time"`
}

func (r *Report) fill(stages []*plan.Stage, tallies []run.Tally, notes []string) {
	r.Notes = notes
	for id, tally := range tallies {
		s := stages[id]
		r.Stages = append(r.Stages, StageReport{s.String(), s.InputIDs(), tally.In + tally.LookedUp, tally.Out, tally.Counts(s), tally.Time})
	}
}

// String sums the run up in a line, and adds a line for each note.
func (r Report) String() string {
	c := r.Counts
	text := "read " + human.Count(c.Read)
	if c.ReadSkipped != 0 {
		text += " of " + human.Count(c.Read+c.ReadSkipped)
	}
	text += ", wrote " + human.Count(c.Written)
	if c.Filtered != 0 {
		text += ", filtered " + human.Count(c.Filtered)
	}
	if c.Skipped != 0 {
		text += ", skipped " + human.Count(c.Skipped)
	}
	text += " in " + human.Duration(r.Elapsed)
	for _, note := range r.Notes {
		text += "\nnote: " + human.Line(note)
	}
	return text
}

// Explain is a table of the rows and the time of each stage, followed by [Report.String].
func (r Report) Explain() string {
	var total time.Duration
	for _, s := range r.Stages {
		total += s.Time
	}
	lines := [][]string{{"stage", "in", "out", "filtered", "skipped", "written", "time", "share"}}
	for _, s := range r.Stages {
		rows := []string{human.Shorten(s.Call, 60), human.Counts(s.In)[0], human.Count(s.Out)}
		share := fmt.Sprintf("%.0f%%", 100*float64(s.Time)/float64(max(total, 1)))
		lines = append(lines, slices.Concat(rows, human.Counts(s.Filtered, s.Skipped, s.Written), []string{human.Duration(s.Time), share}))
	}
	return human.Table(1, lines) + r.String() + "\n"
}

// Diagram is [Flow.Diagram] with the rows that left each stage, and its time.
func (r Report) Diagram() string {
	boxes := make([]plan.Box, len(r.Stages))
	for id, s := range r.Stages {
		boxes[id] = plan.Box{Call: s.Call, Inputs: s.Inputs, Notes: []string{human.Count(s.Out) + " rows, " + human.Duration(s.Time)}}
	}
	return plan.Mermaid(boxes)
}
