package flow

import (
	"slices"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/window"
)

// Unbounded makes [Window.Rows] reach to the partition's first or last row.
const Unbounded = window.Unbounded

// A Window says which rows a window function sees, and in what order.
type Window struct{ spec window.Spec }

// Over partitions the rows by the columns, as [Flow.GroupBy] would. With none, all rows are one partition.
func Over(columns ...string) Window { return Window{window.Spec{Partition: slices.Clone(columns)}} }

// OrderBy orders each partition. Rows with equal keys are peers, and keep their order.
// Without it, all rows of a partition are peers.
func (w Window) OrderBy(keys ...expr.Order) Window {
	w.spec.Order = slices.Clone(keys)
	return w
}

// Rows sets each row's frame to itself and so many rows before and after it. A negative number
// counts the other way: Rows(3, -1) is the three rows before. By default, the frame reaches from
// the partition's first row to the row's last peer.
func (w Window) Rows(preceding, following int) Window {
	w.spec.Frame = &window.Frame{Preceding: preceding, Following: following}
	return w
}

// Window sets a column for each function, as [Flow.With] does. The rows keep their order.
func (f Flow) Window(over Window, functions ...expr.WindowFunction) Flow {
	return f.then(plan.Node{Barrier: window.Operation{Spec: over.spec, Functions: slices.Clone(functions)}})
}
