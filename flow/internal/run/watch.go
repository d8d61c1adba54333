package run

import (
	"maps"
	"slices"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/rows"
)

// A watch looks out for the columns that later stages expect of an open schema.
type watch struct {
	Missing []string `json:"missing,omitempty"`
	// Known are some of the names that did appear, from which to suggest the nearest.
	Known map[string]bool `json:"known,omitempty"`
}

const maxKnown = 1000

func newWatch(stage *plan.Stage) *watch {
	w := &watch{}
	for _, expected := range stage.Expects {
		w.Missing = append(w.Missing, expected.Column)
	}
	return w
}

// see notes the keys of a chunk's first n rows.
func (w *watch) see(chunk rows.Rows, n int, omitted []string) {
	if len(w.Missing) == 0 || n == 0 {
		return
	}
	shapes, fields := chunk.Shapes(), chunk.Schema().Fields()
	seen := make([]bool, len(shapes.Lists))
	for i := range n {
		if id := shapes.At(i); !seen[id] {
			seen[id] = true
			for _, k := range shapes.Lists[id] {
				w.Missing = slices.DeleteFunc(w.Missing, func(name string) bool { return name == fields[k].Name })
			}
		}
	}
	if len(w.Missing) == 0 {
		w.Known = nil
		return
	}
	if w.Known == nil {
		w.Known = map[string]bool{}
	}
	for _, name := range slices.Concat(chunk.Schema().Names(), omitted) {
		if len(w.Known) < maxKnown && !slices.Contains(w.Missing, name) {
			w.Known[name] = true
		}
	}
}

// checkAppeared fails if the stage gave rows, and none in any partition had an expected column.
func checkAppeared(stage *plan.Stage, checkpoints []checkpoint) error {
	for _, expected := range stage.Expects {
		known, appeared, gaveRows := map[string]bool{}, false, false
		for _, c := range checkpoints {
			if w := c.Watches[stage.ID]; w != nil {
				appeared = appeared || !slices.Contains(w.Missing, expected.Column)
				gaveRows = gaveRows || c.Tallies[stage.ID].Out > 0
				maps.Copy(known, w.Known)
			}
		}
		if gaveRows && !appeared {
			return expected.Reader.Blame(&rows.ColumnError{Name: expected.Column, Known: slices.Sorted(maps.Keys(known))})
		}
	}
	return nil
}
