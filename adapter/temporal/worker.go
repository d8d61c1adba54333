package temporal

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/batch"
)

// Serve runs the jobs' partitions from a task queue, and launches the jobs for a [Schedule], until
// ctx ends. It then hands what it was running to other workers, and returns nil.
// The jobs must be built as the launcher builds them, and repo must be the launcher's.
func Serve(ctx context.Context, c client.Client, queue string, repo batch.Repository, jobs ...batch.Job) error {
	return NewWorker(c, queue, repo, jobs...).Serve(ctx)
}

// A Worker is [Serve] with options.
type Worker struct {
	client client.Client
	queue  string
	repo   batch.Repository
	jobs   []batch.Job
	slots  int
}

// NewWorker returns a worker that does nothing until [Worker.Serve].
func NewWorker(c client.Client, queue string, repo batch.Repository, jobs ...batch.Job) Worker {
	return Worker{client: c, queue: queue, repo: repo, jobs: slices.Clone(jobs), slots: runtime.GOMAXPROCS(0)}
}

// Slots sets how many partitions run at once, GOMAXPROCS by default and 1 at least.
func (w Worker) Slots(n int) Worker {
	w.slots = max(n, 1)
	return w
}

// Serve is as the function [Serve].
func (w Worker) Serve(ctx context.Context) error {
	if err := w.check(); err != nil {
		return err
	}
	options := worker.Options{
		// Each poll that a vanished machine leaves open can swallow one attempt.
		MaxConcurrentActivityTaskPollers: 1,
		StickyScheduleToStartTimeout:     time.Second,
		// An eager activity would go to the worker that scheduled it, and not to the next free one.
		DisableEagerActivities:   true,
		DeadlockDetectionTimeout: time.Minute, // partitions may keep every core busy
		WorkerStopTimeout:        30 * time.Second,
	}
	// Launchers have a queue of their own, or they could take all the slots that their partitions need.
	launchers := worker.New(w.client, launchQueue(w.queue), options)
	launchers.RegisterActivityWithOptions(w.launch, activity.RegisterOptions{Name: launchActivity})
	launchers.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: jobWorkflow})

	options.MaxConcurrentActivityExecutionSize = w.slots
	partitions := worker.New(w.client, w.queue, options)
	partitions.RegisterActivityWithOptions(w.runPartition, activity.RegisterOptions{Name: partitionActivity})
	partitions.RegisterWorkflowWithOptions(runGroup, workflow.RegisterOptions{Name: groupWorkflow})

	serving, ctx := errgroup.WithContext(ctx)
	end := make(chan any)
	context.AfterFunc(ctx, func() { close(end) })
	serving.Go(func() error { return partitions.Run(end) })
	serving.Go(func() error { return launchers.Run(end) })
	if err := serving.Wait(); err != nil {
		return fmt.Errorf("serving task queue %q: %w", w.queue, err)
	}
	return nil
}

func (w Worker) check() error {
	if w.repo == nil || len(w.jobs) == 0 {
		return errors.New("a worker needs a repository and a job")
	}
	for i, job := range w.jobs {
		if w.indexOf(job.Name()) < i {
			return fmt.Errorf("two of the worker's jobs are named %q", job.Name())
		}
	}
	return checkSetup(w.client, w.queue, w.repo.Persistent())
}

func (w Worker) indexOf(name string) int {
	return slices.IndexFunc(w.jobs, func(job batch.Job) bool { return job.Name() == name })
}

func (w Worker) job(name string) (batch.Job, error) {
	if i := w.indexOf(name); i >= 0 {
		return w.jobs[i], nil
	}
	return batch.Job{}, fmt.Errorf("it does not serve job %q; give each program a task queue of its own", name)
}
