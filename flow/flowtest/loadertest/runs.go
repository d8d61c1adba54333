package loadertest

import (
	"context"
	"crypto/rand"
	"runtime"
	"slices"

	"github.com/rowmill/rowmill/flow/flowtest/internal/suite"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func (c *check) empty() {
	t := c.prepare()
	t.complete(t.writer(0, nil).finish())
	c.shows("after a run without rows", 0)
}

func (c *check) values() {
	t := c.prepare()
	w := t.writer(0, nil).write(0, 1)
	// A chunk may lack the columns that hold only nulls.
	sparse := c.chunks(1, 2)[0]
	filled := suite.List(sparse)[0]
	sparse = sparse.Keep(func(name string) bool {
		_, ok := filled.Get(name)
		return ok
	})
	c.Must("writing a chunk without its null columns", w.tryWrite(c.T.Context(), []rows.Rows{sparse}))
	t.complete(w.write(2, 40).finish())
	if c.shows("after a run", 40); c.written.Load() != 40 {
		c.Failf("the receipts count %d rows as written, want 40", c.written.Load())
	}
}

func (c *check) uncommitted() {
	t := c.prepare()
	w := t.writer(0, nil)
	commits, err := w.encode(c.chunks(0, 4*chunkRows))
	c.Must("Encode", err)
	c.Must("committing", w.commit(c.T.Context(), commits[:2]...))
	t.complete(w.finish())
	c.shows("when only the first chunks that were encoded are committed", 2*chunkRows)
}

// partitions finishes the last partition first, and leaves one empty.
func (c *check) partitions() {
	bounds := []int{0, 12, 12, 30}
	c.setup.Partitions = len(bounds) - 1
	t := c.prepare()
	if loader.InfoOf(t.Target).OneWriter {
		c.Skip("the target needs one writer")
	}
	finished := make([]loader.Position, c.setup.Partitions)
	for i := range slices.Backward(finished) {
		finished[i] = t.writer(i, nil).write(bounds[i], bounds[i+1]).finish()
	}
	t.complete(finished...)
	c.Unordered = c.Unordered || !c.traits.Staged
	c.shows("after a run in partitions", 30)
}

// borrows overwrites the scratch memory after each commit, and the chunk too if the loader borrows.
func (c *check) borrows() {
	const when = "when memory is reused after each commit"
	defer func() { // overwritten offsets lead anywhere
		cause := recover()
		if err, ok := cause.(runtime.Error); ok {
			c.Must(when, err)
		} else if cause != nil {
			panic(cause)
		}
	}()
	t := c.prepare()
	w, memory, scratch := t.writer(0, nil), suite.NewArena(), suite.NewArena()
	for _, chunk := range c.chunks(0, 30) {
		if c.traits.Borrows {
			borrowed, err := rows.ConcatIn(memory, []rows.Rows{chunk.Slice(0, 1), chunk.Slice(1, chunk.Len())})
			c.Must("copying a chunk", err)
			chunk = borrowed.WithOrigin(origin{}, chunk.Record(0))
		}
		commit, err := w.encodeIn(scratch, chunk)
		c.Must("Encode", err)
		c.Must("committing", w.commit(c.T.Context(), commit))
		suite.Spoil(memory)
		suite.Spoil(scratch)
	}
	t.complete(w.finish())
	c.shows(when, 30)
}

func (c *check) staged() {
	if !c.traits.Staged {
		c.Skip("the loader is not staged")
	}
	c.setup.Restartable = true
	t := c.prepare()
	w := t.writer(0, nil).write(0, 10)
	w.checkpoint()
	c.shows("before Finish", 0)
	finished := w.write(10, 20).finish()
	c.shows("before Seal", 0)
	sealed := t.seal(finished)
	c.shows("before Publish", 0)
	t.publish(sealed)
	c.shows("after Publish", 20)
}

func (c *check) failedRun() {
	if !c.traits.Staged {
		c.Skip("the loader is not staged")
	}
	t := c.prepare()
	t.complete(t.writer(0, nil).write(0, 10).finish())
	c.setup.Run = rand.Text()
	t = c.prepare()
	t.seal(t.writer(0, nil).write(strangers, strangers+10).finish())
	c.shows("while a second run is sealed", 10)
	c.Must("closing a target that was not published", t.close())
	c.shows("after a second run that failed", 10)
}

func (c *check) earlyExit() {
	c.Must("closing a target that was never opened", c.prepare().close())
	c.shows("after Prepare alone", 0)
	t := c.prepare()
	c.Must("closing a writer that has not finished", t.writer(0, nil).write(0, 10).close())
	c.Must("closing a target that was not sealed", t.close())
	if c.traits.Staged {
		c.shows("after a run that failed", 0)
	}
}

// cancel lets a run fail or go on, but not succeed with rows missing.
func (c *check) cancel() {
	t := c.prepare()
	w := t.writer(0, nil).write(0, 10)
	ctx, cancel := context.WithCancel(c.T.Context())
	cancel()
	var finished loader.Position
	err := w.tryWrite(ctx, c.chunks(10, 20))
	if err == nil {
		finished, err = w.Finish(ctx)
	}
	if err == nil && w.close() == nil {
		t.complete(finished)
		c.shows("after a cancelled run that gave no error", 20)
	}
}
