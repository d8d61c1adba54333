package flow

import (
	"slices"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/join"
)

// JoinKeys says which rows of two flows match, and how the other flow's columns are named.
type JoinKeys struct {
	own, others []string
	prefix      string
}

// On matches the rows whose named columns are all equal and not null. Numbers and timestamps
// of different types compare exactly. A key that has the same name on both sides is in the
// result once; any other name that both sides have is an error.
func On(columns ...string) JoinKeys {
	columns = slices.Clone(columns)
	return JoinKeys{own: columns, others: columns}
}

// Equals names the keys in the other flow, in the same order, where they are called differently.
func (k JoinKeys) Equals(columns ...string) JoinKeys {
	k.others = slices.Clone(columns)
	return k
}

// Prefix starts the name of every column that comes from the other flow.
func (k JoinKeys) Prefix(prefix string) JoinKeys {
	k.prefix = prefix
	return k
}

func (k JoinKeys) node(kind join.Kind, other Flow) plan.Node {
	return plan.Node{
		Barrier: join.Operation{Kind: kind, LeftKeys: k.own, RightKeys: k.others, Prefix: k.prefix},
		Sides:   []*plan.Node{other.last},
	}
}

// Join pairs each row with each of its matches in other, and drops the rows that have none.
// Rows keep their order, and a row's matches come in other's. The run reads other first and
// holds it, so other should be the smaller.
func (f Flow) Join(other Flow, on JoinKeys) Flow { return f.then(on.node(join.Inner, other)) }

// LeftJoin is like [Flow.Join], and keeps a row that has no match, with null in other's columns.
func (f Flow) LeftJoin(other Flow, on JoinKeys) Flow { return f.then(on.node(join.Left, other)) }

// RightJoin is like [Flow.Join], and ends with the rows of other that nothing matched,
// with null in this flow's columns.
func (f Flow) RightJoin(other Flow, on JoinKeys) Flow { return f.then(on.node(join.Right, other)) }

// FullJoin keeps the unmatched rows of both sides, as [Flow.LeftJoin] and [Flow.RightJoin] do.
func (f Flow) FullJoin(other Flow, on JoinKeys) Flow { return f.then(on.node(join.Full, other)) }

// SemiJoin keeps the rows that have a match in other. It adds no column and repeats no row.
func (f Flow) SemiJoin(other Flow, on JoinKeys) Flow { return f.then(on.node(join.Semi, other)) }

// AntiJoin keeps the rows that have no match in other, among them those with a null key.
func (f Flow) AntiJoin(other Flow, on JoinKeys) Flow { return f.then(on.node(join.Anti, other)) }

// CrossJoin pairs each row with every row of other. No name may be on both sides.
func (f Flow) CrossJoin(other Flow) Flow { return f.then(On().node(join.Cross, other)) }
