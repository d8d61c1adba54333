package temporal

import (
	"context"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/internal/pause"

	"go.temporal.io/api/enums/v1"
)

// longPoll is the longest that a live worker goes without polling anew.
const longPoll = 75 * time.Second

// watchQueue returns once the queue has had no worker, or the server no answer, for too long.
// It looks at the polls for workflow tasks, which a worker keeps up however busy it is.
func (h PartitionHandler) watchQueue(ctx context.Context) error {
	var latest time.Time // poll, by the server's clock
	polled, answered, served := time.Now(), time.Now(), time.Now()
	for pause.For(ctx, min(h.patience/4, 5*time.Second)) == nil {
		poll, err := h.latestPoll(ctx)
		if err != nil {
			if served = time.Now(); time.Since(answered) >= h.patience {
				return fmt.Errorf("the Temporal server has not answered for %v: %w", h.patience, err)
			}
			continue
		}
		if answered = time.Now(); !poll.Equal(latest) {
			latest, polled = poll, answered
		}
		if !poll.IsZero() && time.Since(polled) < longPoll { // the server lists a dead worker for minutes
			served = answered
		} else if time.Since(served) >= h.patience {
			return fmt.Errorf("it has had no worker for %v; start one with temporal.Serve on this queue and namespace, and run the job again", h.patience)
		}
	}
	return nil
}

func (h PartitionHandler) latestPoll(ctx context.Context) (latest time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, h.patience)
	defer cancel()
	queue, err := h.client.DescribeTaskQueue(ctx, h.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	for _, poller := range queue.GetPollers() {
		if at := poller.GetLastAccessTime().AsTime(); at.After(latest) {
			latest = at
		}
	}
	return latest, err
}
