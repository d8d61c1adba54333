package loadertest

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/flow/flowtest/internal/suite"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A check drives a loader as the engine may.
type check struct {
	*suite.Case
	loader     loader.Loader
	traits     loader.Traits
	read       Read
	volatile   bool
	overwrites bool
	setup      loader.Setup
	written    atomic.Int64
	open       []func() error
}

// onExit returns a close that takes effect once, at the latest when the check ends.
func (c *check) onExit(closeIt func() error) func() error {
	c.open = append(c.open, sync.OnceValue(closeIt))
	return c.open[len(c.open)-1]
}

func (c *check) closeAll() {
	for _, closeIt := range slices.Backward(c.open) {
		_ = closeIt() // where it matters, it was called before
	}
}

// shows ends the check unless the target shows the sample's rows up to n.
func (c *check) shows(when string, n int) { c.Same(when, suite.List(c.Sample(0, n)), c.shown()) }

func (c *check) shown() []rows.Row {
	got, err := c.read()
	if !errors.Is(err, fs.ErrNotExist) {
		c.Must("reading the target", err)
	}
	return suite.List(got)
}

type target struct {
	loader.Target
	*check
	keepStaged bool
	close      func() error
}

func (c *check) prepare() *target {
	inner, err := c.loader.Prepare(c.T.Context(), c.setup)
	c.Must("Prepare", err)
	t := &target{Target: inner, check: c}
	t.close = c.onExit(func() error { return inner.Close(c.T.Context(), t.keepStaged) })
	return t
}

// leave closes a target for a later run to go on with.
func (t *target) leave() error {
	t.keepStaged = true
	return t.close()
}

func (t *target) seal(finished ...loader.Position) loader.Position {
	sealed, err := t.Seal(t.T.Context(), finished)
	t.Must("Seal", err)
	return sealed
}

func (t *target) publish(sealed loader.Position) {
	t.Must("Publish", t.Publish(t.T.Context(), sealed))
}

// complete ends a run that has succeeded.
func (t *target) complete(finished ...loader.Position) {
	t.publish(t.seal(finished...))
	t.Must("closing the target", t.close())
}

type writer struct {
	loader.Writer
	*check
	close func() error
}

func (t *target) writer(partition int, from loader.Position) writer {
	inner, err := t.Open(t.T.Context(), partition, from)
	t.Must("Open", err)
	return writer{inner, t.check, t.onExit(inner.Close)}
}

const chunkRows = 5

// origin gives a row the same place in every run.
type origin struct{}

func (origin) Place(record int) rows.Place {
	return rows.Place{Source: "sample", Key: strconv.Itoa(record)}
}

// chunks returns the sample's rows in [from, to).
func (c *check) chunks(from, to int) (chunks []rows.Rows) {
	for ; from < to; from += chunkRows {
		chunks = append(chunks, c.Sample(from, min(from+chunkRows, to)).WithOrigin(origin{}, from))
	}
	return chunks
}

// encode encodes all chunks at once.
func (w writer) encode(chunks []rows.Rows) ([]loader.Commit, error) {
	commits := make([]loader.Commit, len(chunks))
	var group errgroup.Group
	for i, chunk := range chunks {
		group.Go(func() (err error) {
			commits[i], err = w.encodeIn(new(rows.Arena), chunk)
			return err
		})
	}
	return commits, group.Wait()
}

func (w writer) encodeIn(scratch *rows.Arena, chunk rows.Rows) (loader.Commit, error) {
	var failure error
	commit, err := w.Encode(chunk, scratch, func(_ int, err error) bool {
		failure = err
		return false
	})
	return commit, errors.Join(err, failure)
}

func (w writer) commit(ctx context.Context, commits ...loader.Commit) error {
	for _, commit := range commits {
		if err := commit(ctx, receipt{&w.written}); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) tryWrite(ctx context.Context, chunks []rows.Rows) error {
	commits, err := w.encode(chunks)
	if err != nil {
		return err
	}
	return w.commit(ctx, commits...)
}

// write commits the sample's rows in [from, to).
func (w writer) write(from, to int) writer {
	w.Must("writing", w.tryWrite(w.T.Context(), w.chunks(from, to)))
	return w
}

func (w writer) tryCheckpoint(ctx context.Context) (err error) {
	if checkpointer, ok := w.Writer.(loader.Checkpointer); ok {
		_, err = checkpointer.Checkpoint(ctx)
	}
	return err
}

// checkpoint also reports whether the writer can go on from the middle.
func (w writer) checkpoint() (_ loader.Position, can bool) {
	checkpointer, ok := w.Writer.(loader.Checkpointer)
	if !ok {
		return nil, false
	}
	position, err := checkpointer.Checkpoint(w.T.Context())
	w.Must("Checkpoint", err)
	return position, true
}

func (w writer) finish() loader.Position {
	position, err := w.Finish(w.T.Context())
	w.Must("Finish", err)
	w.Must("closing the writer", w.close())
	return position
}

type receipt struct{ written *atomic.Int64 }

func (r receipt) Written(n int) { r.written.Add(int64(n)) }

func (receipt) Refused(_ int, err error) error { return err }
