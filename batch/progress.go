package batch

import (
	"context"
	"slices"
)

// Progress is how far a step has come.
type Progress struct {
	Name   string
	Status Status
	// Phase is what the step last said to [StepExecution.SetPhase].
	Phase string
	// Counts cover all of the step's starts and its children, and work that is done but not yet saved.
	Counts Counts
	// Done is the estimated share of the work that is done, from 0 to 1, if Known.
	Done  float64
	Known bool
	// Partitions are those of a [PartitionStep], in order. Each has an equal part in Done.
	Partitions []Progress
}

// An estimate is what a running step last said of itself.
type estimate struct {
	done     float64 // negative if unknown
	unsaved  Counts
	revision int64 // of the record that lacks the unsaved counts
}

const (
	progressKey   = "batch.progress"
	progressScale = 1e6
)

// Observed reports whether anyone may see what [StepExecution.SetProgress] is told.
func (e *StepExecution) Observed() bool { return e.activity != nil || e.session.remote }

// SetProgress tells observers the share of the step's work that is done, from 0 to 1 or negative if
// unknown, and what it has counted since its last commit. The next commit saves the share, for
// observers in other processes.
func (e *StepExecution) SetProgress(done float64, unsaved Counts) {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	e.node.estimate = &estimate{min(done, 1), unsaved, lastOf(e.node.records).Revision}
}

// SetPhase tells observers in this process what the step is busy with, such as "publishing".
func (e *StepExecution) SetPhase(phase string) {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	e.node.phase = phase
}

// noteProgress adds the step's estimate to a context that is about to be saved.
func (e *StepExecution) noteProgress(c *ExecutionContext) {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	if said := e.node.estimate; said != nil {
		c.SetInt(progressKey, int64(said.done*progressScale))
	}
}

// dispatch notes that the step's partitions may run in other processes, or no longer do.
func (e *StepExecution) dispatch(elsewhere bool) {
	e.session.mu.Lock()
	defer e.session.mu.Unlock()
	e.node.dispatched = elsewhere
}

// Progress returns how far the activity has come. Any goroutine may call it. For partitions
// that may run elsewhere it reads the repository, and shows them as of their last commits.
func (a *Activity) Progress(ctx context.Context) (Progress, error) {
	s, n := a.execution.session, a.execution.node
	s.mu.Lock()
	progress, dispatched := n.progress(), n.dispatched
	s.mu.Unlock()
	if !dispatched {
		return progress, nil
	}
	// The session's own records must not change under the step.
	stored := &session{repo: s.repo, lease: s.lease, root: node{name: n.name, path: n.path}}
	if err := stored.load(ctx, &stored.root, true); err != nil {
		return progress, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, c := range n.children { // some may run here after all
		stored.root.child(name).estimate = c.estimate
	}
	return stored.root.progress(), nil
}

func (n *node) progress() Progress {
	last := lastOf(n.records)
	p := Progress{Name: n.name, Status: last.Status, Phase: n.phase, Counts: n.total()}
	if saved := last.Context.IntOr(progressKey, -1); saved >= 0 {
		p.Done, p.Known = float64(saved)/progressScale, true
	}
	if said := n.estimate; said != nil {
		p.Done, p.Known = max(said.done, 0), said.done >= 0
		if said.revision == last.Revision {
			p.Counts = p.Counts.Add(said.unsaved)
		}
	}
	var sum float64
	partitioned := last.Context.Has(plannedKey)
	for _, c := range n.present() {
		child := c.progress()
		p.Counts = p.Counts.Add(child.Counts.Sub(c.total()))
		if partitioned {
			p.Partitions, sum = append(p.Partitions, child), sum+child.Done
			p.Done, p.Known = sum/float64(len(p.Partitions)), p.Known || child.Known
		}
	}
	if last.Status == Completed {
		p.Done, p.Known = 1, true
	}
	return p
}

// present returns the children of n's present round, in order.
func (n *node) present() (children []*node) {
	round := lastOf(n.records).Round
	for _, c := range n.children {
		if len(c.records) > 0 && lastOf(c.records).ParentRound == round {
			children = append(children, c)
		}
	}
	slices.SortFunc(children, inOrder)
	return children
}
