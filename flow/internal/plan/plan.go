package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A Plan is a flow laid out for one run.
type Plan struct {
	// Stages holds one stage for each call, by ID. A stage comes after its inputs.
	Stages []*Stage
	// Segments run one after another.
	Segments []*Segment
}

// A Stage is a call with what is known of it. [Plan.Bind] sets the fields from Schema on.
type Stage struct {
	*Node
	ID     int
	Inputs []*Stage // none for a source, and several for a barrier with sides
	Branch []*Stage // that a [Rejoin] ends, from its fork on

	Schema  rows.Schema // of the output
	Op      transformer.Operator
	Bound   barrier.Bound
	Needs   []barrier.Input  // of each input
	Wanted  rows.ColumnSet   // the output columns that later stages need
	Where   []rows.Condition // that a source's needed rows meet
	Expects []Expectation
}

// An Expectation is a column that a later stage names, and that only the rows can show to exist.
type Expectation struct {
	Column string
	Reader *Stage
}

// A Segment is stages that run as one stream: from a source or a barrier's results, up to the
// flow's end or into a barrier.
type Segment struct {
	Head  *Stage
	Body  []*Stage
	Into  *Stage // or nil
	Input int    // which of Into's inputs this is
}

// New lays out the flow that ends at last.
func New(last *Node) (*Plan, error) {
	p := &Plan{}
	_, err := p.add(last)
	return p, err
}

// add lays out one chain, after the sides of all its barriers, and returns its last segment.
func (p *Plan) add(last *Node) (*Segment, error) {
	nodes, err := chain(last)
	if err != nil {
		return nil, err
	}
	var own []*Segment
	for _, node := range nodes {
		stage := &Stage{Node: node}
		if node.Extractor != nil {
			own = append(own, &Segment{Head: stage})
		} else {
			current := own[len(own)-1]
			if stage.Inputs = []*Stage{current.last()}; node.Barrier == nil {
				current.Body = append(current.Body, stage)
				if err := current.rejoin(); err != nil {
					return nil, err
				}
			} else {
				current.Into = stage
				own = append(own, &Segment{Head: stage})
			}
		}
		for _, side := range node.Sides {
			segment, err := p.add(side)
			if err != nil {
				return nil, node.Blame(err)
			}
			segment.Into, segment.Input = stage, len(stage.Inputs)
			stage.Inputs = append(stage.Inputs, segment.last())
		}
		stage.ID = len(p.Stages)
		p.Stages = append(p.Stages, stage)
	}
	p.Segments = append(p.Segments, own...)
	return own[len(own)-1], nil
}

// chain returns the nodes from the source to last, with the source fused where it can be.
func chain(last *Node) ([]*Node, error) {
	var nodes []*Node
	for node := last; node != nil; node = node.Before {
		if node.Extractor == nil && node.Transformer == nil && node.Loader == nil && node.Barrier == nil {
			return nil, fmt.Errorf("the call at %s was given nil", node.Site)
		}
		nodes = append(nodes, node)
	}
	if slices.Reverse(nodes); len(nodes) == 0 || nodes[0].Extractor == nil {
		return nil, errors.New("the flow has no source; start it with flow.Extract")
	}
	for len(nodes) > 1 {
		fuser, ok := nodes[1].Transformer.(Fuser)
		if !ok {
			break
		}
		fused, ok := fuser.Fuse(nodes[0].Extractor)
		if !ok {
			break
		}
		nodes[1] = &Node{Site: nodes[0].Site, Extractor: fused}
		nodes = nodes[1:]
	}
	return nodes, nil
}

func (s *Segment) last() *Stage {
	if len(s.Body) == 0 {
		return s.Head
	}
	return s.Body[len(s.Body)-1]
}

// Last returns the stage at which the flow ends.
func (p *Plan) Last() *Stage { return p.Stages[len(p.Stages)-1] }

// Fingerprint differs for flows whose calls differ, as far as their text shows.
func (p *Plan) Fingerprint() string {
	hash := sha256.New()
	for _, stage := range p.Stages {
		hash.Write(fmt.Appendf(nil, "%d %q\n", len(stage.Inputs), stage))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// IsTerminal reports whether the stage hands rows to the flow's caller.
func (s *Stage) IsTerminal() bool {
	_, ok := s.Loader.(Terminal)
	return ok
}

// Shows reports whether running the stage has an effect that starting over could not undo.
func (s *Stage) Shows() bool {
	return s.Transformer != nil && !s.Op.Pure || s.Loader != nil && !s.Loader.Traits().Staged || s.Bound.Impure
}

// Keeps reports whether the stage may hold on to a chunk.
func (s *Stage) Keeps() bool {
	return s.Transformer != nil && !s.Op.Pure || s.Loader != nil && !s.Loader.Traits().Borrows || s.Bound.Impure
}
