package elastic

import (
	"context"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A bulkWriter gathers rows into bulks and keeps a few under way. It reports their outcomes
// oldest first and on its caller's goroutine, so the first refusal is the same in every run.
type bulkWriter struct {
	target *bulkTarget
	ids    *generator
	state  writerState

	// The server lowers these.
	maxBytes int
	window   int // how many bulks may be under way

	sending  context.Context // outlives the commit that starts a bulk
	cancel   context.CancelFunc
	gathered *bulk
	underWay []*bulk // oldest first
	err      error   // once set, no position may pass the rows that it hit
}

type writerState struct {
	IDs     generatorState `json:"ids"`
	Indices []string       `json:"indices,omitempty"` // that rows named, sorted
	Staging string         `json:"staging,omitempty"` // the UUID of the index that is being rebuilt
	Sent    int64          `json:"sent,omitempty"`    // writes
}

var writerFormat = stored.Format[writerState]{Name: "bulk index position", Version: 1}

// maxGathered bounds the chunks in a bulk. Each stays in memory, however few of its rows are
// left, until the server has answered for them.
const maxGathered = 32

func newBulkWriter(ctx context.Context, target *bulkTarget, partition int, from writerState) *bulkWriter {
	w := &bulkWriter{
		target: target, ids: newGenerator(target.setup.Run, partition, from.IDs), state: from,
		maxBytes: target.chunkBytes, window: target.inFlight, gathered: newBulk(0, 0),
	}
	w.sending, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return w
}

func (w *bulkWriter) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	failed, needed := make([]bool, chunk.Len()), chunk.Len()
	writes := w.target.encode(chunk, w.ids, scratch, func(row int, err error) bool {
		failed[row] = true
		goOn := fail(row, err)
		if !goOn {
			needed = min(needed, row)
		}
		return goOn
	})
	return func(ctx context.Context, receipt loader.Receipt) error {
		for row := 0; row < needed && w.err == nil; row++ {
			if w.target.id.kind == generated { // a row that failed takes its number too
				writes[row].id = w.ids.next(writes[row].id)
			}
			if failed[row] {
				continue
			}
			if err := w.computeID(&writes[row], chunk, row); err != nil {
				w.err = receipt.Refused(row, err)
			} else {
				w.err = w.add(ctx, item{receipt: receipt, row: row}, &writes[row])
			}
		}
		if w.gathered.chunks++; w.gathered.chunks >= maxGathered && w.err == nil {
			w.err = w.dispatch(ctx)
		}
		return w.err
	}, nil
}

func (w *bulkWriter) computeID(write *write, chunk rows.Rows, row int) (err error) {
	id := w.target.id
	if id.kind != computed {
		return nil
	}
	if write.id, err = id.compute(chunk.Row(row)); err != nil {
		return err
	}
	return id.checkValue(write.id)
}

func (w *bulkWriter) add(ctx context.Context, it item, write *write) error {
	if write.index != "" {
		if at, known := slices.BinarySearch(w.state.Indices, write.index); !known {
			w.state.Indices = slices.Insert(w.state.Indices, at, strings.Clone(write.index))
		}
	}
	// If the first of two such writes had to be sent again, the second could not follow it again.
	mustWait := (w.target.action == creating || w.target.script != "") && w.gathered.has(write.id)
	if mustWait || !w.gathered.add(it, write, w.target, w.maxBytes) {
		if err := w.dispatch(ctx); err != nil {
			return err
		}
		return w.add(ctx, it, write)
	}
	if len(w.gathered.items) == w.target.chunkSize {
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
	for len(w.underWay) >= w.window || slices.ContainsFunc(w.underWay, next.sharesID) {
		if err := w.settle(ctx); err != nil {
			return err
		}
	}
	w.underWay, w.gathered = append(w.underWay, next), newBulk(len(next.items), len(next.body))
	w.state.Sent += int64(len(next.items))
	go next.deliver(w.sending, w.target)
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
	w.maxBytes = min(w.maxBytes, oldest.maxBytes)
	if oldest.throttled {
		w.window = max(w.window/2, 1)
	} else {
		w.window = min(w.window+1, w.target.inFlight)
	}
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
	w.state.IDs = w.ids.state
	return writerFormat.Encode(w.state), nil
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
