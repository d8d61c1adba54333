package flow

import (
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow/internal/plan"
)

// Branch sends the rows for which the condition is true through the calls that build adds, which
// must end in a Load. Like a Load, it then passes every row on unchanged, so several branches
// share one pass over the source:
//
//	f.Branch(expr.Col("total").Gt(1000), func(large flow.Flow) flow.Flow {
//		return large.Select("id", "total").Load(loader.CSV("large.csv"))
//	})
//
// A branch takes operations on single rows, but none that counts or holds rows, as Limit and SortBy do.
func (f Flow) Branch(condition expr.Expr, build func(Flow) Flow) Flow {
	fork := f.then(plan.Node{Transformer: plan.Fork{Condition: condition}})
	return build(fork).then(plan.Node{Transformer: plan.Rejoin{Fork: fork.last}})
}
