package temporal

import (
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rowmill/rowmill/batch"
)

// Histories are replayed, so a change to what a workflow does or takes needs a new version.
const (
	groupWorkflow     = "rowmill.partitions.v1"
	partitionActivity = "rowmill.partition.v1"
	jobWorkflow       = "rowmill.job.v1"
	launchActivity    = "rowmill.launch.v1"
)

// liveness says when work is given to another worker, and how often.
type liveness struct {
	LostAfter time.Duration `json:"lostAfter"`
	Attempts  int           `json:"attempts"`
}

var defaultLiveness = liveness{LostAfter: 6 * time.Second, Attempts: 10}

func (l liveness) options() workflow.ActivityOptions {
	const noLimit = 365 * 24 * time.Hour
	return workflow.ActivityOptions{
		StartToCloseTimeout: noLimit, HeartbeatTimeout: l.LostAfter, WaitForCancellation: true,
		RetryPolicy: &sdk.RetryPolicy{
			InitialInterval: l.LostAfter / 20, MaximumInterval: l.LostAfter, MaximumAttempts: int32(l.Attempts),
		},
	}
}

// A group is the partitions of one workflow.
type group struct {
	Step       batch.Address `json:"step"` // the partitions' parent
	Partitions []string      `json:"partitions"`
	liveness
}

// problems says, by partition, what went wrong that the repository has no record of.
type problems map[string]string

func runGroup(ctx workflow.Context, g group) (problems, error) {
	found, running := problems{}, workflow.NewWaitGroup(ctx)
	for _, name := range g.Partitions {
		running.Go(ctx, func(ctx workflow.Context) {
			if problem := g.run(ctx, name); problem != "" {
				found[name] = problem
			}
		})
	}
	running.Wait(ctx)
	return found, nil
}

// run gives a partition's later attempts an activity of their own, which can go to the front of the queue.
func (g group) run(ctx workflow.Context, name string) (problem string) {
	at := g.Step
	at.Path = append(slices.Clip(at.Path), name)
	try := func(attempts int, priority sdk.Priority) error {
		options := liveness{g.LostAfter, attempts}.options()
		options.Priority = priority
		return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), partitionActivity, at).Get(ctx, &problem)
	}
	err := try(1, sdk.Priority{})
	if err != nil && ctx.Err() == nil && g.Attempts > 1 {
		err = try(g.Attempts-1, sdk.Priority{PriorityKey: 1})
	}
	if err == nil || ctx.Err() != nil {
		return problem
	}
	cause := "its worker died or fell silent"
	if failure, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		cause = failure.Message()
	}
	return fmt.Sprintf("given up after %d attempts; in the last, %s", g.Attempts, cause)
}
