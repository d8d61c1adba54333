package sortby

import (
	"context"

	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A writer takes the rows of one partition.
type writer struct {
	state *state
	runs  *sorter.Writer
	held  []sorter.Held // they came after all the rows in runs
}

func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	key, failed := w.state.key, rows.NewFailures(chunk, fail)
	encoded := keys.Encode(scratch, chunk.Len(), key.Fields, key.Values(chunk, failed.Fail))
	chunk = failed.Without(chunk.Keep(w.state.env.Wanted.Has).With(sorter.KeyColumn, encoded))
	if chunk.Len() == 0 {
		return func(context.Context, loader.Receipt) error { return nil }, nil
	} else if held, ok := w.state.holder.Hold(chunk, scratch); ok {
		return func(context.Context, loader.Receipt) error {
			w.held = append(w.held, held)
			return nil
		}, nil
	}
	prepared, err := w.runs.Prepare(chunk)
	return func(ctx context.Context, _ loader.Receipt) error {
		if err := w.release(ctx); err != nil {
			return err
		}
		return w.runs.Add(ctx, prepared)
	}, err
}

func (w *writer) release(ctx context.Context) (err error) {
	w.held, err = w.state.holder.Release(ctx, w.held, w.runs)
	return err
}

// flush puts every row into runs.
func (w *writer) flush(ctx context.Context) (p part, err error) {
	if err = w.release(ctx); err == nil {
		p.Runs, err = w.runs.Flush(ctx)
	}
	return p, err
}

func (w *writer) Checkpoint(ctx context.Context) (loader.Position, error) {
	p, err := w.flush(ctx)
	return partFormat.Encode(p), err
}

func (w *writer) Finish(ctx context.Context) (loader.Position, error) {
	runs, err := w.runs.Flush(ctx)
	p, s := part{Runs: runs}, w.state
	if len(w.held) > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		p.Held, s.held, w.held = []int{len(s.held)}, append(s.held, w.held), nil
	}
	return partFormat.Encode(p), err
}

func (w *writer) Close() error { return w.runs.Close() }
