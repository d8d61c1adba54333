package batch

import (
	"context"
	"fmt"
	"slices"
)

// An Observer is called as a job, a step or a partition begins, in the process where it runs.
// Unlike a [Listener] it has no say in the outcome, and hears of it after it is saved.
// Calls may overlap. Progress bars, logs and telemetry are all observers.
type Observer func(ctx context.Context, a *Activity) Observation

// An Observation is an observer's interest in one activity. Every field is optional.
type Observation struct {
	// Context replaces the context of the work and of its children. It must derive from the given one.
	Context context.Context //nolint:containedctx // a result
	// Commit gets the counts that the activity itself commits. They are negative where it starts over.
	Commit func(delta Counts)
	// End gets the outcome, after that of every child.
	End func(report Report, err error)
}

// A Kind tells what an [Activity] is.
type Kind string

// The kinds of activity.
const (
	JobKind       Kind = "job"
	StepKind      Kind = "step"
	PartitionKind Kind = "partition"
)

// An Activity is one start of a job, a step or a partition, as observers see it.
type Activity struct {
	Kind     Kind
	Job      string
	Instance string
	Path     []string // the names that lead to it from its job
	About    string   // the step's String, if it has that method
	Attempt  int      // counts its starts in the instance, from 1

	execution    *StepExecution
	observations []Observation
}

// Observe adds observers of the job, of its steps and partitions, and of the jobs that they run.
func (j Job) Observe(observers ...Observer) Job {
	j.observers = slices.Concat(j.observers, observers)
	return j
}

type observersKey struct{}

// WithObservers returns a context that adds observers to every job and partition that is run with it.
func WithObservers(ctx context.Context, observers ...Observer) context.Context {
	if len(observers) == 0 {
		return ctx
	}
	return context.WithValue(ctx, observersKey{}, slices.Concat(observersOf(ctx), observers))
}

func observersOf(ctx context.Context) []Observer {
	observers, _ := ctx.Value(observersKey{}).([]Observer)
	return observers
}

// announce tells the observers that e begins to run step, and returns the context for its work.
func (e *StepExecution) announce(ctx context.Context, step Step) context.Context {
	observers := observersOf(ctx)
	if observers == nil {
		return ctx
	}
	a := &Activity{Kind: StepKind, Job: e.session.job, Instance: e.InstanceID(), Path: e.Path(), Attempt: e.start, execution: e}
	if e.parent == nil {
		a.Kind = JobKind
	} else if e.session.last(e.parent.node).Context.Has(plannedKey) {
		a.Kind = PartitionKind
	}
	if described, ok := step.(fmt.Stringer); ok {
		a.About = described.String()
	}
	for _, observe := range observers {
		o := observe(ctx, a)
		if a.observations = append(a.observations, o); o.Context != nil {
			ctx = o.Context
		}
	}
	e.activity = a
	return ctx
}

// The methods below do nothing for the nil activity of a step that nobody observes.

func (a *Activity) committed(delta Counts) {
	if a == nil {
		return
	}
	for _, o := range a.observations {
		if o.Commit != nil {
			o.Commit(delta)
		}
	}
}

func (a *Activity) end(err error) {
	if a == nil {
		return
	}
	report := a.execution.session.report(a.execution.node)
	if report.Status == Started {
		report.Status, report.ExitCode = Unknown, string(Unknown)
	}
	for _, o := range slices.Backward(a.observations) {
		if o.End != nil {
			o.End(report, err)
		}
	}
}
