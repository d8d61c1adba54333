package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// A Cursor is the terminal that notes how far an incremental flow has read. It follows a source,
// and is followed by the operator that drops the rows that earlier runs delivered.
type Cursor interface {
	Terminal
	// Column names the cursor's column.
	Column() string
	// Since returns conditions that every new row meets, unless its cursor is null.
	Since(in rows.Schema) []rows.Condition
	// Narrow adds those to the conditions of its source, once the plan is bound.
	Narrow()
	// Count looks at the rows that the run has not read, before Seal. The source is still open, and
	// unread is how many of its records were rejected.
	Count(ctx context.Context, source extractor.Source, unread int64) error
	// Started reports whether earlier runs have read some of the source.
	Started() bool
}

// IsCursor reports whether the stage is a [Cursor].
func (s *Stage) IsCursor() bool {
	_, ok := s.Loader.(Cursor)
	return ok
}

// Cursor returns the plan's cursor and the source before it, or nils.
func (p *Plan) Cursor() (Cursor, *Stage) {
	if i := slices.IndexFunc(p.Stages, (*Stage).IsCursor); i >= 0 {
		return p.Stages[i].Loader.(Cursor), p.Stages[i].Inputs[0]
	}
	return nil, nil
}

// checkCursor refuses a stage that would drop rows by their place after the cursor has passed them.
func (s *Stage) checkCursor() error {
	if s.Op.Positional && !s.Op.OneToOne && !s.Inputs[0].IsCursor() && s.followsCursor() {
		return fmt.Errorf("an incremental flow cannot hold %s: the cursor would move past the rows that it leaves out", s)
	}
	return nil
}

func (s *Stage) followsCursor() bool {
	return s.IsCursor() || slices.ContainsFunc(s.Inputs, (*Stage).followsCursor)
}
