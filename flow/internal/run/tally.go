package run

import (
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/plan"
)

// A Tally counts the rows of one stage.
type Tally struct {
	In       int64 `json:"in,omitempty"`
	Out      int64 `json:"out,omitempty"`
	Skipped  int64 `json:"skipped,omitempty"`
	Written  int64 `json:"written,omitempty"`
	LookedUp int64 `json:"lookedUp,omitempty"` // rows of a join's other side

	Time time.Duration `json:"time,omitempty"`
}

func (t *Tally) add(u Tally) {
	*t = Tally{t.In + u.In, t.Out + u.Out, t.Skipped + u.Skipped, t.Written + u.Written, t.LookedUp + u.LookedUp, t.Time + u.Time}
}

// Counts says what became of a stage's rows. Where a stage both adds and drops rows, it gives the balance.
func (t Tally) Counts(stage *plan.Stage) (c batch.Counts) {
	switch lost := t.In - t.Out - t.Skipped; {
	case stage.Extractor != nil:
		c.Read = t.Out
		c.AddSkipped(batch.Reading, t.Skipped)
		return c
	case stage.Loader != nil:
		c.Written = t.Written
		c.AddSkipped(batch.Writing, t.Skipped)
		return c
	case stage.Routes():
	case lost < 0:
		c.Produced = -lost
	case stage.Bound.Aggregates:
		c.Aggregated = lost
	default:
		c.Filtered = lost
	}
	c.Aggregated += t.LookedUp
	c.AddSkipped(batch.Processing, t.Skipped)
	return c
}

// sum adds up the stages. Until the flow has ended, what a barrier holds is not yet accounted for.
func sum(stages []*plan.Stage, tallies []Tally, ended bool) (c batch.Counts) {
	for id, t := range tallies {
		if stages[id].Barrier != nil && !ended {
			c.AddSkipped(batch.Processing, t.Skipped)
		} else {
			c = c.Add(t.Counts(stages[id]))
		}
	}
	return c
}

func rowCounts(c batch.Counts) batch.Counts {
	c.Commits, c.Rollbacks = 0, 0
	return c
}
