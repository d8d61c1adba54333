package batch

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// A StepHistory holds every start of a job or a step, including those of earlier rounds.
type StepHistory struct {
	Name    string
	Records []Record // in order of Start
	Total   Counts   // of all of them and of the children
	Steps   []StepHistory
}

// Starts returns an instance's records as a tree, just as they are stored: a start whose
// process died is still [Started].
func Starts(ctx context.Context, repo Repository, instance string) (StepHistory, error) {
	s, err := inspect(ctx, repo, Instance{ID: instance}, true)
	return s.root.history(), err
}

func (n *node) history() StepHistory {
	h := StepHistory{Name: n.name, Records: n.records, Total: n.total()}
	for _, c := range slices.SortedFunc(maps.Values(n.children), inOrder) {
		h.Steps = append(h.Steps, c.history())
	}
	return h
}

// inOrder compares siblings by their places.
func inOrder(a, b *node) int {
	x, y := lastOf(a.records), lastOf(b.records)
	return cmp.Or(cmp.Compare(x.ParentRound, y.ParentRound), cmp.Compare(x.Index, y.Index), x.Started.Compare(y.Started))
}
