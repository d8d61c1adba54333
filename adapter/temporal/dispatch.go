package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rowmill/rowmill/internal/pause"

	"github.com/zeebo/xxh3"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/rowmill/rowmill/batch"
)

// A dispatch is one step's partitions on their way through Temporal.
type dispatch struct {
	PartitionHandler
	step   *batch.StepExecution
	ending chan struct{} // closed once the job is stopped or cancelled
}

// watchLauncher passes on a stop or a cancel. After a stop the workers take as long as their next
// commit does. After a cancel, it returns once they have had time to hear of it.
func (d *dispatch) watchLauncher(job, waiting context.Context) error {
	select {
	case <-d.step.StopAsked():
	case <-job.Done():
	case <-waiting.Done():
	}
	close(d.ending)
	select {
	case <-job.Done():
		_ = pause.For(waiting, d.liveness.LostAfter)
	case <-waiting.Done():
	}
	return context.Cause(job)
}

// run sees a group's partitions to their end.
func (d *dispatch) run(ctx context.Context, number int, members []*batch.Task) error {
	g := d.describe(members)
	options := client.StartWorkflowOptions{
		ID: workflowID(g.Step, number), TaskQueue: d.queue, WorkflowTaskTimeout: d.liveness.LostAfter,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	for {
		select {
		case <-d.ending:
			return context.Cause(ctx)
		default:
		}
		var run client.WorkflowRun
		err := persist(ctx, func() (err error) {
			run, err = d.client.ExecuteWorkflow(ctx, options, groupWorkflow, g)
			return err
		})
		if earlier, ok := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); ok {
			// However an earlier launch's workflow ends, this launch's then does what is left.
			if _, err = d.await(ctx, d.client.GetWorkflow(ctx, options.ID, earlier.RunId)); err == nil || is[*sdk.WorkflowExecutionError](err) {
				continue
			}
		}
		if err != nil {
			return err
		}
		found, err := d.await(ctx, run)
		for _, task := range members {
			if problem, ok := found[nameOf(task)]; ok {
				task.Fail(errors.New(problem))
			}
		}
		return err
	}
}

// workflowID is the same in every launch. The names in it are for people, and are cut to fit.
func workflowID(step batch.Address, number int) string {
	path := xxh3.HashString(fmt.Sprintf("%q", step.Path))
	return fmt.Sprintf("rowmill/%.40s/%s/%.40s-%016x/%d", step.Job, step.Instance, step.Path[len(step.Path)-1], path, number)
}

// await waits for a workflow, and cancels it if the job ends. If ctx ends, it terminates it.
func (d *dispatch) await(ctx context.Context, run client.WorkflowRun) (found problems, err error) {
	id, runID := run.GetID(), run.GetRunID()
	open, closed := context.WithCancel(ctx)
	var cancelling sync.WaitGroup
	cancelling.Go(func() {
		select {
		case <-d.ending: // if this fails, the workers still learn of the end from the repository
			_ = persist(open, func() error { return d.client.CancelWorkflow(open, id, runID) })
		case <-open.Done():
		}
	})
	err = persist(ctx, func() error { return run.Get(ctx, &found) })
	closed()
	cancelling.Wait()
	if err != nil && ctx.Err() != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.liveness.LostAfter)
		defer cancel()
		_ = d.client.TerminateWorkflow(last, id, runID, "its launcher has given up") // or its partitions are fenced
	}
	return found, err
}

// persist repeats a call for as long as the server is out of reach.
func persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		if err == nil || ctx.Err() == nil && !outOfReach(err) {
			return err
		}
		if err := pause.For(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

func outOfReach(err error) bool {
	return is[*serviceerror.Unavailable](err) || is[*serviceerror.DeadlineExceeded](err) || is[*serviceerror.Canceled](err) ||
		is[*serviceerror.ResourceExhausted](err) || errors.Is(err, context.DeadlineExceeded)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
