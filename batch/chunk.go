package batch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/rowmill/rowmill/internal/errs"
)

// A ChunkedStep reads, processes and writes items. See [ChunkStep].
type ChunkedStep[I, O any] struct {
	name      string
	size      int
	reader    Reader[I]
	processor Processor[I, O]
	writer    Writer[O]
	rejects   Writer[Reject[I]]
	retry     RetryPolicy
	skip      SkipPolicy
	listeners []ItemListener[I, O]
	workers   int
	maxWait   time.Duration
	shared    bool
	restart   restartMode
}

// restartMode says how a reader that saves no position resumes.
type restartMode int

const (
	refuseRestart restartMode = iota
	replay
	selfResuming
)

// ChunkStep returns a step that reads size items, processes each, writes them and commits, until
// the reader ends. A nil processor passes items on, if their types are the same.
//
// Each of the three is called by one goroutine at a time, in source order, but they overlap: the
// reader is a few chunks ahead of the writer. Any of them may be a [Stream]. The step holds them,
// so it must not run twice at once.
func ChunkStep[I, O any](name string, size int, reader Reader[I], processor Processor[I, O], writer Writer[O]) ChunkedStep[I, O] {
	return ChunkedStep[I, O]{name: name, size: size, reader: reader, processor: processor, writer: writer, workers: 1}
}

// Retry repeats a read, a process or a write that fails with a passing error.
func (s ChunkedStep[I, O]) Retry(policy RetryPolicy) ChunkedStep[I, O] {
	s.retry = policy
	return s
}

// Skip leaves out items that still fail after any retries. The limit is for one start of the step.
// A chunk that the writer refuses is halved until the bad item stands alone. See also [Report.Skips].
func (s ChunkedStep[I, O]) Skip(policy SkipPolicy) ChunkedStep[I, O] {
	s.skip = policy
	return s
}

// Rejects writes the skipped items to sink, in source order, as part of each commit. As with the
// step's writer, a [Stream] or a sink in the shared transaction gets each once, even after a crash.
func (s ChunkedStep[I, O]) Rejects(sink Writer[Reject[I]]) ChunkedStep[I, O] {
	s.rejects = sink
	return s
}

// Workers processes up to n chunks at once; zero means GOMAXPROCS. They are still written in order.
func (s ChunkedStep[I, O]) Workers(n int) ChunkedStep[I, O] {
	s.workers = n
	return s
}

// MaxWait ends a chunk early, at the first item that is read d or more after the chunk began.
func (s ChunkedStep[I, O]) MaxWait(d time.Duration) ChunkedStep[I, O] {
	s.maxWait = d
	return s
}

// InTransaction makes each write and its commit one transaction. See [StepExecution.Transact].
func (s ChunkedStep[I, O]) InTransaction() ChunkedStep[I, O] {
	s.shared = true
	return s
}

// Replay says that the reader, which saves no position, gives the same items from the start in every
// execution. A restart passes over those that were committed.
//
// Without Replay or SelfResuming, such a step refuses to restart once it has committed, because
// either guess could lose or double items.
func (s ChunkedStep[I, O]) Replay() ChunkedStep[I, O] {
	s.restart = replay
	return s
}

// SelfResuming says that the reader gives only what has not been written yet, as a query for
// unmarked rows does. It is then never called while a chunk is being processed or written.
func (s ChunkedStep[I, O]) SelfResuming() ChunkedStep[I, O] {
	s.restart = selfResuming
	return s
}

// Name returns the step's name.
func (s ChunkedStep[I, O]) Name() string { return s.name }

func (s ChunkedStep[I, O]) check() error {
	_, stateful := s.processor.(Stream)
	switch {
	case s.size < 1:
		return fmt.Errorf("the chunk size is %d, and must be at least 1", s.size)
	case s.reader == nil || s.writer == nil:
		return errors.New("a chunk step needs a reader and a writer")
	case s.processor == nil && reflect.TypeFor[I]() != reflect.TypeFor[O]():
		return fmt.Errorf("a processor must turn %v into %v", reflect.TypeFor[I](), reflect.TypeFor[O]())
	case stateful && s.workers != 1:
		return errors.New("a processor that is a Stream cannot have several workers")
	}
	return nil
}

// Execute moves the items.
func (s ChunkedStep[I, O]) Execute(ctx context.Context, e *StepExecution) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	if err := e.claim("chunk"); err != nil {
		return err
	}
	r := newChunkRun(s, e)
	defer func() { err = errs.Also(err, r.close()) }()
	if err := r.open(ctx); err != nil {
		return err
	}
	r.attachListeners()
	err = Loop[chunk[I, O]]{
		Workers: s.workers,
		Cut:     r.cut,
		Stages:  []Stage[chunk[I, O]]{{Ordered: s.workers == 1, Run: r.process}},
		Commit:  r.commit,
	}.Run(ctx)
	if err != nil {
		return err
	}
	if !r.ended || e.Context.IntOr(passedKey, 0) != r.passed {
		return fmt.Errorf("only io.EOF from the reader ends a chunk step, not: %v", ErrDone) //nolint:errorlint // it must not end an outer loop
	}
	return r.finish(ctx)
}
