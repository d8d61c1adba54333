package flow

import (
	"slices"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/groupby"
)

// ErrDuplicate is why a row fails [Flow.Unique], for [errors.Is].
var ErrDuplicate = groupby.ErrDuplicate

// Groups are a flow's rows by key, still to be aggregated.
type Groups struct {
	flow Flow
	key  []string
}

// GroupBy puts together the rows that agree in the columns. Nulls are equal here, and so are
// numbers that differ only in type. Groups come as they first appear, with the key as first spelt.
func (f Flow) GroupBy(columns ...string) Groups { return Groups{f, slices.Clone(columns)} }

// Aggregate gives a row for each group: its key, and then the aggregates.
func (g Groups) Aggregate(aggregates ...expr.Aggregate) Flow {
	return g.flow.then(plan.Node{Barrier: groupby.Aggregate{Key: g.key, Aggregates: slices.Clone(aggregates)}})
}

// Pivot gives a row for each group: its key, and then a column for each value of the named one,
// which holds the aggregate of the group's rows with that value.
//
// If values are listed, they are the columns, and rows with others count for none.
// Otherwise the columns are all the values, sorted, and more than 1000 fail the run.
func (g Groups) Pivot(column string, aggregate expr.Aggregate, values ...any) Flow {
	pivot := groupby.Pivot{Key: g.key, Column: column, Aggregate: aggregate, Values: slices.Clone(values)}
	return g.flow.then(plan.Node{Barrier: pivot.Cells()}).then(plan.Node{Barrier: pivot})
}

// Aggregate gives one row of aggregates over all rows, even if there are none.
func (f Flow) Aggregate(aggregates ...expr.Aggregate) Flow {
	return f.then(plan.Node{Barrier: groupby.Aggregate{Aggregates: slices.Clone(aggregates)}})
}

// Distinct keeps the first of the rows that agree in the columns, or in all if none are named.
// Values agree as they do for [Flow.GroupBy].
func (f Flow) Distinct(columns ...string) Flow {
	return f.then(plan.Node{Barrier: groupby.Distinct(slices.Clone(columns))})
}

// Unique fails, with [ErrDuplicate] and its place, each row that [Flow.Distinct] would drop.
// That stops the run, or under [Skip] sends the row to the rejects.
func (f Flow) Unique(columns ...string) Flow {
	return f.then(plan.Node{Barrier: groupby.Unique(slices.Clone(columns))})
}
