package temporal_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/rowmill/rowmill/adapter/temporal"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestErrorInTheDataIsNotRetriedAndStaysOutOfTemporal(t *testing.T) {
	c := newCluster(t)
	var calls [4]atomic.Int64
	job := partitioned(c.handler(), len(calls), func(_ context.Context, partition int, _ int64) (bool, error) {
		if calls[partition].Add(1) == 1 && partition == 2 {
			return false, errors.New(`card "4111-1111" is invalid`)
		}
		return true, nil
	})
	c.serve(c.repo, 2, job)
	run, err := job.Run(t.Context(), c.repo, batch.Params{"card": "4111-1111"})
	expect.Says(t, err, `step "partition2": card "4111-1111" is invalid`)
	expect.Equal(t, run.Total.Written, 3)
	c.neverSaw(c.started[0].GetID(), c.started[0].GetRunID(), "4111-1111")

	run, err = job.Run(t.Context(), c.repo, batch.Params{"card": "4111-1111"})
	expect.Is(t, err, nil)
	expect.Equal(t, []int64{run.Total.Written, calls[0].Load(), calls[2].Load()}, []int64{4, 1, 2})
}

func TestPassingErrorIsRetriedUpToTheLimit(t *testing.T) {
	c := newCluster(t)
	var calls atomic.Int64
	job := partitioned(c.handler().Attempts(3), 1, func(context.Context, int, int64) (bool, error) {
		calls.Add(1)
		return false, batch.Transient(errors.New("row 4111-1111 is locked"))
	})
	c.serve(c.repo, 1, job)
	_, err := job.Run(t.Context(), c.repo, nil)
	expect.Says(t, err, "row 4111-1111 is locked")
	expect.Equal(t, calls.Load(), 3)
	c.neverSaw(c.started[0].GetID(), c.started[0].GetRunID(), "4111-1111")
}

func TestLaterAttemptGoesAheadOfTheWaitingPartitions(t *testing.T) {
	c := newCluster(t)
	const partitions = 40
	var order []int
	var mu sync.Mutex
	job := partitioned(c.handler(), partitions, func(ctx context.Context, partition int, _ int64) (bool, error) {
		mu.Lock()
		defer mu.Unlock()
		if order = append(order, partition); len(order) == 1 {
			return false, batch.Transient(errors.New("not now"))
		}
		for len(order) == 2 && ctx.Err() == nil && c.scheduled() <= partitions {
			time.Sleep(20 * time.Millisecond)
		}
		return true, nil
	})
	c.serve(c.repo, 1, job)
	_, err := job.Run(t.Context(), c.repo, nil)
	expect.Is(t, err, nil)
	if again := 1 + slices.Index(order[1:], order[0]); again == 0 || again == partitions {
		t.Errorf("the first partition's second attempt had to wait for all the rest: %v", order)
	}
}

// scheduled counts the activities of the first workflow so far.
func (c *cluster) scheduled() (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, run := range c.started[:min(len(c.started), 1)] {
		for _, event := range c.history(run.GetID(), run.GetRunID()).GetEvents() {
			if event.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED {
				n++
			}
		}
	}
	return n
}

// endless returns a job whose partitions run until finish is set. Each reports its start.
func endless(c *cluster, partitions int) (job batch.Job, started chan int, finish *atomic.Bool) {
	started, finish = make(chan int, partitions), new(atomic.Bool)
	return partitioned(c.handler(), partitions, func(_ context.Context, partition int, calls int64) (bool, error) {
		if calls == 1 {
			select {
			case started <- partition:
			default:
			}
		}
		time.Sleep(20 * time.Millisecond) // the work
		return finish.Load(), nil
	}), started, finish
}

func TestStopReachesEveryWorker(t *testing.T) {
	c := newCluster(t)
	job, started, finish := endless(c, 20)
	for range 3 {
		c.serve(c.repo, 1, job)
	}
	go func() {
		for range 3 {
			<-started
		}
		if err := batch.Stop(t.Context(), c.repo, "job", nil); err != nil {
			t.Error(err)
		}
	}()
	run, err := job.Run(t.Context(), c.repo, nil)
	expect.Is(t, err, batch.ErrStopped)
	statuses := map[batch.Status]int{}
	for _, partition := range run.Step("step").Steps {
		statuses[partition.Status]++
	}
	expect.Equal(t, statuses, map[batch.Status]int{batch.Stopped: 3, batch.Planned: 17})

	finish.Store(true)
	again, err := job.Run(t.Context(), c.repo, nil)
	expect.Is(t, err, nil)
	expect.Equal(t, again.Total.Written, run.Total.Written+20)
}

func TestCancelEndsTheWorkflow(t *testing.T) {
	c := newCluster(t)
	job, started, _ := endless(c, 5)
	c.serve(c.repo, 1, job)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		<-started
		cancel()
	}()
	_, err := job.Run(ctx, c.repo, nil)
	expect.Is(t, err, context.Canceled)
	c.wantNoneRunning()
}

func (c *cluster) wantNoneRunning() {
	c.t.Helper()
	for _, run := range c.started {
		workflow, err := c.DescribeWorkflow(c.t.Context(), run.GetID(), run.GetRunID())
		expect.Is(c.t, err, nil)
		if workflow.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			c.t.Errorf("%s is still running", run.GetID())
		}
	}
}

func TestWorkerThatShutsDownHandsItsPartitionOver(t *testing.T) {
	c := newCluster(t)
	job, started, finish := endless(c, 1)
	end, handedOver := c.serve(c.repo, 1, job), make(chan struct{})
	go func() {
		defer close(handedOver)
		<-started
		end()
		finish.Store(true)
		c.serve(c.repo, 1, job)
	}()
	run, err := job.Run(t.Context(), c.repo, nil)
	<-handedOver
	expect.Is(t, err, nil)
	starts, err := c.repo.Load(t.Context(), batch.Query{Instance: run.InstanceID, Path: "/step/partition0"})
	expect.Is(t, err, nil)
	expect.Equal(t, len(starts), 2)
	expect.Equal(t, []string{starts[0].Failure, string(starts[1].Status)}, []string{"the worker was shut down", "COMPLETED"})
}

func TestClearMessages(t *testing.T) {
	for name, c := range map[string]struct {
		setUp func(c *cluster, job batch.Job) (launchers batch.Repository)
		want  string
	}{
		"repository in memory": {func(*cluster, batch.Job) batch.Repository { return batch.InMemory() }, "workers cannot share an in-memory repository"},
		"another repository": {func(c *cluster, job batch.Job) batch.Repository {
			c.serve(openDatabase(c.t).repo, 1, job)
			return c.repo
		}, "it does not share the launcher's repository"},
		"another job": {func(c *cluster, _ batch.Job) batch.Repository {
			c.serve(c.repo, 1, batch.NewJob("other"))
			return c.repo
		}, `it does not serve job "job"`},
		"other steps": {func(c *cluster, _ batch.Job) batch.Repository {
			c.serve(c.repo, 1, batch.NewJob("job"))
			return c.repo
		}, `there is no step "step"`},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newCluster(t)
			job := partitioned(cluster.handler(), 2, once)
			_, err := job.Run(t.Context(), c.setUp(cluster, job), nil)
			expect.Says(t, err, c.want)
		})
	}
}

// An unhurried client waits for a queue's description, so that a slow server does not pass for a mute one.
type unhurried struct{ *cluster }

func (u unhurried) DescribeTaskQueue(ctx context.Context, queue string, kind enums.TaskQueueType) (*workflowservice.DescribeTaskQueueResponse, error) {
	for {
		described, err := u.Client.DescribeTaskQueue(context.WithoutCancel(ctx), queue, kind)
		if _, slow := errors.AsType[*serviceerror.DeadlineExceeded](err); !slow {
			return described, err
		}
	}
}

func TestQueueWithNoWorkers(t *testing.T) {
	c := newCluster(t)
	_, err := partitioned(temporal.Handler(unhurried{c}, c.queue).LostAfter(lostAfter).Patience(2*time.Second), 2, once).Run(t.Context(), c.repo, nil)
	expect.Says(t, err, `task queue "`+c.queue+`": it has had no worker for 2s; start one with temporal.Serve`)
	c.wantNoneRunning()
}

func TestServerThatDoesNotAnswer(t *testing.T) {
	c := newCluster(t)
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Is(t, err, nil)
	defer mute.Close() //nolint:errcheck // nothing was accepted
	lazy, err := client.NewLazyClient(clientOptions(mute.Addr().String()))
	expect.Is(t, err, nil)
	defer lazy.Close()
	_, err = partitioned(temporal.Handler(lazy, c.queue).Patience(time.Second), 2, once).Run(t.Context(), c.repo, nil)
	expect.Says(t, err, "the Temporal server has not answered for 1s")
}

func TestServeChecksWhatItIsGiven(t *testing.T) {
	c := newCluster(t)
	job := batch.NewJob("job")
	expect.Says(t, temporal.Serve(t.Context(), c, c.queue, batch.InMemory(), job), "in-memory repository")
	expect.Says(t, temporal.Serve(t.Context(), c, "", c.repo, job), "task queue")
	expect.Says(t, temporal.Serve(t.Context(), c, c.queue, c.repo), "a job")
	expect.Says(t, temporal.Serve(t.Context(), c, c.queue, c.repo, job, job), `two of the worker's jobs are named "job"`)
}

// A step of any size is more workflows, and none is larger than these. bench/cluster runs ten thousand partitions.
func TestHistoriesDoNotGrowWithThePartitions(t *testing.T) {
	c := newCluster(t)
	job := partitioned(c.handler().LostAfter(time.Minute), 205, once)
	c.serve(c.repo, 8, job)
	run, err := job.Run(t.Context(), c.repo, nil)
	expect.Is(t, err, nil)
	expect.Equal(t, run.Total.Written, 205)
	expect.Equal(t, len(c.started), 3)
	for _, workflow := range c.started {
		h := c.history(workflow.GetID(), workflow.GetRunID())
		if events, input := len(h.GetEvents()), h.GetEvents()[0].Size(); events > 700 || h.Size() > 200<<10 || input > 4<<10 {
			t.Errorf("%s has %d events in %d bytes, of which the input takes %d", workflow.GetID(), events, h.Size(), input)
		}
	}
}

func TestScheduleRunsAWholeJob(t *testing.T) {
	c := newCluster(t)
	type ending struct {
		run batch.Execution
		err error
	}
	ended := make(chan ending, 2)
	var broken atomic.Bool
	job := partitioned(c.handler(), 3, func(context.Context, int, int64) (bool, error) {
		if broken.Load() {
			return false, errors.New("bad row 4111-1111")
		}
		return true, nil
	}).Listen(batch.Listener{AfterJob: func(ctx context.Context, run batch.Execution, err error) {
		if ctx.Err() == nil { // else a busy machine has missed the launcher's heartbeat, and another attempt follows
			ended <- ending{run, err}
		}
	}})
	c.serve(c.repo, 1, job) // the launcher must not take the only slot

	schedule, err := c.ScheduleClient().Create(t.Context(), client.ScheduleOptions{
		ID: c.queue, Action: temporal.Schedule(c.queue, "job", map[string]string{"region": "north"}),
		Spec: client.ScheduleSpec{CronExpressions: []string{"0 2 * * *"}}, Paused: true, Overlap: enums.SCHEDULE_OVERLAP_POLICY_ALLOW_ALL,
	})
	expect.Is(t, err, nil)
	defer func() { expect.Is(t, schedule.Delete(t.Context()), nil) }()
	night := func(day int) (time.Time, ending) {
		at := time.Date(2026, 1, day, 2, 0, 0, 0, time.UTC)
		expect.Is(t, schedule.Backfill(t.Context(), client.ScheduleBackfillOptions{
			Backfill: []client.ScheduleBackfill{{Start: at.Add(-time.Hour), End: at.Add(time.Hour)}},
		}), nil)
		return at, <-ended
	}
	at, first := night(1)
	expect.Is(t, first.err, nil)
	expect.Equal(t, first.run.Total.Written, 3)
	expect.Equal(t, first.run.Params.String("region"), "north")
	expect.Equal(t, first.run.Params.Time(temporal.ScheduledTime), at)

	broken.Store(true)
	at, second := night(2)
	expect.Says(t, second.err, "bad row")
	id := "rowmill/" + c.queue + "/job-" + at.Format(time.RFC3339)
	expect.Says(t, c.GetWorkflow(t.Context(), id, "").Get(t.Context(), nil), `job "job" ended as FAILED`)
	c.neverSaw(id, "", "4111-1111")
}
