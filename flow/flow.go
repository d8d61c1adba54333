// Package flow chains sources, operations and targets into pipelines.
//
//	report, err := flow.Extract(extractor.CSV("orders.csv")).
//		Filter(expr.Col("status").Eq("paid")).
//		Load(loader.NDJSON("paid.ndjson")).
//		Run(ctx)
//
// Sources are in package extractor, targets in package loader, and more of both in the packages
// under adapter. [Flow.Load] passes its rows on, so a flow may fill several targets.
//
// A [Flow] is an immutable, lazy value. Nothing happens before a terminal call such as [Flow.Run],
// [Flow.Fetch] or [Flow.Show], which checks the whole flow, runs it on all cores and returns the
// first error in source order. The result does not depend on chunk size, workers or partitions.
//
// A value is never changed silently: a row that cannot be read, computed or written fails the run
// with a [rows.ValueError], unless the option [Skip] sets it aside. Where a source has fixed
// columns, a wrong name or type is found before a row is read. Documents, and the output of
// [Flow.Map], are checked as they pass.
//
// A file appears whole or not at all, and a failed run leaves the old one. With the option [Job],
// a run that was killed goes on from its checkpoint. [Flow.Incremental] keeps only the rows that
// no earlier run has delivered. Package flowtest tests flows.
package flow

import (
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A Flow is a source and the operations on its rows. Each method returns a new flow,
// so one flow can start several, and can be run any number of times.
type Flow struct{ last *plan.Node }

// Extract starts a flow at a source.
func Extract(source extractor.Extractor) Flow {
	return Flow{&plan.Node{Site: plan.Caller(0), Extractor: source}}
}

// then adds a call. The user must have called then's caller.
func (f Flow) then(node plan.Node) Flow {
	node.Before, node.Site = f.last, plan.Caller(1)
	return Flow{&node}
}

// Rows applies a transformer.
func (f Flow) Rows(t transformer.Transformer) Flow { return f.then(plan.Node{Transformer: t}) }

// Limit keeps the first n rows. It stops the source, unless a Load before it needs the rest.
func (f Flow) Limit(n int) Flow { return f.then(plan.Node{Transformer: transformer.Limit(n)}) }

// Select keeps the named columns, in that order.
func (f Flow) Select(names ...string) Flow {
	return f.then(plan.Node{Transformer: transformer.Select(names...)})
}

// Drop removes the named columns.
func (f Flow) Drop(names ...string) Flow {
	return f.then(plan.Node{Transformer: transformer.Drop(names...)})
}

// Rename gives a column another name, which no column may have.
func (f Flow) Rename(from, to string) Flow {
	return f.then(plan.Node{Transformer: transformer.Rename(from, to)})
}

// With sets a column to an expression's value: in its place, or at the end if it is new.
func (f Flow) With(name string, value expr.Expr) Flow {
	return f.then(plan.Node{Transformer: transformer.With(name, value)})
}

// Filter keeps the rows for which the condition is true, and not false or null.
func (f Flow) Filter(condition expr.Expr) Flow {
	return f.then(plan.Node{Transformer: transformer.Filter(condition)})
}

// Map replaces each row with what fn returns. An error fails that row, and a panic the run.
// fn is called from one goroutine at a time, in order, unless the run has [Partitions];
// for parallel calls, pass transformer.Map(fn).Parallel() to [Flow.Rows].
func (f Flow) Map(fn func(rows.Row) (rows.Row, error)) Flow {
	return f.then(plan.Node{Transformer: transformer.Map(fn)})
}

// Load writes the rows to a target and passes them on, so a flow may load several times.
func (f Flow) Load(target loader.Loader) Flow { return f.then(plan.Node{Loader: target}) }
