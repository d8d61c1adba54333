package batch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
)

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
//
// An error with which the sequence ends is never skipped, since it may have given up early. To let
// its last item be skipped, a sequence yields io.EOF after it.
func FromSeq[T any](seq iter.Seq2[T, error]) Reader[T] { return &seqReader[T]{seq: seq} }

type seqReader[T any] struct {
	seq    iter.Seq2[T, error]
	next   func() (T, error, bool)
	stop   func()
	passed int64
	ahead  *element[T] // taken to see whether an error was the last element
}

type element[T any] struct {
	item T
	err  error
}

// take returns the next element, whose error is io.EOF at the end and fatal if the sequence gave up.
func (r *seqReader[T]) take() (item T, err error) {
	if ahead := r.ahead; ahead != nil {
		item, err, r.ahead = ahead.item, ahead.err, nil
	} else if next, nextErr, ok := r.next(); ok {
		item, err = next, nextErr
	} else {
		return item, io.EOF
	}
	if err == nil || err == io.EOF || isFatal(err) { //nolint:errorlint // a wrapped EOF is a failure
		return item, err
	}
	next, nextErr, ok := r.next()
	if !ok {
		return item, Fatal(fmt.Errorf("%w (the sequence ends with this error, so items may be missing)", err))
	}
	r.ahead = &element[T]{next, nextErr}
	return item, finalError{err}
}

func (r *seqReader[T]) Open(ctx context.Context, _ *StepExecution, saved ExecutionContext) error {
	r.next, r.stop = iter.Pull2(r.seq)
	r.passed, r.ahead = 0, nil
	for committed := saved.IntOr("next", 0); r.passed < committed; {
		_, err := r.Read(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			err = shrunkError(committed, r.passed)
		} else if !isFatal(err) {
			err = nil
		}
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			r.stop()
			return err
		}
	}
	return nil
}

func (r *seqReader[T]) Read(context.Context) (T, error) {
	item, err := r.take()
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		r.passed++
	}
	return item, err
}

func (r *seqReader[T]) Save(_ context.Context, position *ExecutionContext) error {
	position.SetInt("next", r.passed)
	return nil
}

func (r *seqReader[T]) Close() error {
	r.stop()
	return nil
}
