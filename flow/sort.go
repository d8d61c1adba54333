package flow

import (
	"slices"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/sortby"
)

// SortBy orders the rows. Those with equal keys keep their order. With a Limit right after it,
// only that many rows are held.
func (f Flow) SortBy(keys ...expr.Order) Flow {
	return f.then(plan.Node{Barrier: sortby.Operation(slices.Clone(keys))})
}
