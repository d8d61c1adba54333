package temporal_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/adapter/temporal"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testservice"
)

// childMain, where processes can be paused, plays a part in the cluster test and exits.
var childMain = func() {}

func TestMain(m *testing.M) {
	childMain()
	goleak.VerifyTestMain(m)
}

func clientOptions(address string) client.Options {
	return client.Options{
		HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		ConnectionOptions: client.ConnectionOptions{GetSystemInfoTimeout: time.Minute},
	}
}

// lease is so long that the database does not end the save of a process on a busy machine.
const lease = 30 * time.Second

// A database is a test's own schema, with a repository in it.
type database struct {
	url  string
	pool *pgxpool.Pool
	repo batch.Repository
}

func openDatabase(t *testing.T) database {
	t.Helper()
	schema, separator := "test_"+strings.ToLower(rand.Text()), "?"
	url := testservice.Postgres(t)
	if strings.Contains(url, "?") {
		separator = "&"
	}
	url += separator + "search_path=" + schema
	pool, err := pgxpool.New(context.Background(), url)
	expect.Is(t, err, nil)
	t.Cleanup(pool.Close)
	db := database{url: url, pool: pool}
	db.do(t, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { db.do(t, "DROP SCHEMA "+schema+" CASCADE") })
	repo, err := postgres.OpenRepository(t.Context(), pool)
	expect.Is(t, err, nil)
	t.Cleanup(func() { _ = repo.Close() })
	db.repo = repo.LeasePeriod(lease)
	return db
}

func (db database) do(t *testing.T, statements string) {
	t.Helper()
	_, err := db.pool.Exec(context.Background(), statements)
	expect.Is(t, err, nil)
}

// A cluster is a test's own task queue and database. As a client, it notes the workflows that it starts.
type cluster struct {
	client.Client
	database
	t     *testing.T
	queue string

	mu      sync.Mutex
	started []client.WorkflowRun
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	t.Parallel()
	c, err := client.Dial(clientOptions(testservice.Temporal(t)))
	expect.Is(t, err, nil)
	t.Cleanup(c.Close)
	return &cluster{Client: c, database: openDatabase(t), t: t, queue: rand.Text()}
}

func (c *cluster) ExecuteWorkflow(ctx context.Context, options client.StartWorkflowOptions, workflow any, args ...any) (client.WorkflowRun, error) {
	run, err := c.Client.ExecuteWorkflow(ctx, options, workflow, args...)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.started = append(c.started, run)
	}
	return run, err
}

// lostAfter is so long that a worker on a busy machine is not taken for lost.
const lostAfter = 20 * time.Second

func (c *cluster) handler() temporal.PartitionHandler {
	return temporal.Handler(c, c.queue).LostAfter(lostAfter)
}

// serve starts a worker, which runs until the test ends or end is called.
func (c *cluster) serve(repo batch.Repository, slots int, jobs ...batch.Job) (end func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := temporal.NewWorker(c.Client, c.queue, repo, jobs...).Slots(slots).Serve(ctx); err != nil {
			c.t.Error(err)
		}
	})
	end = func() {
		cancel()
		serving.Wait()
	}
	c.t.Cleanup(end)
	return end
}

func (c *cluster) history(id, runID string) *history.History {
	c.t.Helper()
	h := new(history.History)
	for events := c.GetWorkflowHistory(c.t.Context(), id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		expect.Is(c.t, err, nil)
		h.Events = append(h.Events, event)
	}
	return h
}

// neverSaw checks that a workflow's history, payloads included, lacks the text.
func (c *cluster) neverSaw(id, runID, text string) {
	c.t.Helper()
	stored, err := c.history(id, runID).Marshal()
	expect.Is(c.t, err, nil)
	if strings.Contains(string(stored), text) {
		c.t.Errorf("%q is in the history of %s", text, id)
	}
}

// partitioned returns a job of n partitions, each of which calls work until it says that it is done.
func partitioned(h batch.Handler, n int, work func(ctx context.Context, partition int, calls int64) (done bool, err error)) batch.Job {
	worker := func(p batch.Partition) batch.Step {
		return batch.NewStep(p.Name, func(ctx context.Context, e *batch.StepExecution) error {
			for {
				done, err := work(ctx, p.Index, e.Total().Written)
				if err == nil {
					err = e.Commit(ctx, batch.Counts{Written: 1})
				}
				if done || err != nil {
					return err
				}
			}
		})
	}
	return batch.NewJob("job", batch.PartitionStep("step", batch.SimplePartitioner(1, int64(n)), worker).GridSize(n).Handler(h))
}

func once(context.Context, int, int64) (bool, error) { return true, nil }
