package window

import (
	"bytes"
	"context"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// A tape is the sorted rows, in pages that can be read in any order. A position counts its rows from 0.
type tape struct {
	space *spill.Space
	pages []pageNote
	len   int64

	lastKey   []byte
	lastStart [levels]int64
}

// A row's level is the greatest thing that starts with it.
const (
	samePeers = iota
	newPeers
	newPartition
	levels
)

// A pageNote is what stays in memory of a page.
type pageNote struct {
	pile  spill.Pile
	first int64
	// For each level, the last start before the page, the first inside it, and the first after it.
	before, inside, after [levels]int64
}

const nowhere = -1

// A span is the positions from start up to end.
type span struct{ start, end int64 }

func (s span) len() int64 { return s.end - s.start }

func (s span) within(position int64) int64 {
	if position < s.start || position >= s.end {
		return nowhere
	}
	return position
}

// append adds sorted rows, with their levels in place of their keys.
func (t *tape) append(ctx context.Context, out *spill.Writer, chunk rows.Rows) error {
	note := pageNote{first: t.len, before: t.lastStart, inside: [levels]int64{nowhere, nowhere, nowhere}}
	key, prefixes := chunk.ColumnOrNull(sorter.KeyColumn), rows.Values[int32](new(chunk.ColumnOrNull(prefixColumn)))
	marks, last := rows.Zeroed[uint8](chunk.Arena(), chunk.Len()), t.lastKey
	for i := range marks {
		switch own := key.Bytes(i); {
		case t.len == 0 || !bytes.HasPrefix(last, own[:prefixes[i]]):
			marks[i] = newPartition
		case !bytes.Equal(last, own):
			marks[i] = newPeers
		}
		for level := marks[i]; level > samePeers; level-- {
			if t.lastStart[level] = t.len; note.inside[level] == nowhere {
				note.inside[level] = t.len
			}
		}
		last, t.len = key.Bytes(i), t.len+1
	}
	t.lastKey = append(t.lastKey[:0], last...)
	chunk = chunk.Keep(func(name string) bool { return name != sorter.KeyColumn && name != prefixColumn })
	err := out.Append(ctx, &note.pile, chunk.With(levelColumn, rows.FixedColumn(entry.Uint8Type, marks, nil)))
	t.pages = append(t.pages, note)
	return err
}

// end follows the last append.
func (t *tape) end() {
	next := [levels]int64{t.len, t.len, t.len}
	for k := range slices.Backward(t.pages) {
		t.pages[k].after = next
		for level, start := range t.pages[k].inside {
			if start != nowhere {
				next[level] = start
			}
		}
	}
}

func (t *tape) read(ctx context.Context, k int) (rows.Rows, error) {
	return t.space.Read(t.pages[k].pile).Next(ctx)
}

// spans returns the partition or the peers of each row of page k.
func (t *tape) spans(a *rows.Arena, k int, chunk rows.Rows, level uint8) []span {
	note, marks := &t.pages[k], rows.Values[uint8](new(chunk.ColumnOrNull(levelColumn)))
	spans, start, end := rows.Alloc[span](a, len(marks)), note.before[level], note.after[level]
	for i, mark := range marks {
		if mark >= level {
			start = note.first + int64(i)
		}
		spans[i].start = start
	}
	for i, mark := range slices.Backward(marks) {
		if spans[i].end = end; mark >= level {
			end = note.first + int64(i)
		}
	}
	return spans
}

// A page is some rows of a tape, with the place of each.
type page struct {
	rows.Rows
	first             int64
	partitions, peers []span
}

func (t *tape) page(ctx context.Context, a *rows.Arena, k int) (*page, error) {
	chunk, err := t.read(ctx, k)
	if err != nil {
		return nil, err
	}
	return &page{chunk.In(a), t.pages[k].first, t.spans(a, k, chunk, newPartition), t.spans(a, k, chunk, newPeers)}, nil
}

// frame returns that of row i. Neither of its ends is before that of the row before.
func (p *page) frame(f *Frame, i int) span {
	partition, row := p.partitions[i], p.first+int64(i)
	if f == nil {
		return span{partition.start, p.peers[i].end}
	}
	return span{
		min(max(row-distance(f.Preceding), partition.start), partition.end),
		min(max(row+distance(f.Following)+1, partition.start), partition.end),
	}
}
