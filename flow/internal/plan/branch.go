package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A branch lies in line with the flow's other stages, between a Fork and a Rejoin,
// so its loads commit, count and restart as any others do.

// A Fork starts a branch with the rows that meet a condition.
type Fork struct{ Condition expr.Expr }

func (f Fork) String() string { return fmt.Sprintf("Branch(%s)", f.Condition) }

// Bind implements [transformer.Transformer].
func (f Fork) Bind(in rows.Schema) (transformer.Operator, error) {
	op, err := transformer.Filter(f.Condition).Bind(in)
	// The rows have two readers, and the second needs every column of every row.
	op.Passes, op.Sieve = func(rows.ColumnSet) rows.ColumnSet { return rows.ColumnSet{} }, nil
	op.Where, op.Carries = nil, nil
	return op, err
}

// A Rejoin ends a branch. Its input is that of its fork.
type Rejoin struct{ Fork *Node }

func (Rejoin) String() string { return "EndBranch()" }

// Bind implements [transformer.Transformer].
func (Rejoin) Bind(in rows.Schema) (transformer.Operator, error) {
	return transformer.Operator{
		Schema: in, Parallel: true, Pure: true,
		Passes: barrier.PassWanted,
		Apply:  func(_ context.Context, in rows.Rows, out transformer.Output) error { return out.Emit(in) },
	}, nil
}

// Routes reports whether the stage starts or ends a branch, and so neither adds nor drops a row.
func (s *Stage) Routes() bool {
	switch s.Transformer.(type) {
	case Fork, Rejoin:
		return true
	}
	return false
}

// rejoin gives the last stage of a segment, if it ends a branch, the input of its fork.
func (s *Segment) rejoin() error {
	last := s.last()
	end, ok := last.Transformer.(Rejoin)
	if !ok {
		return nil
	}
	fork := slices.IndexFunc(s.Body, func(stage *Stage) bool { return stage.Node == end.Fork })
	if fork < 0 {
		return end.Fork.Blame(errors.New("a branch must go on from the flow that it is given, with no operation that holds rows"))
	}
	if before := last.Inputs[0]; before.Loader == nil && before.Branch == nil {
		return end.Fork.Blame(errors.New("a branch must end in a Load"))
	}
	last.Inputs, last.Branch = s.Body[fork].Inputs, s.Body[fork:len(s.Body)-1]
	return nil
}

func (s *Stage) checkBranch() error {
	for _, stage := range s.Branch {
		if stage.Op.Positional {
			return fmt.Errorf("a branch cannot hold %s, which depends on the rows before", stage)
		}
	}
	return nil
}
