// Package progress shows how far a flow or a job has come: as bars on a terminal, and as plain
// lines anywhere else. A run that ends soon shows nothing.
//
//	report, err := f.Run(ctx, flow.Observe(progress.Show()))
//	run, err := job.Observe(progress.Show()).Run(ctx, repo, params)
package progress

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/rowmill/rowmill/batch"
)

// Show returns an observer that shows progress on the standard error.
func Show() batch.Observer { return To(os.Stderr).Observe }

// A Display says where and when progress is shown. Its method Observe is a [batch.Observer].
type Display struct {
	out          io.Writer
	terminal     bool
	quiet, every time.Duration
}

// To returns a display that writes to w, from one goroutine at a time for each run.
func To(w io.Writer) Display {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return Display{out: w, terminal: true, quiet: time.Second, every: 250 * time.Millisecond}
	}
	return Display{out: w, quiet: 5 * time.Second, every: 10 * time.Second}
}

// After sets how long a run shows nothing: by default a second on a terminal, and else five.
func (d Display) After(quiet time.Duration) Display {
	d.quiet = quiet
	return d
}

// Every sets the time between updates: by default a quarter of a second on a terminal, and else ten seconds.
func (d Display) Every(interval time.Duration) Display {
	d.every = max(interval, time.Millisecond)
	return d
}

// A scope is what an activity passes on to those within it.
type scope struct {
	board *board // or nil within a partition, which its step shows
	step  *step  // or nil
}

type scopeKey struct{}

// Observe implements [batch.Observer].
func (d Display) Observe(ctx context.Context, a *batch.Activity) (o batch.Observation) {
	s, nested := ctx.Value(scopeKey{}).(scope)
	switch {
	case a.Kind == batch.PartitionKind:
		s = scope{}
	case !nested:
		s.board = newBoard(ctx, d)
		if a.Kind == batch.StepKind {
			s.step = s.board.add(a, nil)
		}
		o.End = func(r batch.Report, _ error) {
			s.board.end(s.step, r)
			s.board.close()
		}
	case s.board != nil && a.Kind == batch.StepKind:
		s.step = s.board.add(a, s.step)
		o.End = func(r batch.Report, _ error) { s.board.end(s.step, r) }
	}
	o.Context = context.WithValue(ctx, scopeKey{}, s)
	return o
}
