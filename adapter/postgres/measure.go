package postgres

import (
	"context"
	"encoding/json"
)

// estimate asks the planner how many rows the cutter's query will give.
func (c *cutter) estimate(ctx context.Context, query string, args []any) error {
	found, err := c.session.row(ctx, "EXPLAIN (FORMAT JSON) "+query, args)
	var plans []struct {
		Plan struct {
			Rows float64 `json:"Plan Rows"`
		}
	}
	// A plan that cannot be read only leaves the total unknown.
	if len(found) > 0 && json.Unmarshal(found[0], &plans) == nil && len(plans) > 0 {
		c.expected = c.next.Before + int64(min(plans[0].Plan.Rows, 1e18))
	}
	return err
}

// Measure counts rows. Once they pass the estimate, the total is unknown.
func (c *cutter) Measure() (done, total int64) {
	switch done = c.next.Before; {
	case c.ended != nil:
		return done, done
	case done > c.expected:
		return done, 0
	}
	return done, c.expected
}
