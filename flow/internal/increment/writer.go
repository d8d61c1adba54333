package increment

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A writer notes one partition's rows. Hashing is put off, since in a source that is about in the
// cursor's order most rows soon fall out of the overlap.
type writer struct {
	*window
	seen    sighting
	floor   atomic.Pointer[ordinal] // seen's, for Encode
	waiting []candidates
	held    int // bytes that wait
	audits  bool
}

// candidates are the rows of one chunk that may stay within the overlap.
type candidates struct {
	rows     rows.Rows
	ordinals []ordinal
	highest  ordinal
}

const maxHeld = 8 << 20

func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, _ rows.Fail) (loader.Commit, error) {
	if !w.marking() {
		return nil, nil
	}
	seen, column, ordinals := w.nothing(), chunk.ColumnOrNull(w.Column), rows.Alloc[ordinal](scratch, chunk.Len())
	if floor := w.floor.Load(); floor != nil {
		seen.Floor = *floor
	}
	for i := range ordinals {
		at, u, err := w.ordinalAt(&column, i)
		if ordinals[i] = at; err != nil { // the filter fails the row
			ordinals[i] = none
		} else if u != "" {
			seen.count(u)
			seen.High, seen.Floor = max(seen.High, at), max(seen.Floor, w.floorOf(at, u))
		}
	}
	c, picked := candidates{highest: none}, rows.Alloc[int32](scratch, len(ordinals))[:0]
	for i, at := range ordinals {
		if at >= seen.Floor && at != none {
			picked, c.ordinals, c.highest = append(picked, int32(i)), append(c.ordinals, at), max(c.highest, at)
		}
	}
	if key := w.key(); key != nil {
		chunk = chunk.Keep(rows.Only(key...).Has)
	}
	c.rows = chunk.In(nil).Take(picked)
	return func(context.Context, loader.Receipt) error {
		w.commit(seen, c)
		if w.audits && seen.Units != nil {
			w.takeCensus(ordinals, seen.Units[0])
		}
		return nil
	}, nil
}

func (w *writer) commit(seen sighting, c candidates) {
	w.seen.add(seen)
	w.floor.Store(new(w.seen.Floor))
	if len(c.ordinals) > 0 {
		w.waiting, w.held = append(w.waiting, c), w.held+c.size()
	}
	for len(w.waiting) > 0 && (w.held > maxHeld || w.waiting[0].highest < w.seen.Floor) {
		w.settleOldest()
	}
}

func (w *writer) takeCensus(ordinals []ordinal, u unit) {
	cut := w.cut()
	for _, at := range ordinals {
		if at >= w.last.Floor {
			w.seen.Read.count(at, u, 1)
		} else if at >= cut {
			w.seen.Below.count(at, u, 1)
		}
	}
}

func (c candidates) size() int {
	const overhead = 4 << 10
	return c.rows.Size() + 8*len(c.ordinals) + overhead
}

func (w *writer) settleOldest() {
	c := w.waiting[0]
	w.waiting, w.held = slices.Delete(w.waiting, 0, 1), w.held-c.size()
	if c.highest < w.seen.Floor {
		return
	}
	for i, hash := range w.hashes(c.rows, w.key()) {
		w.seen.Marks = append(w.seen.Marks, mark{c.ordinals[i], hash})
	}
	if len(w.seen.Marks)/2 > w.Remember {
		w.seen.trim(w.Remember)
	}
}

func (w *writer) Finish(context.Context) (loader.Position, error) {
	for len(w.waiting) > 0 {
		w.settleOldest()
	}
	w.seen.trim(w.Remember)
	return sightingFormat.Encode(w.seen), w.checkDrift()
}

func (*writer) Close() error { return nil }
