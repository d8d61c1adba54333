package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rowmill/rowmill/batch"
)

// ScheduledTime names the parameter that holds the time for which a schedule started a job.
// It makes each start an instance of its own.
const ScheduledTime = "scheduled"

// Schedule returns the action by which a Temporal schedule runs a job. A worker of the queue
// launches it, with the given parameters and [ScheduledTime]; if that worker is lost, another goes on.
// Temporal stores the parameters, so keep secrets out of them.
func Schedule(queue, job string, params map[string]string) *client.ScheduleWorkflowAction {
	return &client.ScheduleWorkflowAction{
		ID: "rowmill/" + queue + "/" + job, Workflow: jobWorkflow, TaskQueue: launchQueue(queue),
		Args: []any{order{Job: job, Params: params}},
	}
}

func launchQueue(queue string) string { return queue + "-launchers" }

// An order is a job to launch.
type order struct {
	Job       string            `json:"job"`
	Params    map[string]string `json:"params,omitempty"`
	Scheduled time.Time         `json:"scheduled,omitzero"`
}

func runJob(ctx workflow.Context, o order) error {
	var scheduled bool
	if o.Scheduled, scheduled = workflow.GetTypedSearchAttributes(ctx).GetTime(sdk.NewSearchAttributeKeyTime("TemporalScheduledStartTime")); !scheduled {
		o.Scheduled = workflow.GetInfo(ctx).WorkflowStartTime
	}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, defaultLiveness.options()), launchActivity, o).Get(ctx, nil)
}

func (w Worker) launch(ctx context.Context, o order) error {
	final := func(problem string) error { return sdk.NewNonRetryableApplicationError(problem, "", nil) }
	job, err := w.job(o.Job)
	if err != nil {
		return final(blameWorker(err))
	}
	params := batch.Params{}
	for name, value := range o.Params {
		params[name] = value
	}
	params[ScheduledTime] = o.Scheduled
	var run batch.Execution
	cutShort, err := w.attend(ctx, func() bool { return false }, func(ctx context.Context) (err error) {
		run, err = job.Run(ctx, w.repo, params)
		return err
	})
	switch {
	case err == nil, errors.Is(err, batch.ErrAlreadyComplete):
		return nil
	case cutShort != nil:
		return cutShort
	case mayPass(err) && run.Status != batch.Stopped:
		return again(ctx, err)
	case run.Number == 0: // it was refused before it read a row, and left no record
		return final(blameWorker(err))
	}
	return final(fmt.Sprintf("job %q ended as %s; the repository has the cause under instance %s", o.Job, run.Status, run.InstanceID))
}
