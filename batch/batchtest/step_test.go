package batchtest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/internal/expect"
)

func ExampleTasklet() {
	purge := batch.TaskletFunc(func(_ context.Context, c *batch.Contribution, chunk *batch.ChunkContext) (batch.RepeatStatus, error) {
		c.AddWritten(chunk.JobContext().Int("expired"))
		return batch.Finished, nil
	})
	var promoted batch.ExecutionContext
	promoted.SetInt("expired", 7)

	outcome, err := batchtest.Tasklet(purge).JobContext(promoted).Try(context.Background())
	fmt.Println(outcome.Status, outcome.Counts.Written, err)
	// Output: COMPLETED 7 <nil>
}

func TestALaunchedStepRestartsFromItsContext(t *testing.T) {
	var seen []int64
	count := batch.TaskletFunc(func(ctx context.Context, c *batch.Contribution, chunk *batch.ChunkContext) (batch.RepeatStatus, error) {
		n := chunk.Context.Int("next")
		if seen = append(seen, n); len(seen) == 2 {
			return batch.Finished, batchtest.ErrInjected
		}
		c.AddRead(1)
		if chunk.Context.SetInt("next", n+1); n < int64(chunk.Params()["last"].(int)) {
			return batch.Continuable, nil
		}
		return batch.Finished, chunk.Promote(ctx, "next")
	})
	var start batch.ExecutionContext
	start.SetInt("next", 5)
	launcher := batchtest.Tasklet(count).Context(start).Params(batch.Params{"last": 7})

	failed, err := launcher.Try(t.Context())
	expect.Is(t, err, batchtest.ErrInjected)
	expect.Equal(t, failed.Status, batch.Failed)
	outcome := launcher.Run(t)
	expect.Equal(t, seen, []int64{5, 6, 6, 7})
	expect.Equal(t, []int64{outcome.Counts.Read, outcome.Total.Read, outcome.JobContext.Int("next")}, []int64{2, 3, 8})
}
