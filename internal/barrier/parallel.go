package barrier

import (
	"context"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/rows"
)

// Catch returns fn's error or its panic, such as [rows.ErrTooLarge].
// A barrier's own goroutines need it, since the engine can only recover on its own.
func Catch(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &batch.PanicError{Value: p, Stack: debug.Stack()}
		}
	}()
	return fn()
}

// InParallel calls do for each k below n, on so many workers. The first error or panic cancels the other calls.
func InParallel(ctx context.Context, workers, n int, do func(ctx context.Context, k int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for k := range n {
		group.Go(func() error { return Catch(func() error { return do(ctx, k) }) })
	}
	return group.Wait()
}

// Each builds the batches on so many workers, and lends those that have rows to use, in order.
func (next Batches) Each(ctx context.Context, workers int, use func(rows.Rows) error) error {
	type pending struct {
		arena rows.Arena
		batch Batch
		built rows.Rows
	}
	return batch.Loop[pending]{
		Workers: workers,
		Cut: func(ctx context.Context, p *pending) (err error) {
			p.batch, err = next(ctx)
			return err
		},
		Stages: []batch.Stage[pending]{{Run: func(_ context.Context, p *pending, _ func() error) (err error) {
			p.arena.Reset()
			if p.built = (rows.Rows{}); p.batch.Len > 0 {
				p.built, err = p.batch.Build(&p.arena, &p.arena)
			}
			return err
		}}},
		Commit: func(_ context.Context, p *pending) error {
			if p.built.Len() == 0 {
				return nil
			}
			return use(p.built)
		},
	}.Run(ctx)
}
