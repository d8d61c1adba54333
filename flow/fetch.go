package flow

import (
	"context"
	"sync/atomic"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Fetch runs the flow and returns all its rows. It refuses [Job], since a resumed run could
// not return the earlier ones.
func (f Flow) Fetch(ctx context.Context, options ...Option) (rows.Rows, error) {
	t := fetcher{new(loader.Memory)}
	if err := f.then(plan.Node{Loader: t}).deliver(ctx, t, options); err != nil {
		return rows.Rows{}, err
	}
	return t.Rows(), nil
}

// A fetcher is the [plan.Terminal] that keeps every row.
type fetcher struct{ *loader.Memory }

func (fetcher) String() string                          { return "Fetch()" }
func (fetcher) Bind(rows.Schema) (barrier.Input, error) { return barrier.Input{}, nil }

// Count runs the flow and returns its number of rows. It reads only the columns that the operations need.
func (f Flow) Count(ctx context.Context, options ...Option) (int64, error) {
	var count atomic.Int64
	t := &terminal{
		name: "Count()", traits: loader.Traits{Staged: true, Borrows: true},
		bind: func(rows.Schema) (barrier.Input, error) {
			return barrier.Input{Passes: barrier.PassWanted}, nil
		},
		reset: func(loader.Setup) { count.Store(0) },
		encode: func(_ int, chunk rows.Rows, _ rows.Fail) (loader.Commit, error) {
			return func(context.Context, loader.Receipt) error {
				count.Add(int64(chunk.Len()))
				return nil
			}, nil
		},
	}
	if err := f.then(plan.Node{Loader: t}).deliver(ctx, t, options); err != nil {
		return 0, err
	}
	return count.Load(), nil
}
