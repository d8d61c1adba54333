package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
)

func row(cost, format string, args ...any) {
	fmt.Printf("| %s | %s |\n", cost, fmt.Sprintf(format, args...))
}

// each prints what one of n pieces of a workload takes.
func (c cluster) each(ctx context.Context, cost string, w workload, n int) error {
	took, err := c.time(ctx, w)
	if err == nil {
		row(cost, "%.1f ms", took.Seconds()*1000/float64(n))
	}
	return err
}

// dispatch runs partitions that do nothing, one after another.
func (c cluster) dispatch(ctx context.Context) error {
	n := max(*many/50, 2)
	for i := range n {
		if err := os.WriteFile(filepath.Join(c.dir, fmt.Sprint(i, ".ndjson")), []byte(`{"id":1}`+"\n"), 0o600); err != nil {
			return err
		}
	}
	if err := c.each(ctx, "an empty partition, in a goroutine", workload{quickJob, n, 0}, n); err != nil {
		return err
	}
	return c.withWorkers(ctx, 1, 1, func(c cluster) error {
		if err := c.each(ctx, "an empty partition, on a worker", workload{quickJob, n, 0}, n); err != nil {
			return err
		}
		if err := c.each(ctx, "a flow's partition of one row, on a worker", workload{flowJob, n, 1}, n); err != nil {
			return err
		}
		return c.each(ctx, "a job of one empty partition, from launch to end", workload{quickJob, 1, 0}, 1)
	})
}

// checkpoints runs partitions that only commit.
func (c cluster) checkpoints(ctx context.Context) error {
	commits := max(*many/20, 1)
	return c.withWorkers(ctx, 4, 4, func(c cluster) error {
		if err := c.each(ctx, "a checkpoint", workload{quickJob, 1, commits}, commits); err != nil {
			return err
		}
		took, err := c.time(ctx, workload{quickJob, 16, commits})
		if err == nil {
			row("checkpoints a second, from 16 partitions at once", "%.0f", float64(16*commits)/took.Seconds())
		}
		return err
	})
}

func (c cluster) manyPartitions(ctx context.Context) error {
	return c.withWorkers(ctx, 4, 4, func(c cluster) error {
		c.client.runs = nil
		took, err := c.time(ctx, workload{quickJob, *many, 0})
		if err != nil {
			return err
		}
		row(fmt.Sprintf("empty partitions a second, of %d on 4 workers of 4 slots", *many), "%.0f", float64(*many)/took.Seconds())
		var events, bytes, largest int
		for _, run := range c.client.runs {
			n, size := 0, 0
			for history := c.client.GetWorkflowHistory(ctx, run.GetID(), run.GetRunID(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); {
				event, err := history.Next()
				if err != nil {
					return err
				}
				n, size, largest = n+1, size+event.Size(), max(largest, event.Size())
			}
			events, bytes = max(events, n), max(bytes, size)
		}
		row(fmt.Sprintf("the largest of their %d histories", len(c.client.runs)), "%d events, %d kB", events, bytes/1000)
		row("the largest event, with its payload", "%.1f kB", float64(largest)/1000)
		return nil
	})
}

// slowSource runs a job that spends its time waiting, on workers of one slot.
func (c cluster) slowSource(ctx context.Context) error {
	w := workload{slowJob, 24, *pages}
	var took [2]time.Duration
	for i, workers := range []int{1, 4} {
		err := c.withWorkers(ctx, workers, 1, func(c cluster) (err error) {
			took[i], err = c.time(ctx, w)
			return err
		})
		if err != nil {
			return err
		}
	}
	row(fmt.Sprintf("%d pages of %v each, on 1 worker and on 4", w.partitions*w.pages, *latency),
		"%.1f s, %.1f s: %.2fx", took[0].Seconds(), took[1].Seconds(), took[0].Seconds()/took[1].Seconds())
	return nil
}

// A recorder is a client that notes the workflows that it starts.
type recorder struct {
	client.Client
	mu   sync.Mutex
	runs []client.WorkflowRun
}

func (r *recorder) ExecuteWorkflow(ctx context.Context, options client.StartWorkflowOptions, workflow any, args ...any) (client.WorkflowRun, error) {
	run, err := r.Client.ExecuteWorkflow(ctx, options, workflow, args...)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.runs = append(r.runs, run)
	}
	return run, err
}
