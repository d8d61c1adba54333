package flow

import (
	"context"
	"iter"
	"slices"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Chunks runs the flow and yields its rows in chunks, in order. A failure is yielded last, after
// the rows before it; under [Skip], those of its own chunk may be left out. Leaving the loop early
// cancels the run, so its loads publish nothing.
func (f Flow) Chunks(ctx context.Context, options ...Option) iter.Seq2[rows.Rows, error] {
	return iterate(ctx, f, options, "Chunks()", func(*terminal) converter[rows.Rows] {
		return func(chunk rows.Rows, _ rows.Fail) iter.Seq[rows.Rows] { return slices.Values([]rows.Rows{chunk}) }
	})
}

// All is like [Flow.Chunks], row by row.
func (f Flow) All(ctx context.Context, options ...Option) iter.Seq2[rows.Row, error] {
	return iterate(ctx, f, options, "All()", func(*terminal) converter[rows.Row] {
		return func(chunk rows.Rows, _ rows.Fail) iter.Seq[rows.Row] { return chunk.All() }
	})
}

// A converter does the parallel part of the work on a chunk.
type converter[T any] func(rows.Rows, rows.Fail) iter.Seq[T]

// iterate runs the flow on other goroutines, and yields on the caller's. The user must have called iterate's caller.
func iterate[T any](ctx context.Context, f Flow, options []Option, name string, setUp func(*terminal) converter[T]) iter.Seq2[T, error] {
	site := plan.Caller(1)
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		handed := make(chan iter.Seq[T])
		t := &terminal{name: name}
		convert := setUp(t)
		t.encode = func(_ int, chunk rows.Rows, fail rows.Fail) (loader.Commit, error) {
			values := convert(chunk, fail)
			return func(ctx context.Context, _ loader.Receipt) error { return handOver(ctx, handed, values) }, nil
		}
		var err error
		go func() {
			defer close(handed)
			err = Flow{&plan.Node{Before: f.last, Site: site, Loader: t}}.deliver(ctx, t, options)
		}()
		defer func() {
			cancel()
			for range handed { // waits for the run to end
			}
		}()
		for values := range handed {
			if values == nil {
				continue
			}
			for v := range values {
				if !yield(v, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// handOver returns once the caller's loop has been through values, so that a run whose
// caller leaves at the last row is still cancelled before it publishes.
func handOver[T any](ctx context.Context, handed chan<- iter.Seq[T], values iter.Seq[T]) error {
	handed <- values
	handed <- nil
	return context.Cause(ctx)
}
