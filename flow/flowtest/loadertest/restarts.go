package loadertest

import (
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/flow/flowtest/internal/suite"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func (c *check) repeatedPublish() {
	c.setup.Restartable = true
	t := c.prepare()
	sealed := t.seal(t.writer(0, nil).write(0, 20).finish())
	for range 2 {
		if !c.volatile {
			c.Must("closing the target for a restart", t.leave())
			t = c.prepare()
		}
		t.publish(sealed)
		c.shows("after a restart that publishes", 20)
	}
	c.Must("closing the target", t.close())
	c.shows("after the target is closed", 20)
}

// An interrupted run has saved a checkpoint after done rows, and has written on.
type interrupted struct {
	*target
	writer writer
	from   loader.Position
	done   int
}

// strangers is the number of the first row that no complete run brings.
const strangers = 100

// beyond returns where the rows start that a run writes after its checkpoint at n. A loader that must
// drop them gets strangers, so that none can pass for its own repetition.
func (c *check) beyond(n int) int {
	if c.traits.Staged && (!c.overwrites || !c.traits.Idempotent) {
		return strangers + n
	}
	return n
}

func (c *check) interrupt(from loader.Position, done, to int) interrupted {
	c.setup.Restartable = true
	t := c.prepare()
	run := interrupted{target: t, writer: t.writer(0, from).write(done, to)}
	var can bool
	if run.from, can = run.writer.checkpoint(); can {
		run.done = to
	}
	run.writer.write(c.beyond(to), c.beyond(to)+7).checkpoint() // which is never saved
	return run
}

func (c *check) resume() {
	var run interrupted
	for _, to := range []int{8, 16} {
		run = c.interrupt(run.from, run.done, to)
		c.Must("closing a writer that has not finished", run.writer.close())
		c.Must("closing the target for a restart", run.leave())
	}
	t := c.prepare()
	t.complete(t.writer(0, run.from).write(run.done, 30).finish())
	c.showsAfterRepeats("after two restarts", 30)
}

// atOnce opens and writes a new partition while a resumed one writes. Nothing orders the two,
// so the race detector sees what they share.
func (c *check) atOnce() {
	c.setup.Partitions, c.setup.Partitioned = 2, true
	run := c.interrupt(nil, 0, 8)
	if loader.InfoOf(run.Target).OneWriter {
		c.Skip("the target needs one writer")
	}
	c.Must("closing a writer that has not finished", run.writer.close())
	c.Must("closing the target for a restart", run.leave())

	t, ctx := c.prepare(), c.T.Context()
	resumed, rest := t.writer(0, run.from), c.chunks(run.done, 20)
	finished := make([]loader.Position, 2)
	var group errgroup.Group
	defer group.Wait() //nolint:errcheck // the check has failed, or has asked below
	group.Go(func() error {
		err := resumed.tryWrite(ctx, rest)
		if err == nil {
			err = resumed.tryCheckpoint(ctx)
		}
		if err == nil {
			finished[0], err = resumed.Finish(ctx)
		}
		return errors.Join(err, resumed.close())
	})
	finished[1] = t.writer(1, nil).write(20, 30).finish()
	c.Must("writing the resumed partition", group.Wait())
	t.complete(finished...)
	c.Unordered = c.Unordered || !c.traits.Staged
	c.showsAfterRepeats("after a resumed and a new partition have run at once", 30)
}

// showsAfterRepeats is like shows, and allows doubles where the loader promises no better.
func (c *check) showsAfterRepeats(when string, n int) {
	got := c.shown()
	if !c.traits.Staged && !c.traits.Idempotent {
		var once []rows.Row
		for _, row := range got {
			if !slices.ContainsFunc(once, row.Equal) {
				once = append(once, row)
			}
		}
		got = once
	}
	c.Same(when, suite.List(c.Sample(0, n)), got)
}

// staleWriter lets the earlier run wake up between the writes of the restart. Its calls may fail.
func (c *check) staleWriter() {
	if !c.traits.Staged && !c.traits.Idempotent {
		c.Skip("the loader is neither staged nor idempotent")
	}
	ctx, stale := c.T.Context(), c.interrupt(nil, 0, 8)
	t := c.prepare()
	w := t.writer(0, stale.from).write(stale.done, 20)
	w.checkpoint()
	err := stale.writer.tryWrite(ctx, c.chunks(c.beyond(15), c.beyond(25)))
	if err == nil {
		err = stale.writer.tryCheckpoint(ctx)
	}
	finished := w.write(20, 30).finish()
	if err == nil {
		_, _ = stale.writer.Finish(ctx)
	}
	_, _ = stale.writer.close(), stale.leave()
	t.complete(finished)
	c.shows("when an earlier run's writer is still alive", 30)
}

func (c *check) startOver() {
	if !c.traits.Staged && !c.traits.Idempotent {
		c.Skip("the loader is neither staged nor idempotent")
	}
	c.setup.Restartable = true
	t := c.prepare()
	first := 0
	if c.traits.Staged {
		first = strangers
	}
	t.writer(0, nil).write(first, first+20).finish()
	c.Must("closing the target for a restart", t.leave())
	c.setup.Generation++
	t = c.prepare()
	t.complete(t.writer(0, nil).write(0, 20).finish())
	c.shows("after the run has started over", 20)
}
