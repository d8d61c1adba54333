package join

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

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

// joinInParts joins a right side that does not fit. All matches of a left row are in one part,
// and are found in the right side's order, so a stable sort by left row restores the order.
func (s *state) joinInParts(ctx context.Context, lefts []spill.Pile) (barrier.Batches, error) {
	parts, err := s.split(ctx, part{piles: [2][]spill.Pile{lefts, s.right.Piles}}, s.partWorkers())
	if err != nil {
		return nil, err
	}
	todo := make(chan part, len(parts))
	for _, p := range parts {
		todo <- p
	}
	close(todo)
	order := sorter.Sorter{Space: s.space, Memory: s.env.Memory / 4, Writers: s.partWorkers(), Workers: s.partWorkers(), Limit: s.env.Limit}
	runs := make([][]spill.Pile, order.Writers)
	workers, working := errgroup.WithContext(ctx)
	for i := range runs {
		workers.Go(func() (err error) {
			out := order.NewWriter(nil)
			defer func() { err = errors.Join(err, out.Close()) }()
			for p := range todo {
				if err := s.joinPart(working, p, out); err != nil {
					return err
				}
			}
			runs[i], err = out.Flush(working)
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	order.Memory, order.Workers = s.env.Memory/4*3, s.env.Workers // the tables are gone
	merge, err := order.Merge(ctx, slices.Concat(runs...))
	if err != nil {
		return nil, err
	}
	return merge.Next, nil
}

func (s *state) split(ctx context.Context, whole part, workers int) ([]part, error) {
	sizes := [2]size{sizeOf(whole.piles[left]), sizeOf(whole.piles[right])}
	parts := make([]part, s.ways(sizes[right]))
	splitting, ctx := errgroup.WithContext(ctx)
	splitting.SetLimit(workers)
	for input, first := range []int64{0, sizes[left].rows} {
		split := split{s, input, whole.depth, first, make([]spill.Pile, len(parts))}
		for i := range parts {
			parts[i].piles[input] = split.piles[i : i+1]
		}
		splitting.Go(func() error { return split.run(ctx, whole.piles[input]) })
	}
	err := splitting.Wait()
	for i, p := range parts {
		// The left rows are read once for each block, so it pays to go on while many of them fall away.
		l, r := p.piles[left][0], p.piles[right][0]
		helped := r.Rows < sizes[right].rows || l.Rows < sizes[left].rows && l.Bytes > s.partMemory()
		parts[i].depth, parts[i].stuck = whole.depth+1, !helped
	}
	return parts, err
}

func (s *state) joinPart(ctx context.Context, p part, out *sorter.Writer) error {
	if p.stuck || sizeOf(p.piles[left]).rows == 0 || s.right.load(sizeOf(p.piles[right]), s.partMemory()) <= 1 {
		return s.joinBlocks(ctx, p, out)
	}
	parts, err := s.split(ctx, p, 1)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = s.joinPart(ctx, parts[i], out)
	}
	return err
}

// joinBlocks joins all of a part's left rows with as many right rows at a time as fit.
func (s *state) joinBlocks(ctx context.Context, p part, out *sorter.Writer) error {
	rights, unread := s.space.Drain(p.piles[right]...), sizeOf(p.piles[right]).rows
	matched := rows.NewBitmap(nil, int(sizeOf(p.piles[left]).rows), false)
	for last := false; !last; {
		chunks, read, err := readWhile(ctx, rights, func(read size) bool { return s.right.load(read, s.partMemory()) <= 1 })
		if err != nil {
			return err
		}
		t, err := s.newTable(chunks)
		if err != nil {
			return err
		}
		unread -= read.rows
		lefts := s.space.Read(p.piles[left]...)
		if last = unread == 0; last {
			lefts = s.space.Drain(p.piles[left]...)
		}
		b := block{table: t, last: last, matched: matched}
		if err := drain(ctx, t.scan(lefts, b.find).next, out); err != nil {
			return err
		}
	}
	return nil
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

func drain(ctx context.Context, next barrier.Batches, out *sorter.Writer) error {
	var arena rows.Arena
	for {
		batch, err := next(ctx)
		if err == io.EOF { //nolint:errorlint // as batches have it
			return nil
		} else if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		arena.Reset()
		chunk, err := batch.Build(&arena, &arena)
		if err == nil {
			chunk, err = out.Prepare(chunk)
		}
		if err == nil {
			err = out.Add(ctx, chunk)
		}
		if err != nil {
			return err
		}
	}
}
