package join

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// A part is the rows of both inputs for some of the keys, each in its input's order.
type part struct {
	piles [2][]spill.Pile
	depth int
	// stuck means that splitting has stopped helping, as it does with one huge key.
	stuck bool
}

const (
	minPartMemory = 4 << 20 // below which fewer workers do better
	minTable      = 16 << 10
)

func (s *state) partWorkers() int {
	return int(max(min(s.env.Memory/2/minPartMemory, int64(s.env.Workers)), 1))
}

func (s *state) partMemory() int64 { return max(s.env.Memory/2/int64(s.partWorkers()), minTable) }

func (s *state) sorter() sorter.Sorter {
	return sorter.Sorter{Space: s.space, Memory: s.env.Memory / 4 * 3, Writers: s.env.Workers, Workers: s.env.Workers}
}

// joinInParts joins a right side that does not fit. Each table gives its rows in the result's
// order, and a left row meets its tables in the right side's, so a stable merge restores the order.
func (s *state) joinInParts(ctx context.Context, lefts []spill.Pile) (barrier.Batches, error) {
	parts, err := s.split(ctx, part{piles: [2][]spill.Pile{lefts, s.right.Piles}}, s.partWorkers())
	if err != nil {
		return nil, err
	}
	runs := make([][]spill.Pile, len(parts))
	err = barrier.InParallel(ctx, s.partWorkers(), len(parts), func(ctx context.Context, i int) (err error) {
		runs[i], err = s.joinPart(ctx, parts[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.sorter().Merge(ctx, slices.Concat(runs...))
}

func (s *state) split(ctx context.Context, whole part, workers int) ([]part, error) {
	sizes := [2]size{sizeOf(whole.piles[left]), sizeOf(whole.piles[right])}
	parts := make([]part, s.ways(sizes[right]))
	firsts := [2]int64{left: 0, right: sizes[left].rows}
	err := barrier.InParallel(ctx, workers, len(firsts), func(ctx context.Context, input int) error {
		split := split{s, input, whole.depth, firsts[input], make([]spill.Pile, len(parts))}
		for i := range parts {
			parts[i].piles[input] = split.piles[i : i+1]
		}
		return split.run(ctx, whole.piles[input])
	})
	for i, p := range parts {
		// The left rows are read once for each block, so it pays to go on while many of them fall away.
		l, r := p.piles[left][0], p.piles[right][0]
		helped := r.Rows < sizes[right].rows || l.Rows < sizes[left].rows && l.Bytes > s.partMemory()
		parts[i].depth, parts[i].stuck = whole.depth+1, !helped
	}
	return parts, err
}

// joinPart returns the part's results, as sorted runs.
func (s *state) joinPart(ctx context.Context, p part) (runs []spill.Pile, err error) {
	if p.stuck || sizeOf(p.piles[left]).rows == 0 || s.fitsPart(sizeOf(p.piles[right])) {
		return s.joinBlocks(ctx, p)
	}
	parts, err := s.split(ctx, p, 1)
	for i := 0; i < len(parts) && err == nil; i++ {
		var more []spill.Pile
		more, err = s.joinPart(ctx, parts[i])
		runs = append(runs, more...)
	}
	return runs, err
}

func (s *state) fitsPart(rights size) bool { return s.right.load(rights, s.partMemory()) <= 1 }

// joinBlocks joins all of a part's left rows with as many right rows at a time as fit.
func (s *state) joinBlocks(ctx context.Context, p part) (runs []spill.Pile, err error) {
	out := s.space.NewWriter()
	defer func() { err = errors.Join(err, out.Close()) }()
	rights, unread := s.space.Drain(p.piles[right]...), sizeOf(p.piles[right]).rows
	matched := rows.NewBitmap(nil, int(sizeOf(p.piles[left]).rows), false)
	for last := false; !last; {
		chunks, read, err := readWhile(ctx, rights, func(read size, _ rows.Rows) bool { return s.fitsPart(read) })
		if err != nil {
			return nil, err
		}
		t, err := s.newTable(chunks)
		if err != nil {
			return nil, err
		}
		unread -= read.rows
		lefts := s.space.Read(p.piles[left]...)
		if last = unread == 0; last {
			lefts = s.space.Drain(p.piles[left]...)
		}
		b := block{table: t, last: last, matched: matched}
		run, err := s.writeRun(ctx, out, t.scan(lefts, b.find).next)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, out.Flush()
}

// A block is one of the tables that a part's left rows meet in turn.
type block struct {
	table   *table
	last    bool
	matched rows.Bitmap // the left rows that have met a partner so far
	row     int
}

// find drops the left rows whose fate an earlier block has settled, or a later one may.
func (b *block) find(chunk rows.Rows) []int32 {
	ids, once := b.table.find(chunk), b.table.Kind.filters()
	for i, id := range ids {
		switch before := b.matched.Get(b.row + i); {
		case id == unmatched && (before || !b.last), before && once:
			ids[i] = dropped
		case id != unmatched:
			b.matched.Set(b.row + i)
		}
	}
	b.row += len(ids)
	return ids
}

// writeRun stops at the flow's limit. The left rows that it leaves unseen could only come after that.
func (s *state) writeRun(ctx context.Context, out *spill.Writer, next barrier.Batches) (run spill.Pile, _ error) {
	var arena rows.Arena
	for s.env.Limit == 0 || run.Rows < s.env.Limit {
		batch, err := next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return run, err
		} else if batch.Len == 0 {
			continue
		}
		arena.Reset()
		chunk, err := batch.Build(&arena, &arena)
		if err == nil {
			err = s.sorter().AppendSorted(ctx, out, &run, chunk)
		}
		if err != nil {
			return run, err
		}
	}
	return run, nil
}
