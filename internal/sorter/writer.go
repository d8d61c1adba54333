// Package sorter is a stable sort of rows by encoded keys, in bounded memory.
//
// Writers sort as much as fits a core's share into runs, in memory or on disk, and a merge
// cuts the runs into key ranges that are each sorted on their own, on any core. Flat rows that
// all fit in memory need no runs: a [Holder] deals them into such ranges directly.
package sorter

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// KeyColumn is the column in which rows carry their key.
const KeyColumn = barrier.Hidden + "key"

// InOrderOf gives a chunk the [KeyColumn] that sorts its rows by these numbers.
func InOrderOf(chunk rows.Rows, numbers []int64) rows.Rows {
	column := rows.FixedColumn(entry.Int64Type, numbers, nil)
	return chunk.With(KeyColumn, keys.Encode(chunk.Arena(), len(numbers), []keys.Field{{Type: column.Type}}, []rows.Column{column}))
}

// A Sorter holds the settings of one sort.
type Sorter struct {
	Space *spill.Space
	// Memory is the bytes that all writers together, or the merge, may use beside the space's.
	Memory int64
	// Writers is how many writers work at once, and Workers how many cores they share.
	Writers, Workers int
	// Limit, if positive, is how many of the first rows are needed.
	Limit int64
}

const (
	minRun       = 32 << 10
	maxRun       = 6 << 20 // stays in the last-level cache while it is sorted
	blocksPerRun = 64
	minBlock     = 8 << 10
	minReused    = 64 << 10 // a smaller chunk would waste most of an arena
)

// runSize allows for a run's three copies: as it came, in one piece, and sorted.
func (s Sorter) runSize() int {
	return int(min(max(s.Memory/int64(3*(s.Workers+s.Writers)), minRun), maxRun))
}

func (s Sorter) blockSize() int { return max(s.runSize()/blocksPerRun, minBlock) }

// A Writer takes rows in order, and makes runs of them.
type Writer struct {
	Sorter
	out     *spill.Writer
	runs    []*spill.Pile
	pending []rows.Rows
	size    int
	count   int64
	sorting errgroup.Group
	failed  atomic.Bool
	arenas  chan *rows.Arena
	spare   sync.Pool              // of the arenas of prepared chunks
	bound   atomic.Pointer[[]byte] // under a limit, no later key from this one on is needed
}

// NewWriter returns a writer that goes on after the given runs.
func (s Sorter) NewWriter(from []spill.Pile) *Writer {
	cores := max(s.Workers/s.Writers, 1)
	w := &Writer{Sorter: s, out: s.Space.NewWriter(), arenas: make(chan *rows.Arena, cores)}
	for range cores {
		w.arenas <- new(rows.Arena)
	}
	for _, run := range from {
		w.runs = append(w.runs, &run)
	}
	return w
}

// Prepare copies a chunk that has a [KeyColumn], for Add. Calls may overlap.
func (w *Writer) Prepare(chunk rows.Rows) (rows.Rows, error) {
	if bound := w.bound.Load(); bound != nil {
		key := chunk.ColumnOrNull(KeyColumn)
		needed := rows.NewBitmap(chunk.Arena(), key.Len, false)
		for i := range key.Len {
			if bytes.Compare(key.Bytes(i), *bound) < 0 {
				needed.Set(i)
			}
		}
		chunk = chunk.Filter(needed)
	}
	var a *rows.Arena
	if chunk.Size() >= minReused {
		if a, _ = w.spare.Get().(*rows.Arena); a == nil {
			a = new(rows.Arena)
		}
	}
	return rows.ConcatIn(a, []rows.Rows{chunk})
}

// Add takes the next chunk, which is on the heap or from Prepare. The caller must not use it again.
func (w *Writer) Add(ctx context.Context, prepared rows.Rows) error {
	if prepared.Len() == 0 {
		return nil
	}
	w.pending = append(w.pending, prepared)
	w.size += prepared.Footprint()
	w.count += int64(prepared.Len())
	if w.Limit > 0 && w.count/2 >= max(w.Limit, 1024) {
		if err := w.keepFirst(); err != nil {
			return err
		}
	}
	if w.size >= w.runSize() {
		w.startRun(ctx)
	}
	if w.failed.Load() {
		return w.sorting.Wait()
	}
	return nil
}

// Copy is Prepare and Add in one.
func (w *Writer) Copy(ctx context.Context, chunk rows.Rows) error {
	prepared, err := w.Prepare(chunk)
	if err != nil {
		return err
	}
	return w.Add(ctx, prepared)
}

// keepFirst cuts the pending rows down to the limit, and bounds the keys that can still matter.
func (w *Writer) keepFirst() error {
	all, order, err := sorted(nil, w.pending)
	if err != nil {
		return err
	}
	first := all.Take(order[:w.Limit])
	w.pending, w.size, w.count = []rows.Rows{first}, first.Footprint(), w.Limit
	key := first.ColumnOrNull(KeyColumn)
	if last, old := key.Bytes(key.Len-1), w.bound.Load(); old == nil || bytes.Compare(last, *old) < 0 {
		w.bound.Store(&last)
	}
	return nil
}

func sorted(a *rows.Arena, chunks []rows.Rows) (rows.Rows, []int32, error) {
	all, err := barrier.Concat(a, chunks)
	if err != nil {
		return all, nil, err
	}
	key := all.ColumnOrNull(KeyColumn)
	return all, keys.Order(a, &key), nil
}

func (w *Writer) startRun(ctx context.Context) {
	chunks, run := w.pending, new(spill.Pile)
	w.pending, w.size, w.count, w.runs = nil, 0, 0, append(w.runs, run)
	arena := <-w.arenas
	ctx = context.WithoutCancel(ctx) // the caller's may end with its loop, before Flush
	w.sorting.Go(func() error {
		defer func() { w.arenas <- arena }()
		err := barrier.Catch(func() error { return w.sortRun(ctx, arena, chunks, run) })
		if err != nil {
			w.failed.Store(true)
		}
		return err
	})
}

func (w *Writer) sortRun(ctx context.Context, a *rows.Arena, chunks []rows.Rows, run *spill.Pile) error {
	a.Reset()
	all, order, err := sorted(a, chunks)
	if err != nil {
		return err
	}
	for _, chunk := range chunks {
		if used := chunk.Arena(); used != nil {
			used.Reset()
			w.spare.Put(used)
		}
	}
	clear(chunks)
	if w.Limit > 0 {
		order = order[:min(int64(len(order)), w.Limit)]
	}
	return w.appendBlocks(ctx, w.out, run, all, order)
}

func (s Sorter) appendBlocks(ctx context.Context, out *spill.Writer, run *spill.Pile, all rows.Rows, order []int32) error {
	all = all.In(nil)
	for block := range slices.Chunk(order, max(1, int(int64(all.Len())*int64(s.blockSize())/int64(all.Size())))) {
		if err := out.Append(ctx, run, all.Take(block).Trim()); err != nil {
			return err
		}
	}
	return nil
}

// Flush returns the runs of all rows so far, in order. The writer can go on.
func (w *Writer) Flush(ctx context.Context) ([]spill.Pile, error) {
	if w.pending != nil {
		w.startRun(ctx)
	}
	if err := errors.Join(w.sorting.Wait(), w.out.Flush()); err != nil {
		return nil, err
	}
	runs := make([]spill.Pile, len(w.runs))
	for i, run := range w.runs {
		runs[i] = *run
	}
	return runs, nil
}

// Sorted ends a sort that has no other writer, and merges its runs.
func (w *Writer) Sorted(ctx context.Context) (barrier.Batches, error) {
	runs, err := w.Flush(ctx)
	if err != nil {
		return nil, err
	}
	return w.Merge(ctx, runs)
}

// Close waits for the writer's goroutines, and releases its file and its memory.
func (w *Writer) Close() error {
	_ = w.sorting.Wait() // Add or Flush reports it
	w.pending, w.arenas = nil, nil
	return w.out.Close()
}
