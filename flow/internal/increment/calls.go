package increment

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// errNoRun refuses an incremental flow to a call that returns rows.
var errNoRun = errors.New("an incremental flow ends in a Load and Run: rows that are returned cannot be published together with the cursor")

// A Call holds the place of the recorder, and a [Known] that of the filter, until a run knows the position.
type Call struct{ Cursor Cursor }

func (c Call) String() string {
	return fmt.Sprintf("Incremental(%q, %q)", c.Cursor.Name, c.Cursor.Column)
}

// Bind implements [transformer.Transformer].
func (Call) Bind(rows.Schema) (transformer.Operator, error) { return transformer.Operator{}, errNoRun }

// Known follows a [Call].
type Known struct{ transformer.Transformer }

func (Known) String() string { return "DropDelivered()" }

// A Range is the filter of a backfill.
type Range struct {
	transformer.Transformer
	Cursor   Cursor
	From, To string
}

func (r Range) String() string {
	return fmt.Sprintf("Backfill(%q, %s, %s)", r.Cursor.Column, r.From, r.To)
}

// Find returns the sync that a flow is, or nil. A flow that cannot be laid out is left to fail in its run.
func Find(last *plan.Node) (found *Sync, _ error) {
	p, err := plan.New(last)
	if err != nil {
		return nil, nil //nolint:nilerr // see above
	}
	for _, stage := range p.Stages {
		s := &Sync{at: stage.ID}
		switch call := stage.Transformer.(type) {
		case Call:
			if s.Cursor, s.source = call.Cursor, stage.Inputs[0].Extractor; s.source == nil {
				return nil, stage.Blame(errors.New("it must come right after Extract"))
			}
		case Range:
			s.Cursor, s.backfill = call.Cursor, &call
		default:
			continue
		}
		if found != nil {
			return nil, stage.Blame(errors.New("a flow has one cursor"))
		}
		found = s
	}
	return found, nil
}
