package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/rowmill/rowmill/adapter/temporal"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
)

// A cluster is one process's connections, and the task queue in use.
type cluster struct {
	client     *recorder
	repo       batch.Repository
	queue, dir string // without a queue, partitions run in goroutines
}

// A workload is a job's name, its partitions, and the pages that each reads and commits.
type workload struct {
	name              string
	partitions, pages int
}

const (
	quickJob = "quick"
	slowJob  = "slow"
	flowJob  = "flow" // copies a file for each partition, of a row for each page
)

func (c cluster) job(name string, partitions int) batch.Job {
	handler := temporal.Handler(c.client, c.queue)
	if name == flowJob {
		copies := flow.Extract(extractor.JSON(filepath.Join(c.dir, "*.ndjson"))).Load(loader.CSV(filepath.Join(c.dir, "out.csv")))
		return batch.NewJob(name, copies.Step("step", flow.Partitions(partitions), flow.Handler(handler)))
	}
	step := batch.PartitionStep("step", batch.SimplePartitioner(1, int64(partitions)), func(p batch.Partition) batch.Step {
		return batch.NewStep(p.Name, func(ctx context.Context, e *batch.StepExecution) error {
			for e.Total().Read < e.Params().Int("pages") {
				if name == slowJob {
					time.Sleep(*latency)
				}
				if err := e.Commit(ctx, batch.Counts{Read: 1}); err != nil {
					return err
				}
			}
			return nil
		})
	}).GridSize(partitions)
	if c.queue == "" {
		return batch.NewJob(name, step.Executor(batch.Sequential()))
	}
	return batch.NewJob(name, step.Handler(handler))
}

// time runs a new instance, and checks that every page was read once.
func (c cluster) time(ctx context.Context, w workload) (time.Duration, error) {
	start := time.Now()
	run, err := c.job(w.name, w.partitions).Run(ctx, c.repo, batch.Params{"run": rand.Text(), "pages": w.pages})
	if want := int64(w.partitions * w.pages); err == nil && run.Total.Read != want {
		err = fmt.Errorf("%d pages were read, and there are %d", run.Total.Read, want)
	}
	return time.Since(start), err
}

// withWorkers calls use once the workers of a new queue are polling it.
func (c cluster) withWorkers(ctx context.Context, workers, slots int, use func(cluster) error) error {
	c.queue = rand.Text()
	return testservice.WithCopies(ctx, workers, fmt.Sprintf("%s=%s %d %s", workerVariable, c.queue, slots, c.dir), func() error {
		ready, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		for ; ; time.Sleep(50 * time.Millisecond) {
			queue, err := c.client.DescribeTaskQueue(ready, c.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
			if err != nil {
				return err
			} else if len(queue.GetPollers()) >= workers {
				return use(c)
			}
		}
	})
}

func (c cluster) serve(ctx context.Context, role string) error {
	fields := strings.SplitN(role, " ", 3)
	slots, err := strconv.Atoi(fields[1])
	if err != nil {
		return err
	}
	c.queue, c.dir = fields[0], fields[2]
	return temporal.NewWorker(c.client.Client, c.queue, c.repo, c.job(quickJob, 1), c.job(slowJob, 1), c.job(flowJob, 1)).Slots(slots).Serve(ctx)
}
