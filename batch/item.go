package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
)

// A Reader gives a chunk step its items, and then io.EOF. After an error that is skipped it must
// go on with the next item, and after one that is retried, with the same.
type Reader[T any] interface {
	Read(ctx context.Context) (T, error)
}

// A Processor turns one item into another, or drops it by returning [ErrFiltered].
type Processor[I, O any] interface {
	Process(ctx context.Context, item I) (O, error)
}

// ErrFiltered is what a [Processor] returns to drop an item, which counts as filtered.
var ErrFiltered = errors.New("batch: the item is filtered out")

// A Writer writes a chunk's items, and must not keep the slice. Under a retry or skip policy, a
// Write that fails must have written none of them, or else return [ItemErrors].
type Writer[T any] interface {
	Write(ctx context.Context, items []T) error
}

// ItemErrors is how a [Writer] says that the items at these indexes failed and that all the others
// were written.
type ItemErrors map[int]error

func (e ItemErrors) Error() string {
	if len(e) == 0 {
		return "no item failed"
	}
	first := slices.Min(slices.Collect(maps.Keys(e)))
	return fmt.Sprintf("%d items failed, first item %d: %v", len(e), first, e[first])
}

// A Stream is a reader, processor or writer that has a position or holds a resource. Each stream
// of a step has a context of its own.
type Stream interface {
	// Open goes to the position that Save last committed; saved is empty at the first start.
	// A writer discards whatever it wrote after that position.
	Open(ctx context.Context, e *StepExecution, saved ExecutionContext) error
	// Save records the present position. A writer first makes what it wrote durable.
	// It is first called right after Open.
	Save(ctx context.Context, position *ExecutionContext) error
	// Close follows every Open that succeeded. Its error fails the step.
	Close() error
}

// A Finisher is a writer with work to do after the last item, such as a footer or a rename.
// A crash can make the step call Finish again, after Open.
type Finisher interface {
	Finish(ctx context.Context) error
}

// ReaderFunc makes a [Reader] of a function. It saves no position: see [ChunkedStep.Replay].
type ReaderFunc[T any] func(ctx context.Context) (T, error)

// Read calls f.
func (f ReaderFunc[T]) Read(ctx context.Context) (T, error) { return f(ctx) }

// ProcessorFunc makes a [Processor] of a function.
type ProcessorFunc[I, O any] func(ctx context.Context, item I) (O, error)

// Process calls f.
func (f ProcessorFunc[I, O]) Process(ctx context.Context, item I) (O, error) { return f(ctx, item) }

// WriterFunc makes a [Writer] of a function.
type WriterFunc[T any] func(ctx context.Context, items []T) error

// Write calls f.
func (f WriterFunc[T]) Write(ctx context.Context, items []T) error { return f(ctx, items) }

// FromSlice returns a reader of the items that resumes by index.
func FromSlice[T any](items []T) Reader[T] { return &sliceReader[T]{items: items} }

type sliceReader[T any] struct {
	items []T
	next  int
}

func (r *sliceReader[T]) Open(_ context.Context, _ *StepExecution, saved ExecutionContext) error {
	next := saved.IntOr("next", 0)
	if next > int64(len(r.items)) {
		return shrunkError(next, int64(len(r.items)))
	}
	r.next = int(next)
	return nil
}

func (r *sliceReader[T]) Read(context.Context) (item T, err error) {
	if r.next == len(r.items) {
		return item, io.EOF
	}
	r.next++
	return r.items[r.next-1], nil
}

func (r *sliceReader[T]) Save(_ context.Context, position *ExecutionContext) error {
	position.SetInt("next", int64(r.next))
	return nil
}

func (*sliceReader[T]) Close() error { return nil }

func shrunkError(committed, found int64) error {
	return fmt.Errorf("the source has changed: %d items were committed, and it now ends after %d", committed, found)
}

// FromSeq returns a reader of a sequence that gives the same items each time it is ranged over.
// It resumes by passing over those that were committed. An error stands for one item, and is
// never retried, since the sequence has moved on.
func FromSeq[T any](seq iter.Seq2[T, error]) Reader[T] { return &seqReader[T]{seq: seq} }

type seqReader[T any] struct {
	seq    iter.Seq2[T, error]
	next   func() (T, error, bool)
	stop   func()
	passed int64
}

func (r *seqReader[T]) Open(ctx context.Context, _ *StepExecution, saved ExecutionContext) error {
	r.next, r.stop = iter.Pull2(r.seq)
	committed := saved.IntOr("next", 0)
	for r.passed = 0; r.passed < committed; r.passed++ {
		if _, _, ok := r.next(); !ok || ctx.Err() != nil {
			r.stop()
			return cmp.Or(context.Cause(ctx), shrunkError(committed, r.passed))
		}
	}
	return nil
}

func (r *seqReader[T]) Read(context.Context) (T, error) {
	item, err, ok := r.next()
	if !ok {
		return item, io.EOF
	}
	r.passed++
	if err != nil {
		return item, finalError{err}
	}
	return item, nil
}

func (r *seqReader[T]) Save(_ context.Context, position *ExecutionContext) error {
	position.SetInt("next", r.passed)
	return nil
}

func (r *seqReader[T]) Close() error {
	r.stop()
	return nil
}
