package batch_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
)

func ExampleJob_Run() {
	ctx := context.Background()
	down := true
	job := batch.NewJob("nightly",
		batch.NewStep("fetch", func(context.Context, *batch.StepExecution) error {
			fmt.Println("fetching")
			return nil
		}),
		batch.NewStep("send", func(context.Context, *batch.StepExecution) error {
			fmt.Println("sending")
			if down {
				return errors.New("the server is down")
			}
			return nil
		}),
	)
	repo, params := batch.InMemory(), batch.Params{"day": "2027-01-02"}

	run, err := job.Run(ctx, repo, params)
	fmt.Println(run.Status, err)
	down = false
	run, err = job.Run(ctx, repo, params) // a restart, which skips the step that completed
	fmt.Println(run.Status, err)
	// Output:
	// fetching
	// sending
	// FAILED step "send": the server is down
	// sending
	// COMPLETED <nil>
}

func ExampleChunkStep() {
	upper := batch.ProcessorFunc[string, string](func(_ context.Context, s string) (string, error) {
		return strings.ToUpper(s), nil
	})
	write := batch.WriterFunc[string](func(_ context.Context, items []string) error {
		fmt.Println("writing", items)
		return nil
	})
	step := batch.ChunkStep("shout", 2, batch.FromSlice([]string{"a", "b", "c"}), upper, write)
	run, err := batch.NewJob("example", step).Run(context.Background(), batch.InMemory(), nil)
	fmt.Println(run.Counts.Written, err)
	// Output:
	// writing [A B]
	// writing [C]
	// 3 <nil>
}

func ExampleChunkedStep_Skip() {
	parse := batch.ProcessorFunc[string, int](func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) })
	write := batch.WriterFunc[int](func(_ context.Context, items []int) error {
		fmt.Println("writing", items)
		return nil
	})
	step := batch.ChunkStep("parse", 10, batch.FromSlice([]string{"1", "two", "3"}), parse, write).Skip(batch.Skip(5))
	run, err := batch.NewJob("example", step).Run(context.Background(), batch.InMemory(), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, skip := range run.Step("parse").Skips() {
		fmt.Println("skipped item", skip.Position, "for", skip.Cause)
	}
	// Output:
	// writing [1 3]
	// skipped item 2 for strconv.Atoi: parsing "two": invalid syntax
}

func ExampleTaskletStep() {
	purge := batch.TaskletFunc(func(_ context.Context, c *batch.Contribution, chunk *batch.ChunkContext) (batch.RepeatStatus, error) {
		page := chunk.Context.IntOr("page", 0) + 1
		chunk.Context.SetInt("page", page) // saved after each call, so a restart goes on from here
		c.AddWritten(100)
		if page < 3 {
			return batch.Continuable, nil
		}
		return batch.Finished, nil
	})
	run, err := batch.NewJob("example", batch.TaskletStep("purge", purge)).Run(context.Background(), batch.InMemory(), nil)
	fmt.Println(run.Step("purge").Counts.Written, err)
	// Output:
	// 300 <nil>
}

func ExamplePartitionStep() {
	worker := func(p batch.Partition) batch.Step {
		return batch.NewStep(p.Name, func(context.Context, *batch.StepExecution) error {
			fmt.Println(p.Name, "takes", p.Context.Int("min"), "to", p.Context.Int("max"))
			return nil
		})
	}
	step := batch.PartitionStep("import", batch.SimplePartitioner(1, 90), worker).GridSize(3).Executor(batch.Sequential())
	run, err := batch.NewJob("example", step).Run(context.Background(), batch.InMemory(), nil)
	fmt.Println(run.Status, err)
	// Output:
	// partition0 takes 1 to 30
	// partition1 takes 31 to 60
	// partition2 takes 61 to 90
	// COMPLETED <nil>
}

func ExampleJob_On() {
	step := func(name string, outcome error) batch.Step {
		return batch.NewStep(name, func(context.Context, *batch.StepExecution) error {
			fmt.Println(name)
			return outcome
		})
	}
	job := batch.NewJob("sync", step("fetch", errors.New("no route")), step("load", nil), step("alert", nil)).
		On("fetch", "COMPLETED", batch.Next()).
		On("fetch", "FAILED", batch.GoTo("alert")).
		On("load", "COMPLETED", batch.End())
	run, err := job.Run(context.Background(), batch.InMemory(), nil)
	fmt.Println(run.Status, err)
	// Output:
	// fetch
	// alert
	// COMPLETED <nil>
}

func ExampleRetry() {
	calls := 0
	err := batch.Retry(5).Backoff(time.Millisecond, time.Second).Do(context.Background(), func() error {
		if calls++; calls < 3 {
			return batch.Transient(errors.New("busy"))
		}
		return nil
	})
	fmt.Println(calls, err)
	// Output:
	// 3 <nil>
}
