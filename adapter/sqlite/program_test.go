package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
)

// The test binary becomes a program that runs importJob in its working directory when modeVariable
// is set. It prints a line for each chunk that it writes.
const (
	modeVariable  = "TEST_MODE"  // "plain", "goroutines" or "processes"
	holdVariable  = "TEST_HOLD"  // an item; before writing it, print "holding <pid>" and wait for a stop or a takeover
	leaseVariable = "TEST_LEASE" // a duration

	itemCount = 200
	chunkSize = 10
)

func programMain() {
	if os.Getenv(modeVariable) == "" {
		return
	}
	batch.ServeChild(openProgram)
	repo, job, err := openProgram(context.Background(), "")
	if err == nil {
		_, err = job.StopOnSignal().Run(context.Background(), repo, nil)
	}
	if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func openProgram(ctx context.Context, _ string) (batch.Repository, batch.Job, error) {
	repo, err := sqlite.OpenRepository(ctx, "jobs.db")
	if err != nil {
		return nil, batch.Job{}, err
	}
	lease, err := time.ParseDuration(os.Getenv(leaseVariable))
	return repo.LeasePeriod(lease), importJob(os.Getenv(modeVariable)), err
}

func importJob(mode string) batch.Job {
	worker := func(name string, low, high int64) batch.Step {
		numbers := batch.FromSeq(func(yield func(int64, error) bool) {
			for n := low; n <= high && yield(n, nil); n++ {
			}
		})
		format := batch.ProcessorFunc[int64, string](func(_ context.Context, n int64) (string, error) {
			if n%37 == 0 {
				return "", errors.New("unlucky")
			}
			return fmt.Sprint(n, " żółć 東京"), nil
		})
		return batch.ChunkStep(name, chunkSize, numbers, format, &output{file: file[string]{name: name + ".out"}}).
			Skip(batch.Skip(10)).Rejects(&file[batch.Reject[int64]]{name: name + ".rejects"})
	}
	if mode == "plain" {
		return batch.NewJob("import", worker("import", 1, itemCount))
	}
	step := batch.PartitionStep("import", batch.SimplePartitioner(1, itemCount), func(p batch.Partition) batch.Step {
		return worker(p.Name, p.Context.Int("min"), p.Context.Int("max"))
	}).GridSize(4).Executor(batch.Goroutines(2))
	if mode == "processes" {
		step = step.Executor(batch.Processes(2))
	}
	return batch.NewJob("import", step)
}

// A file is a writer of lines that goes back to its saved length.
type file[T any] struct {
	name string
	*os.File
	e *batch.StepExecution
}

func (f *file[T]) Open(_ context.Context, e *batch.StepExecution, saved batch.ExecutionContext) (err error) {
	f.e = e
	if f.File, err = os.OpenFile(f.name, os.O_CREATE|os.O_WRONLY, 0o600); err != nil {
		return err
	}
	length, err := f.Seek(saved.IntOr("length", 0), io.SeekStart)
	return errors.Join(err, f.Truncate(length))
}

func (f *file[T]) Write(_ context.Context, items []T) error {
	for _, item := range items {
		if _, err := fmt.Fprintln(f.File, item); err != nil {
			return err
		}
	}
	return nil
}

func (f *file[T]) Save(_ context.Context, position *batch.ExecutionContext) error {
	length, err := f.Seek(0, io.SeekCurrent)
	position.SetInt("length", length)
	return err
}

type output struct{ file[string] }

func (o *output) Write(ctx context.Context, lines []string) error {
	var first int
	if _, err := fmt.Sscan(lines[0], &first); err != nil {
		return err
	}
	if strconv.Itoa(first) == os.Getenv(holdVariable) {
		fmt.Println("holding", os.Getpid())
		select {
		case <-o.e.StopAsked():
		case <-ctx.Done():
		}
	}
	fmt.Println("chunk", first, o.e.Contested())
	return o.file.Write(ctx, lines)
}
