package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
)

// Bind checks every stage, given the sources' schemas, and pushes down the columns and rows that are needed.
// It may be called again when a schema has changed.
func (p *Plan) Bind(schemaOf func(source *Stage) rows.Schema) error {
	for _, stage := range p.Stages {
		*stage = Stage{Node: stage.Node, ID: stage.ID, Inputs: stage.Inputs, Branch: stage.Branch}
	}
	for _, stage := range p.Stages {
		if stage.Extractor != nil {
			stage.Schema = schemaOf(stage)
		} else if err := stage.bind(); err != nil {
			return stage.Blame(err)
		}
		for _, field := range stage.Schema.Fields() {
			if err := rows.CheckName(field.Name); err != nil {
				return stage.Blame(err)
			}
		}
	}
	p.Last().Wanted = rows.Only()
	for _, stage := range slices.Backward(p.Stages) {
		for i, input := range stage.Inputs {
			if need := stage.Needs[i]; need.Passes != nil {
				input.Wanted = need.Passes(stage.Wanted).With(need.Reads...)
			}
		}
	}
	for _, segment := range p.Segments {
		if segment.Head.Extractor != nil {
			segment.Head.Where = pushWhere(segment.Body)
		}
	}
	return nil
}

func (s *Stage) bind() (err error) {
	in := s.Inputs[0].Schema
	switch {
	case s.Transformer != nil:
		s.Op, err = s.Transformer.Bind(in)
		s.Schema, s.Needs = s.Op.Schema, []barrier.Input{{Reads: s.Op.Reads, Passes: s.Op.Passes}}
	case s.Barrier != nil:
		schemas := make([]rows.Schema, len(s.Inputs))
		for i, input := range s.Inputs {
			schemas[i] = input.Schema
		}
		s.Bound, err = s.Barrier.Bind(schemas)
		s.Schema, s.Needs = s.Bound.Schema, s.Bound.Inputs
	default:
		s.Schema, s.Needs = in, make([]barrier.Input, 1)
		if terminal, ok := s.Loader.(Terminal); ok {
			s.Needs[0], err = terminal.Bind(in)
		}
	}
	if err := cmp.Or(err, s.checkBranch(), s.checkCursor()); err != nil {
		return err
	}
	for i, need := range s.Needs {
		s.Needs[i].Reads = s.Inputs[i].Schema.ResolveAll(need.Reads)
		for _, column := range need.Reads {
			if err := s.Inputs[i].expect(column, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// expect traces a column that an open schema does not list back to the stage that could bring it.
// Watching there, and not at the reader, keeps a filter from hiding a column that exists.
func (s *Stage) expect(column string, reader *Stage) error {
	if !s.Schema.IsOpen() || s.Schema.Index(column) >= 0 {
		return nil
	}
	if s.Bound.Trace != nil {
		if input, name, ok := s.Bound.Trace(column); ok {
			return s.Inputs[input].expect(name, reader)
		}
	}
	switch {
	case s.Loader != nil:
		return s.Inputs[0].expect(column, reader)
	case s.Transformer == nil || s.Op.Passes == nil || !s.Inputs[0].Schema.IsOpen():
		if !slices.ContainsFunc(s.Expects, func(e Expectation) bool { return e.Column == column }) {
			s.Expects = append(s.Expects, Expectation{column, reader})
		}
		return nil
	case s.Op.Passes(rows.Only(column)).Has(column):
		return s.Inputs[0].expect(column, reader)
	}
	return fmt.Errorf("no column %q is left after %s", column, s)
}

// PushLimit finds a limit that can go first, since every stage before it gives one row for each.
// It returns the stages in that order, and the limit or 0. Where rows may be skipped, none can.
func PushLimit(body []*Stage, skipping bool) ([]*Stage, int64) {
	for i, stage := range body {
		if stage.Op.Limit > 0 && !skipping {
			return slices.Concat(body[i:i+1], body[:i], body[i+1:]), stage.Op.Limit
		}
		if !stage.Op.OneToOne || stage.Op.Positional {
			break
		}
	}
	return body, 0
}

// pushWhere returns conditions on the input of body such that a row that fails one leaves no trace.
func pushWhere(body []*Stage) []rows.Condition {
	if len(body) == 0 {
		return nil
	}
	if body[0].IsCursor() {
		return pushWhere(body[1:])
	}
	op := body[0].Op
	where := slices.Clone(op.Where)
	if op.Carries == nil {
		return where
	}
	for _, condition := range pushWhere(body[1:]) {
		var ok bool
		if condition.Column, ok = op.Carries(condition.Column); ok {
			where = append(where, condition)
		}
	}
	return where
}
