package flow

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"sync"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Writer makes a chunk step's writer of a loader. T is [rows.Row], or a struct that is stored as by
// [rows.FromStructs]. The target is published when the step ends, and an item that it refuses fails alone.
// After a restart the writer goes on where it was, if the loader can, and refuses otherwise.
func Writer[T any](target loader.Loader) batch.Writer[T] { return &itemWriter[T]{to: target} }

type itemWriter[T any] struct {
	to        loader.Loader
	execution *batch.StepExecution
	target    loader.Target
	writer    loader.Writer // opened when it is first needed, since what is staged may be published already
	published bool
	scratch   rows.Arena

	id       string
	position loader.Position
	items    int64
}

func (w *itemWriter[T]) Open(ctx context.Context, e *batch.StepExecution, saved batch.ExecutionContext) (err error) {
	*w = itemWriter[T]{to: w.to, execution: e, id: rand.Text(), position: savedBytes(saved, "position"), items: saved.IntOr("items", 0)}
	if saved.Has("id") {
		w.id = saved.String("id")
	}
	schema := rows.OpenSchema()
	if _, isRow := any(*new(T)).(rows.Row); !isRow {
		if schema, err = rows.SchemaOf[T](); err != nil {
			return err
		}
	}
	w.target, err = w.to.Prepare(ctx, loader.Setup{
		Schema: schema, Run: w.id, Repeating: e.Attempt() > 1, Restartable: true, Durable: e.Persistent(), Partitions: 1, Workers: 1,
	})
	return err
}

func (w *itemWriter[T]) open(ctx context.Context) error {
	if w.writer != nil {
		return nil
	}
	writer, err := w.target.Open(ctx, 0, w.position)
	if err != nil {
		return batch.Fatal(err)
	}
	w.writer = writer
	if _, ok := writer.(loader.Checkpointer); !ok && w.items > 0 {
		return batch.Fatal(errors.New(w.to.String() + " cannot go on from the middle"))
	}
	return nil
}

func (w *itemWriter[T]) Write(ctx context.Context, items []T) error {
	var chunk rows.Rows
	var err error
	if list, isRows := any(items).([]rows.Row); isRows {
		chunk, err = rows.Of(list...)
	} else {
		chunk, err = rows.FromStructs(items)
	}
	if err == nil {
		err = w.open(ctx)
	}
	if err != nil {
		return err
	}
	w.scratch.Reset()
	refusals := &refusals{items: batch.ItemErrors{}}
	commit, err := w.writer.Encode(chunk.WithOrigin(itemNumbers(w.items), 0), &w.scratch, func(row int, err error) bool {
		return refusals.Refused(row, err) == nil
	})
	if err == nil {
		err = commit(ctx, refusals)
	}
	if checkpointer, ok := w.writer.(loader.Checkpointer); ok && err == nil { // which waits for the target's answers
		w.position, err = checkpointer.Checkpoint(ctx)
	}
	if err != nil {
		return batch.Fatal(err) // some of the items may be written, so they must not be tried again
	}
	if w.items += int64(len(items)); len(refusals.items) > 0 {
		return refusals.items
	}
	return nil
}

// itemNumbers is the origin of items that follow so many others.
type itemNumbers int64

func (n itemNumbers) Place(record int) rows.Place {
	return rows.Place{Source: "items", Key: strconv.FormatInt(int64(n)+int64(record)+1, 10)}
}

type refusals struct {
	mu    sync.Mutex
	items batch.ItemErrors
}

func (*refusals) Written(int) {}

func (r *refusals) Refused(row int, err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.items[row] == nil {
		r.items[row] = err
	}
	return nil
}

func (w *itemWriter[T]) Save(_ context.Context, c *batch.ExecutionContext) error {
	c.SetString("id", w.id)
	setBytes(c, "position", w.position)
	c.SetInt("items", w.items)
	return nil
}

// Finish publishes in a child step, which records the sealed target first and so can be repeated.
func (w *itemWriter[T]) Finish(ctx context.Context) error {
	_, err := w.execution.RunChild(ctx, batch.NewStep("publish", func(ctx context.Context, e *batch.StepExecution) error {
		if !e.Context.Has("sealed") {
			sealed, err := w.seal(ctx)
			if err != nil {
				return err
			}
			e.Context.SetBytes("sealed", sealed)
			if err := e.Commit(ctx, batch.Counts{}); err != nil {
				return err
			}
		}
		return w.target.Publish(ctx, e.Context.Bytes("sealed"))
	}))
	w.published = err == nil
	return err
}

func (w *itemWriter[T]) seal(ctx context.Context) (loader.Position, error) {
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	finished, err := w.writer.Finish(ctx)
	if err != nil {
		return nil, err
	}
	return w.target.Seal(ctx, []loader.Position{finished})
}

func (w *itemWriter[T]) Close() (err error) {
	if w.writer != nil {
		err = w.writer.Close()
	}
	return errors.Join(err, w.target.Close(context.Background(), !w.published))
}
