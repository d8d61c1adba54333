package batch

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
)

// ErrDone is what a [Loop]'s Commit returns to end the loop early and well.
var ErrDone = errors.New("batch: no more chunks are needed")

// A Loop moves chunks from a source to a commit on all cores.
//
// C holds one chunk. The loop owns Workers+2 values of C and reuses each after its commit,
// which bounds memory. An error or panic takes effect in source order: every earlier chunk
// commits first and no later one does, so the outcome does not depend on timing.
type Loop[C any] struct {
	// Workers limits the parallel stages that run at once. Zero means GOMAXPROCS.
	Workers int
	// Cut fills the next chunk, or returns io.EOF. Calls never overlap.
	Cut func(ctx context.Context, chunk *C) error
	// Stages run on each chunk, one after another.
	Stages []Stage[C]
	// Commit takes the chunks in source order. Calls never overlap.
	Commit func(ctx context.Context, chunk *C) error
}

// A Stage is one piece of the work on a chunk.
type Stage[C any] struct {
	// Ordered makes chunks enter one at a time, in source order.
	Ordered bool
	// Run works on the chunk. A stage whose output would outgrow memory may call flush, which
	// takes the chunk as it stands through the later stages and Commit, and then go on.
	Run func(ctx context.Context, chunk *C, flush func() error) error
}

// Run returns the first error in source order. No goroutine of the loop outlives it.
func (l Loop[C]) Run(ctx context.Context) error {
	if l.Workers <= 0 {
		l.Workers = runtime.GOMAXPROCS(0)
	}
	r := &loopRun[C]{Loop: l, window: l.Workers + 2, permits: newTokens(l.Workers, l.Workers), cutting: newTokens(1, 1)}
	r.ctx, r.cancel = context.WithCancel(ctx)
	defer r.cancel()
	r.turns = make([]turns, len(l.Stages)+1)
	for i := range r.turns {
		if i == len(l.Stages) || l.Stages[i].Ordered {
			r.turns[i] = newTurns(r.window)
		}
	}
	r.startLane()
	r.lanes.Wait()
	switch r.outcome {
	case nil:
		return context.Cause(ctx)
	case ErrDone: //nolint:errorlint // a wrapped one is the failure of something inside
		return nil
	}
	return r.outcome
}

// turns passes one token from chunk to chunk in source order.
type turns []tokens

func newTurns(window int) turns {
	t := make(turns, window)
	for i := range t {
		t[i] = newTokens(0, 1)
	}
	t[0].give()
	return t
}

type loopRun[C any] struct {
	Loop[C]
	ctx     context.Context
	cancel  context.CancelFunc
	window  int
	permits tokens
	turns   []turns // one for each ordered stage; the last is Commit's
	lanes   sync.WaitGroup
	closed  atomic.Bool // no more chunks are to be cut
	outcome error       // set by the lane that holds Commit's turn

	cutting tokens
	next    int
	started int
}

// A lane carries one chunk at a time from Cut to Commit, so that it stays in one core's cache.
type lane[C any] struct {
	*loopRun[C]
	chunk   C
	seq     int
	holds   []bool
	working bool
	flushes []func() error
	spoiled error // a flush failed, which ends the loop even if the stage ignores it
}

func (r *loopRun[C]) startLane() {
	r.started++
	l := &lane[C]{loopRun: r, holds: make([]bool, len(r.turns))}
	for i := range r.Stages {
		l.flushes = append(l.flushes, func() error { return l.flush(i) })
	}
	r.lanes.Go(l.work)
}

var errNotCut = errors.New("batch: the loop was closed")

func (l *lane[C]) work() {
	err := errGoexit
	defer func() {
		if p := recover(); p != nil {
			err = recovered(p)
		}
		l.end(err)
	}()
	for {
		failure := l.cut()
		if failure == nil {
			failure = l.advance(0, true)
		}
		if failure != nil {
			err = failure
			return
		}
	}
}

func (l *lane[C]) cut() error {
	l.cutting.take(nil)
	defer l.cutting.give()
	if l.closed.Load() || l.ctx.Err() != nil {
		return errNotCut
	}
	l.seq = l.next
	l.next++
	cut := false
	defer func() {
		if !cut {
			l.closed.Store(true)
		}
	}()
	if err := l.Cut(l.ctx, &l.chunk); err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return ErrDone
	} else if err != nil {
		return err
	}
	cut = true
	if l.started < l.window {
		l.startLane()
	}
	return nil
}

// advance takes the chunk from the given stage through Commit. Unless this is the chunk's
// last pass, it keeps the turns that it takes.
func (l *lane[C]) advance(from int, last bool) error {
	for i := from; i < len(l.turns); i++ {
		if err := l.enter(i); err != nil {
			return err
		}
		var err error
		if i == len(l.Stages) {
			err = l.Commit(l.ctx, &l.chunk)
		} else {
			err = l.Stages[i].Run(l.ctx, &l.chunk, l.flushes[i])
		}
		if l.spoiled != nil && !errors.Is(err, l.spoiled) {
			return l.spoiled
		}
		if err != nil {
			return err
		}
		if last && l.holds[i] {
			l.holds[i] = false
			l.turns[i][(l.seq+1)%l.window].give()
		}
	}
	return nil
}

func (l *lane[C]) flush(stage int) error {
	if l.spoiled != nil {
		return l.spoiled
	}
	l.rest()
	if l.spoiled = l.advance(stage+1, false); l.spoiled == nil {
		l.spoiled = l.enter(stage)
	}
	return l.spoiled
}

// enter waits for the chunk's turn at an ordered stage, or for a free worker at a parallel one.
// A chunk keeps its worker from one parallel stage to the next, and so stays in that core's cache.
func (l *lane[C]) enter(stage int) error {
	if l.turns[stage] == nil {
		l.working = l.working || l.permits.take(l.ctx.Done())
	} else {
		l.rest()
		l.holds[stage] = l.holds[stage] || l.turns[stage][l.seq%l.window].take(l.ctx.Done())
	}
	return context.Cause(l.ctx)
}

func (l *lane[C]) rest() {
	if l.working {
		l.working = false
		l.permits.give()
	}
}

// end makes err the loop's outcome, once every earlier chunk has committed.
func (l *lane[C]) end(err error) {
	l.rest()
	if errors.Is(err, errNotCut) {
		return
	}
	l.closed.Store(true)
	commit := len(l.Stages)
	if l.holds[commit] || l.enter(commit) == nil {
		l.outcome = err
		l.cancel()
	}
}
