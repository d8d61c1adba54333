package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/rows"
)

func notesOf(source extractor.Source) []extractor.Note {
	if noter, ok := source.(extractor.Noter); ok {
		return noter.Notes()
	}
	return nil
}

// A doubt is a source's column that stays text because its numbers or dates are ambiguous.
type doubt struct {
	source      int
	column, why string
}

func (r *run) doubts() (all []doubt) {
	for _, id := range slices.Sorted(maps.Keys(r.sources)) {
		for _, note := range notesOf(r.sources[id]) {
			if note.Ambiguous != "" {
				all = append(all, doubt{id, note.Ambiguous, note.Text})
			}
		}
	}
	return all
}

// explainBind adds to the plan's error the first doubt that has a part in it: one whose column,
// if its type were left open, would change the outcome. That holds whatever the column is renamed to.
func (r *run) explainBind(err error) error {
	if err == nil {
		return nil
	}
	for _, d := range r.doubts() {
		other := r.plan.Bind(func(stage *plan.Stage) rows.Schema {
			if stage.ID == d.source {
				return r.sources[stage.ID].Schema().With(d.column, entry.AnyType)
			}
			return r.sources[stage.ID].Schema()
		})
		if other == nil || other.Error() != err.Error() {
			return fmt.Errorf("%w; %s", err, d.why)
		}
	}
	return err
}

// explainValue adds its column's doubt to the failure of a value that could not be converted.
func (r *run) explainValue(err error) error {
	failure, ok := errors.AsType[*rows.ValueError](err)
	if !ok || !errors.Is(failure, strconv.ErrSyntax) {
		return err
	}
	for _, d := range r.doubts() {
		if r.sources[d.source].Schema().Resolve(failure.Column) == d.column {
			return fmt.Errorf("%w; %s", err, d.why)
		}
	}
	return err
}
