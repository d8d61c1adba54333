package progress

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rowmill/rowmill/batch"
)

// A screen is where lines go.
type screen interface {
	// update prints the lines of steps that have ended, and then shows those that run.
	update(ended []string, running []line)
	close()
}

// A board follows the steps of one run. Only its goroutine touches the screen, so a slow
// terminal does not hold the work up.
type board struct {
	stop    context.CancelFunc
	stopped chan struct{}

	mu    sync.Mutex
	steps []*step
	ended []string
}

func newBoard(ctx context.Context, d Display) *board {
	b := &board{stopped: make(chan struct{})}
	ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	go b.run(ctx, d)
	return b
}

func (b *board) run(ctx context.Context, d Display) {
	defer close(b.stopped)
	var out screen
	for wait := d.quiet; ; wait = d.every {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			if out != nil {
				ended, _ := b.take()
				out.update(ended, nil)
				out.close()
			}
			return
		}
		if out == nil && d.terminal {
			out = newBars(d.out)
		} else if out == nil {
			out = plain{d.out}
		}
		ended, running := b.take()
		var lines []line
		for _, s := range running {
			lines = append(lines, s.line(ctx))
		}
		out.update(ended, lines)
	}
}

// take returns the news of ended steps, and the steps that run with no other step within them.
func (b *board) take() (ended []string, running []*step) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.steps {
		if s.running == 0 {
			s.shown, running = true, append(running, s)
		}
	}
	ended, b.ended = b.ended, nil
	return ended, running
}

func (b *board) add(a *batch.Activity, parent *step) *step {
	s := newStep(a, parent)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.steps = append(b.steps, s); parent != nil {
		parent.running, parent.hadSteps = parent.running+1, true
	}
	return s
}

// end takes a step, which may be nil, off the board.
func (b *board) end(s *step, r batch.Report) {
	if s == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.steps = slices.DeleteFunc(b.steps, func(other *step) bool { return other == s }); s.parent != nil {
		s.parent.running--
	}
	// A failure is for the caller to report: a flow may start over from it.
	if s.shown && !s.hadSteps && r.Status != batch.Failed {
		b.ended = append(b.ended, s.summary(r))
	}
}

func (b *board) close() {
	b.stop()
	<-b.stopped
}
