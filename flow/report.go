package flow

import (
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/run"
)

// A Report says what a run did. In a job it covers all of the instance's restarts.
type Report struct {
	// Counts sums the stages: Read the sources, without read-ahead, and Written the loaders.
	Counts  batch.Counts  `json:"counts"`
	Stages  []StageReport `json:"stages"`
	Elapsed time.Duration `json:"elapsed"`
	// Notes say what the sources detected, passed over or left in doubt.
	Notes []string `json:"notes,omitempty"`
}

// A StageReport counts the rows of one call. For an operation,
// In + Produced = Out + Filtered + Aggregated + Skipped. A load passes every row on,
// and has In = Written + Skipped. A branch passes every row on too; its Out is the rows that took it.
type StageReport struct {
	Call string `json:"call"`
	In   int64  `json:"in"`
	Out  int64  `json:"out"`
	batch.Counts
}

func (r *Report) fill(stages []*plan.Stage, tallies []run.Tally, notes []string) {
	r.Notes = notes
	for id, tally := range tallies {
		r.Stages = append(r.Stages, StageReport{stages[id].String(), tally.In + tally.LookedUp, tally.Out, tally.Counts(stages[id])})
	}
}
