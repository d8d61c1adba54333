package elastic

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A bulkWriter gathers rows into bulks and keeps a few under way. It reports their outcomes
// oldest first and on its caller's goroutine, so the first refusal is the same in every run.
type bulkWriter struct {
	options BulkLoader
	ids     *generator

	sending  context.Context // outlives the commit that starts a bulk
	cancel   context.CancelFunc
	gathered *bulk
	underWay []*bulk // oldest first
	err      error   // once set, no position may pass the rows that it hit
}

// maxGathered bounds the chunks in a bulk. Each stays in memory, however few of its rows are
// left, until the server has answered for them.
const maxGathered = 32

func newBulkWriter(ctx context.Context, options BulkLoader, ids *generator) *bulkWriter {
	w := &bulkWriter{options: options, ids: ids, gathered: newBulk(0, 0)}
	w.sending, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return w
}

func (w *bulkWriter) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	failed, needed := make([]bool, chunk.Len()), chunk.Len()
	leaveOut := func(row int, err error) bool {
		failed[row] = true
		goOn := fail(row, err)
		if !goOn {
			needed = min(needed, row)
		}
		return goOn
	}
	var ids []string
	id := w.options.id
	if id.fromEntry {
		ids = id.of(chunk, leaveOut)
	} else {
		ids = w.ids.records(chunk)
	}
	if id.entry == "_id" {
		chunk = chunk.Keep(func(name string) bool { return name != id.entry })
	}
	documents := format.Documents(scratch, chunk, leaveOut)

	return func(ctx context.Context, receipt loader.Receipt) error {
		for row := 0; row < needed && w.err == nil; row++ {
			if !id.fromEntry {
				ids[row] = w.ids.next(ids[row])
			}
			if !failed[row] {
				w.err = w.add(ctx, item{receipt: receipt, row: row, id: ids[row]}, documents.Bytes(row))
			}
		}
		if w.gathered.chunks++; w.gathered.chunks >= maxGathered && w.err == nil {
			w.err = w.dispatch(ctx)
		}
		return w.err
	}, nil
}

func (w *bulkWriter) add(ctx context.Context, it item, document []byte) error {
	if !w.gathered.add(it, document, w.options.chunkBytes) {
		if err := w.dispatch(ctx); err != nil {
			return err
		}
		return w.add(ctx, it, document)
	}
	if len(w.gathered.items) == w.options.chunkSize {
		return w.dispatch(ctx)
	}
	return nil
}

// dispatch starts to send what is gathered, once there is room and no earlier write to one of its ids is under way.
func (w *bulkWriter) dispatch(ctx context.Context) error {
	next := w.gathered
	if len(next.items) == 0 {
		return nil
	}
	for len(w.underWay) == w.options.inFlight || slices.ContainsFunc(w.underWay, next.sharesID) {
		if err := w.settle(ctx); err != nil {
			return err
		}
	}
	w.underWay, w.gathered = append(w.underWay, next), newBulk(len(next.items), len(next.body))
	go next.deliver(w.sending, w.options.api, w.options.index)
	return nil
}

// settle waits for the oldest bulk and reports what became of it.
func (w *bulkWriter) settle(ctx context.Context) error {
	oldest := w.underWay[0]
	select {
	case <-oldest.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	w.underWay = slices.Delete(w.underWay, 0, 1)
	w.options.chunkBytes = min(w.options.chunkBytes, oldest.maxBytes)
	oldest.reportWritten()
	return oldest.reportFailures()
}

func (w *bulkWriter) Checkpoint(ctx context.Context) (loader.Position, error) {
	if w.err == nil {
		w.err = w.dispatch(ctx)
	}
	for w.err == nil && len(w.underWay) > 0 {
		w.err = w.settle(ctx)
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.ids.position(), nil
}

func (w *bulkWriter) Finish(ctx context.Context) (loader.Position, error) { return w.Checkpoint(ctx) }

func (w *bulkWriter) Close() error {
	w.cancel()
	for _, b := range w.underWay {
		<-b.done
		b.reportWritten()
	}
	w.underWay = nil
	return nil
}
