// Package regroup brings together the rows that share a label, in bounded memory and with few open
// files, however many labels there are. It stages runs that are sorted by label, and merges them.
// The rows of one label keep their order.
package regroup

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A page is rows in the order of their labels. It is staged as two frames: the labels, each with
// the row at which its rows end, and then the rows.
const pageSize = 256 << 10

// Staged is what one writer has staged. It marshals to JSON.
type Staged struct {
	Pages storage.Content `json:"pages"`
	// Starts has the offset in Pages of each run, in 8 bytes.
	Starts storage.Content `json:"starts"`
}

// A Writer stages labelled rows. After an error it fails for good.
type Writer struct {
	memory  int
	held    labelled
	staging sync.WaitGroup // of the rows that were held before, which has the fields below meanwhile

	pages, starts *storage.Appender
	last          *string // the label that the run in hand has come to, or nil before the first
	whole, page   rows.Arena
	err           error
}

// labelled is rows in memory.
type labelled struct {
	pile
	ids map[string]int32 // by label
	of  []int32          // by row
}

// Open goes on after from, and holds about memory bytes.
func Open(ctx context.Context, staging *storage.Staging, from Staged, memory int) (w *Writer, err error) {
	w = &Writer{memory: memory}
	if w.pages, err = staging.Append(ctx, from.Pages); err != nil {
		return nil, err
	}
	if w.starts, err = staging.Append(ctx, from.Starts); err != nil {
		return nil, errors.Join(err, w.pages.Close())
	}
	return w, nil
}

// Add keeps a chunk on the heap, whose row i has the label labels[of[i]].
func (w *Writer) Add(chunk rows.Rows, labels []string, of []int32) error {
	if !w.held.fits(chunk, w.memory/3) { // the rows before are there too, with their copy
		if err := w.flush(); err != nil {
			return err
		}
	}
	if w.held.ids == nil {
		w.held.ids = map[string]int32{}
	}
	ids := make([]int32, len(labels))
	for k, label := range labels {
		id, known := w.held.ids[label]
		if !known {
			id = int32(len(w.held.ids))
			w.held.ids[label] = id
		}
		ids[k] = id
	}
	for _, k := range of {
		w.held.of = append(w.held.of, ids[k])
	}
	w.held.add(chunk)
	return nil
}

// flush waits for the rows before, and starts to stage those that are held.
func (w *Writer) flush() error {
	if w.staging.Wait(); w.err != nil || len(w.held.of) == 0 {
		return w.err
	}
	held := w.held
	w.held = labelled{}
	w.staging.Go(func() {
		w.whole.Reset()
		var all rows.Rows
		if all, w.err = held.take(&w.whole); w.err == nil {
			order, groups := held.sort()
			w.err = w.writeSorted(all, order, groups)
		}
	})
	return nil
}

// sort returns the positions of the rows in the order of their labels.
func (l *labelled) sort() (order []int32, groups []group) {
	next := make([]int32, len(l.ids)) // by id: its count, and then where its next row goes
	for _, id := range l.of {
		next[id]++
	}
	var end int32
	for _, label := range slices.Sorted(maps.Keys(l.ids)) {
		id := l.ids[label]
		next[id], end = end, end+next[id]
		groups = append(groups, group{label, int(end)})
	}
	order = make([]int32, len(l.of))
	for row, id := range l.of {
		order[next[id]] = int32(row)
		next[id]++
	}
	return order, groups
}

// A group is the rows of one label, which end before row end.
type group struct {
	label string
	end   int
}

// writeSorted stages the rows in the given order. They prolong the run in hand if they can.
func (w *Writer) writeSorted(all rows.Rows, order []int32, groups []group) error {
	if w.last == nil || groups[0].label < *w.last {
		if _, err := w.starts.Write(binary.LittleEndian.AppendUint64(nil, uint64(w.pages.Size()))); err != nil {
			return err
		}
	}
	w.last = new(groups[len(groups)-1].label)
	arena := &w.page
	step := max(int(int64(len(order))*pageSize/int64(max(all.Size(), pageSize))), 1)
	for from := 0; from < len(order); from += step {
		to := min(from+step, len(order))
		var labels, ends []entry.Value
		for at := from; at < to; {
			if g := groups[0]; g.end > at {
				at = min(g.end, to)
				labels, ends = append(labels, entry.Binary(entry.KindBytes, g.label)), append(ends, entry.Int("", at-from).Value)
			} else {
				groups = groups[1:]
			}
		}
		arena.Reset()
		index := rows.New(arena, len(ends), []string{"label", "end"}, []rows.Column{rows.ColumnOf(arena, labels), rows.ColumnOf(arena, ends)})
		if err := cmp.Or(w.writeFrame(index), w.writeFrame(all.In(arena).Take(order[from:to]).Trim())); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) writeFrame(chunk rows.Rows) error {
	return frame.With(chunk, func(data []byte) error {
		_, err := w.pages.Write(data)
		return err
	})
}

// Checkpoint stages the rows that are held, and returns all so far.
func (w *Writer) Checkpoint() (Staged, error) { return w.staged((*storage.Appender).Checkpoint) }

// Finish is the last checkpoint.
func (w *Writer) Finish() (Staged, error) { return w.staged((*storage.Appender).Finish) }

func (w *Writer) staged(content func(*storage.Appender) (storage.Content, error)) (s Staged, _ error) {
	if err := w.flush(); err != nil {
		return s, err
	}
	if w.staging.Wait(); w.err == nil {
		s.Pages, w.err = content(w.pages)
	}
	if w.err == nil {
		s.Starts, w.err = content(w.starts)
	}
	return s, w.err
}

// Close releases the files, if Finish has not.
func (w *Writer) Close() error {
	w.staging.Wait()
	return errors.Join(w.pages.Close(), w.starts.Close())
}
