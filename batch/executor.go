package batch

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// An Executor runs partitions on this machine.
type Executor interface {
	// Limit is how many tasks may run at once; a negative one is no limit.
	Limit() int
	// Execute runs one task to its end. An error fails that partition alone.
	Execute(ctx context.Context, task *Task) error
}

// Sequential runs one partition at a time, in order.
func Sequential() Executor { return goroutines(1) }

// Goroutines runs up to limit partitions at once, starting them in order. Zero means GOMAXPROCS.
func Goroutines(limit int) Executor { return goroutines(limit) }

// GoroutinePerTask runs all partitions at once.
func GoroutinePerTask() Executor { return goroutines(-1) }

type goroutines int

func (g goroutines) Limit() int { return int(g) }

func (goroutines) Execute(ctx context.Context, task *Task) error { return task.Run(ctx) }

type executorHandler struct{ executor Executor }

func (h executorHandler) Handle(ctx context.Context, tasks []*Task) error {
	var group errgroup.Group
	limit := h.executor.Limit()
	if limit == 0 {
		limit = runtime.GOMAXPROCS(0)
	}
	group.SetLimit(limit)
	for _, task := range tasks {
		group.Go(func() error {
			err := task.parent.interrupted(ctx)
			if err == nil {
				err = catch(func() error { return h.executor.Execute(ctx, task) })
			}
			if err != nil {
				task.Fail(err)
			}
			return nil
		})
	}
	return group.Wait()
}

func inGoroutines(h Handler) bool {
	local, _ := h.(executorHandler)
	_, ok := local.executor.(goroutines)
	return ok
}
