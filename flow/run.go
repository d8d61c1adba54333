package flow

import (
	"context"
	"errors"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/run"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// ErrDifferentFlow means that a job's checkpoint was saved by a flow with other calls. See [StartOver].
var ErrDifferentFlow = run.ErrDifferentFlow

// Run runs the flow for its loads. The report is filled in as far as the run came, also on an error.
func (f Flow) Run(ctx context.Context, options ...Option) (Report, error) {
	o, sync, err := f.parse(options)
	if err != nil {
		return Report{}, err
	}
	if sync != nil {
		return f.synchronize(ctx, sync, o)
	}
	return f.execute(ctx, o)
}

const stepName = "flow"

func (f Flow) execute(ctx context.Context, o options) (Report, error) {
	if o.repository == nil {
		o.repository = batch.InMemory()
	}
	var report Report
	start := time.Now()
	execution, err := f.job(o, report.fill).Run(ctx, o.repository, o.params)
	report.Counts, report.Elapsed = execution.Total, time.Since(start)
	if wrapped, ok := err.(*batch.StepError); ok { //nolint:errorlint // the step's name means nothing to the user
		err = wrapped.Err
	}
	return report, err
}

// Step returns the flow as one step of a job, in which it restarts from its checkpoint.
func (f Flow) Step(name string, options ...Option) batch.Step {
	o, sync, err := f.parse(options)
	if sync != nil {
		return f.syncStep(name, sync, o)
	}
	if err == nil && o.repository != nil {
		err = errors.New("flow.Job does not apply to a step, which is part of a job already")
	}
	if err == nil && o.observers != nil {
		err = errors.New("flow.Observe and flow.Log do not apply to a step; use the Observe method of its job")
	}
	if err != nil {
		return batch.NewStep(name, func(context.Context, *batch.StepExecution) error { return err })
	}
	o.Restartable = true
	return run.Step{Label: name, Last: f.last, Settings: o.Settings}
}

// Job returns the job that [Flow.Run] runs with these options, which must include [Job]
// unless the flow has a [Cursor].
// It is what a process that serves the flow's partitions needs; see [batch.ServeChild].
func (f Flow) Job(options ...Option) (batch.Job, error) {
	o, _, err := f.parse(options)
	if err == nil && o.repository == nil {
		err = errors.New("the options lack flow.Job")
	}
	return f.job(o, nil), err
}

// ownStep returns the one step of the flow's own job.
func (f Flow) ownStep(o options) run.Step {
	return run.Step{Label: stepName, Last: f.last, Settings: o.Settings}
}

func (f Flow) job(o options, report func([]*plan.Stage, []run.Tally, []string)) batch.Job {
	step := f.ownStep(o)
	step.Report = report
	job := batch.NewJob(o.job, o.wrap(step)).Observe(o.observers...)
	if o.stopOnSignal {
		return job.StopOnSignal()
	}
	return job
}

// Explain shows how the flow would run, and what it asks of each source.
// It opens the sources and checks the flow, but reads no more than a sample, by which it shows the types.
// For the rows and the time of each stage after a run, see [Report.Explain].
func (f Flow) Explain(ctx context.Context, options ...Option) (string, error) {
	settings, err := f.inspection(ctx, options)
	if err != nil {
		return "", err
	}
	return run.Explain(ctx, f.forInspection(), settings)
}

// Diagram is like [Flow.Explain], and gives the plan as a Mermaid flowchart.
func (f Flow) Diagram(ctx context.Context, options ...Option) (string, error) {
	settings, err := f.inspection(ctx, options)
	if err != nil {
		return "", err
	}
	return run.Diagram(ctx, f.forInspection(), settings)
}

// Schema returns the columns of the flow's result. It reads a source whose types depend on its
// values, as a CSV file's do, but loads nothing and calls no user's function.
func (f Flow) Schema(ctx context.Context, options ...Option) (rows.Schema, error) {
	settings, err := f.inspection(ctx, options)
	if err != nil {
		return rows.Schema{}, err
	}
	return run.Schema(ctx, f.forInspection(), settings)
}

// forInspection makes the flow need its final columns, as it will once it is loaded or fetched.
func (f Flow) forInspection() *plan.Node {
	if f.last != nil && f.last.Loader != nil {
		return f.last
	}
	return f.then(plan.Node{Loader: fetcher{new(loader.Memory)}}).last
}
