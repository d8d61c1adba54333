package batch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// A Partition is one share of a step's input.
type Partition struct {
	Name    string           // unique in the step; "partition0" and so on if left empty
	Index   int              // its place in the plan, set by the step
	Context ExecutionContext // what the partitioner set, and on a restart what the worker saved
}

// A Partitioner splits a step's input. It is asked once: a restart follows the saved plan.
type Partitioner interface {
	// Partition returns about gridSize partitions, which together hold each item once.
	Partition(ctx context.Context, gridSize int) ([]Partition, error)
}

// PartitionerFunc makes a [Partitioner] of a function.
type PartitionerFunc func(ctx context.Context, gridSize int) ([]Partition, error)

// Partition calls f.
func (f PartitionerFunc) Partition(ctx context.Context, gridSize int) ([]Partition, error) {
	return f(ctx, gridSize)
}

// A PartitionedStep runs a worker step for each partition. See [PartitionStep].
type PartitionedStep struct {
	name        string
	partitioner Partitioner
	worker      func(Partition) Step
	gridSize    int
	handler     Handler
	aggregate   func(context.Context, *StepExecution, []Report) error
}

// PartitionStep returns a step that runs worker's step for each partition, as its child under the
// partition's name. A failure does not cancel the other partitions, and a restart runs only those
// that did not complete. The step takes the worst of their outcomes and the sum of their counts.
func PartitionStep(name string, partitioner Partitioner, worker func(Partition) Step) PartitionedStep {
	return PartitionedStep{name: name, partitioner: partitioner, worker: worker, gridSize: 6}.Executor(Goroutines(0))
}

// GridSize sets how many partitions to ask for, 6 by default. It is not how many run at once.
func (s PartitionedStep) GridSize(n int) PartitionedStep {
	s.gridSize = n
	return s
}

// Executor sets what runs the partitions on this machine, Goroutines(0) by default.
func (s PartitionedStep) Executor(executor Executor) PartitionedStep {
	return s.Handler(executorHandler{executor})
}

// Handler hands the partitions to h in place of an executor.
func (s PartitionedStep) Handler(h Handler) PartitionedStep {
	s.handler = h
	return s
}

// Aggregate calls fn once every partition has completed, with their reports in order. It can
// merge their contexts into the step's, set the exit code, or fail the step.
func (s PartitionedStep) Aggregate(fn func(ctx context.Context, e *StepExecution, partitions []Report) error) PartitionedStep {
	s.aggregate = fn
	return s
}

// Name returns the step's name.
func (s PartitionedStep) Name() string { return s.name }

const plannedKey = "batch.partitions"

// Execute plans the partitions, unless that was done before, and runs the unfinished ones.
func (s PartitionedStep) Execute(ctx context.Context, e *StepExecution) error {
	if err := e.claim("partition"); err != nil {
		return err
	}
	if !e.Context.Has(plannedKey) {
		if err := s.plan(ctx, e); err != nil {
			return fmt.Errorf("partitioning: %w", err)
		}
	}
	partitions := e.Children()
	if planned := e.Context.Int(plannedKey); planned != int64(len(partitions)) {
		return fmt.Errorf("the repository holds %d of the %d planned partitions", len(partitions), planned)
	}
	var tasks []*Task
	for _, p := range partitions {
		if p.Status != Completed {
			tasks = append(tasks, newTask(e, s, p.Name))
		}
	}
	if len(tasks) > 0 {
		if !inGoroutines(s.handler) {
			e.dispatch(true)
			defer e.dispatch(false)
		}
		if err := settle(ctx, e, tasks, s.handler.Handle(ctx, tasks)); err != nil {
			return err
		}
	}
	partitions = e.Children()
	e.mergeExitCodes(partitions)
	if s.aggregate == nil {
		return nil
	}
	if err := s.aggregate(ctx, e, partitions); err != nil {
		e.SetExitCode("")
		return err
	}
	return nil
}

func (e *StepExecution) mergeExitCodes(children []Report) {
	for _, c := range children {
		e.exitCode = worstExitCode(e.exitCode, c.ExitCode)
	}
}

// plan saves every partition at once.
func (s PartitionedStep) plan(ctx context.Context, e *StepExecution) error {
	if s.gridSize < 1 {
		return fmt.Errorf("the grid size is %d, and must be at least 1", s.gridSize)
	}
	partitions, err := s.partitioner.Partition(ctx, s.gridSize)
	if err != nil {
		return err
	}
	records := make([]Record, len(partitions))
	seen := make(map[string]bool, len(partitions))
	for i, p := range partitions {
		if p.Name == "" {
			p.Name = "partition" + strconv.Itoa(i)
		}
		if seen[p.Name] {
			return fmt.Errorf("two partitions are named %q", p.Name)
		}
		seen[p.Name] = true
		n := e.session.child(e.node, p.Name)
		last := e.session.last(n)
		records[i] = Record{
			Path: n.path, Start: last.Start + 1, Revision: last.Revision + 1, Execution: e.session.execution,
			Index: i, Round: last.Round + 1, ParentRound: e.round, Status: Planned, Context: p.Context,
		}
	}
	e.Context.SetInt(plannedKey, int64(len(records)))
	return e.save(ctx, Counts{}, records...)
}

// Locate builds the worker step of a saved partition.
func (s PartitionedStep) Locate(_ context.Context, e *StepExecution, child string) (step Step, err error) {
	r := e.session.last(e.session.child(e.node, child))
	err = catch(func() error {
		if step = s.worker(Partition{Name: child, Index: r.Index, Context: r.Context}); step == nil {
			return errors.New("the worker function returned no step")
		}
		return nil
	})
	return step, err
}
