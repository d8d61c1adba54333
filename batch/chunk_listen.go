package batch

import (
	"context"
	"io"
	"slices"
)

// An ItemListener hears of each call that a chunk step makes, retries included. Every field is
// optional. The three phases overlap, so their fields are called concurrently. Only OnSkip waits for
// the commit: the others also hear of items that a restart will repeat.
type ItemListener[I, O any] struct {
	BeforeRead func(ctx context.Context)
	// AfterRead is not called for the io.EOF that ends the input.
	AfterRead func(ctx context.Context, item I, err error)

	BeforeProcess func(ctx context.Context, item I)
	// AfterProcess gets [ErrFiltered] for an item that was dropped.
	AfterProcess func(ctx context.Context, item I, result O, err error)

	// BeforeWrite and AfterWrite must not keep the slice.
	BeforeWrite func(ctx context.Context, items []O)
	AfterWrite  func(ctx context.Context, items []O, err error)

	// OnRetry gets each failed attempt, counted from 1, that is to be repeated.
	OnRetry func(ctx context.Context, phase Phase, attempt int, err error)
	// OnSkip gets each skipped item after its commit: never twice, and not at all if the process
	// dies in between. [ChunkedStep.Rejects] misses none.
	OnSkip func(ctx context.Context, reject Reject[I])
}

// Listen adds a listener to the step's items. [ConfiguredStep.Listen] adds one to the step itself.
func (s ChunkedStep[I, O]) Listen(l ItemListener[I, O]) ChunkedStep[I, O] {
	s.listeners = append(slices.Clip(s.listeners), l)
	return s
}

// attachListeners wraps the reader, processor and writer, so that a step without listeners pays nothing.
func (r *chunkRun[I, O]) attachListeners() {
	for _, l := range slices.Backward(r.listeners) {
		r.reader, r.writer = l.aroundReader(r.reader), l.aroundWriter(r.writer)
		if r.processor != nil {
			r.processor = l.aroundProcessor(r.processor)
		}
	}
}

func (l ItemListener[I, O]) aroundReader(reader Reader[I]) ReaderFunc[I] {
	return func(ctx context.Context) (I, error) {
		if l.BeforeRead != nil {
			l.BeforeRead(ctx)
		}
		item, err := reader.Read(ctx)
		if l.AfterRead != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			l.AfterRead(ctx, item, err)
		}
		return item, err
	}
}

func (l ItemListener[I, O]) aroundProcessor(processor Processor[I, O]) ProcessorFunc[I, O] {
	return func(ctx context.Context, item I) (O, error) {
		if l.BeforeProcess != nil {
			l.BeforeProcess(ctx, item)
		}
		result, err := processor.Process(ctx, item)
		if l.AfterProcess != nil {
			l.AfterProcess(ctx, item, result, err)
		}
		return result, err
	}
}

func (l ItemListener[I, O]) aroundWriter(writer Writer[O]) WriterFunc[O] {
	return func(ctx context.Context, items []O) error {
		if l.BeforeWrite != nil {
			l.BeforeWrite(ctx, items)
		}
		err := writer.Write(ctx, items)
		if refused, partial, _ := asItemErrors(err); partial && len(refused) == 0 {
			err = nil
		}
		if l.AfterWrite != nil {
			l.AfterWrite(ctx, items, err)
		}
		return err
	}
}

// retryIn returns the step's policy, which also tells the listeners of retries in the phase.
func (r *chunkRun[I, O]) retryIn(ctx context.Context, phase Phase) RetryPolicy {
	if len(r.listeners) == 0 {
		return r.retry
	}
	return r.retry.OnRetry(func(attempt int, err error) {
		if r.retry.onRetry != nil {
			r.retry.onRetry(attempt, err)
		}
		for _, l := range r.listeners {
			if l.OnRetry != nil {
				l.OnRetry(ctx, phase, attempt, err)
			}
		}
	})
}

// announceSkips tells the listeners of a committed span's skips, before they count towards the limit.
func (r *chunkRun[I, O]) announceSkips(ctx context.Context, c *chunk[I, O], s span) {
	for _, l := range r.listeners {
		if l.OnSkip != nil {
			rejects, _ := r.rejectsIn(c, s) // they passed the same check before the commit
			for _, reject := range rejects {
				l.OnSkip(ctx, reject)
			}
		}
	}
}
