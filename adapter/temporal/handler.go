package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/batch"
)

// A PartitionHandler is a [batch.Handler] that sends partitions to the workers of a task queue.
type PartitionHandler struct {
	client   client.Client
	queue    string
	liveness liveness
	patience time.Duration
}

// Handler returns a handler whose partitions run wherever [Serve] is called with this queue.
// If the launcher dies, they go on, and running the job again rejoins them.
func Handler(c client.Client, queue string) PartitionHandler {
	return PartitionHandler{client: c, queue: queue, liveness: defaultLiveness, patience: time.Minute}
}

// LostAfter sets how long a worker may be silent before its partitions resume elsewhere,
// 6 s by default and 1 s at least.
func (h PartitionHandler) LostAfter(d time.Duration) PartitionHandler {
	h.liveness.LostAfter = max(d, time.Second)
	return h
}

// Attempts sets how often a partition is tried in one run, 10 by default. Only the loss of its
// worker or of the repository, or an error marked by [batch.Transient], leads to another attempt.
func (h PartitionHandler) Attempts(n int) PartitionHandler {
	h.liveness.Attempts = max(n, 1)
	return h
}

// Patience sets how long to wait for a queue with no workers, or for a server that does not
// answer, before the step fails. The default is a minute, and the least a second.
func (h PartitionHandler) Patience(d time.Duration) PartitionHandler {
	h.patience = max(d, time.Second)
	return h
}

const (
	// groupSize bounds a workflow's input, history and pending activities, whatever the step's size.
	groupSize = 100
	// maxGroups is how many workflows run at once. Waiting for one takes a long poll.
	maxGroups = 200
)

// Handle implements [batch.Handler].
func (h PartitionHandler) Handle(ctx context.Context, tasks []*batch.Task) error {
	if len(tasks) == 0 {
		return nil
	}
	step := tasks[0].Parent()
	if err := checkSetup(h.client, h.queue, step.Persistent()); err != nil {
		return err
	}
	// Waiting outlasts ctx, so that workflows are seen to end. Only the watch cuts it short.
	waiting, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	d := &dispatch{PartitionHandler: h, step: step, ending: make(chan struct{})}
	var watching sync.WaitGroup
	watching.Go(func() { giveUp(h.watchQueue(waiting)) })
	watching.Go(func() { giveUp(d.watchLauncher(ctx, waiting)) })
	defer watching.Wait()
	defer giveUp(nil)

	var running errgroup.Group
	running.SetLimit(maxGroups)
	for number, members := range groups(step, tasks) {
		if len(members) > 0 {
			running.Go(func() error { return d.run(waiting, number, members) })
		}
	}
	if err := running.Wait(); err != nil && ctx.Err() == nil && !step.Stopping() {
		return fmt.Errorf("task queue %q: %w", h.queue, err)
	}
	return context.Cause(ctx)
}

func checkSetup(c client.Client, queue string, persistent bool) error {
	switch {
	case c == nil || queue == "":
		return errors.New("a Temporal client and the name of a task queue are needed")
	case !persistent:
		return errors.New("workers cannot share an in-memory repository; use postgres.OpenRepository, which a flow takes in flow.Job")
	}
	return nil
}

// groups divides the tasks by their place in the plan, so that every launch has the same groups.
func groups(step *batch.StepExecution, tasks []*batch.Task) [][]*batch.Task {
	planned, places := step.Children(), map[string]int{}
	for i, partition := range planned {
		places[partition.Name] = i
	}
	all := make([][]*batch.Task, len(planned)/groupSize+1)
	for _, task := range tasks {
		number := places[nameOf(task)] / groupSize
		all[number] = append(all[number], task)
	}
	return all
}

func nameOf(task *batch.Task) string { return task.Address.Path[len(task.Address.Path)-1] }

func (h PartitionHandler) describe(members []*batch.Task) group {
	g := group{Step: members[0].Address, liveness: h.liveness}
	g.Step.Path = slices.Clone(g.Step.Path[:len(g.Step.Path)-1])
	g.Step.Token = 0 // so that the workers go on under a later launch
	for _, task := range members {
		g.Partitions = append(g.Partitions, nameOf(task))
	}
	return g
}
