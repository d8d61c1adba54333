package batch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Reader gives a chunk step its items, and then io.EOF with no item. After an error that is
// skipped it must go on with the next item, and after one that is retried, with the same. If it
// cannot, it marks the error with [Fatal].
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
// were written. Joined with another error, it fails the step.
type ItemErrors map[int]error

// asItemErrors finds the ItemErrors in a write's error. Joined with another error, they no longer
// show which items were written, so the write can be neither repeated nor skipped.
func asItemErrors(err error) (_ ItemErrors, partial bool, _ error) {
	refused, partial := errors.AsType[ItemErrors](err)
	if !partial {
		return nil, false, err
	}
	for cause := err; cause != nil && !isFatal(err); cause = soleCause(cause) {
		if _, found := cause.(ItemErrors); found { //nolint:errorlint // walks the chain itself
			return refused, true, nil
		}
	}
	return nil, false, Fatal(err)
}

// soleCause returns what err wraps, unless that is several errors.
func soleCause(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && len(joined.Unwrap()) == 1 {
		return joined.Unwrap()[0]
	}
	return errors.Unwrap(err)
}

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
