package sorter

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sort"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// maxPackedRows bounds a batch of rows that will grow when they are unpacked.
const maxPackedRows = 1024

// A merge hands out the rows of runs in order of key, and equal keys in order of run.
type merge struct {
	cursors []*cursor
	target  int // rows in a batch
	step    int // how far into each run to look for the next bound
}

// Merge starts to read runs for the last time. The rows still have their [KeyColumn]. If there are
// too many runs to read at once within the memory, it first merges them into fewer.
func (s Sorter) Merge(ctx context.Context, runs []spill.Pile) (barrier.Batches, error) {
	ways := max(int(s.Memory)/(3*s.blockSize()), 2)
	for len(runs) > ways && slices.ContainsFunc(runs, spill.Pile.OnDisk) {
		var fewer []spill.Pile
		for group := range slices.Chunk(runs, ways) {
			run, err := s.mergeInto(ctx, group)
			if err != nil {
				return nil, err
			}
			fewer = append(fewer, run)
		}
		runs = fewer
	}
	return s.open(runs).next, nil
}

func (s Sorter) open(runs []spill.Pile) *merge {
	m := &merge{step: 64}
	var count, size int64
	for _, run := range runs {
		m.cursors = append(m.cursors, &cursor{reader: s.Space.Drain(run)})
		count, size = count+run.Rows, size+run.Bytes
	}
	m.target = int(max(int64(s.batchSize())*count/max(size, 1), 1))
	return m
}

func (s Sorter) batchSize() int {
	return int(min(max(s.Memory/int64(16*(s.Workers+2)), minRun), 1<<20))
}

func (s Sorter) mergeInto(ctx context.Context, runs []spill.Pile) (run spill.Pile, err error) {
	out, m := s.Space.NewWriter(), s.open(runs)
	defer func() { err = errors.Join(err, out.Close()) }()
	var arena rows.Arena
	for {
		arena.Reset()
		chunks, _, err := m.cut(ctx)
		if err != nil {
			return run, err
		} else if chunks == nil {
			return run, out.Flush()
		}
		all, order, err := sorted(&arena, chunks)
		if err == nil {
			err = s.appendBlocks(ctx, out, &run, all, order)
		}
		if err != nil {
			return run, err
		}
	}
}

func (m *merge) next(ctx context.Context) (barrier.Batch, error) {
	chunks, n, err := m.cut(ctx)
	if err == nil && n == 0 {
		err = io.EOF
	}
	return barrier.Batch{Len: n, Build: func(a, scratch *rows.Arena) (rows.Rows, error) {
		all, order, err := sorted(scratch, chunks)
		if err != nil {
			return all, err
		}
		return all.In(a).Take(order), nil
	}}, err
}

// cut takes about target rows that come before all the others, in an order that a stable sort completes.
func (m *merge) cut(ctx context.Context) (chunks []rows.Rows, n int, err error) {
	for n < (m.target+1)/2 {
		for _, c := range m.cursors {
			if err := c.fill(ctx); err != nil {
				return nil, 0, err
			}
			if len(c.blocks) > 0 && barrier.IsPacked(c.blocks[0].rows) {
				m.target = min(m.target, maxPackedRows)
			}
		}
		if m.cursors = slices.DeleteFunc(m.cursors, func(c *cursor) bool { return c.len() == 0 }); len(m.cursors) == 0 {
			break
		}
		total := m.bound()
		for ; total > 2*m.target && m.step > 1; total = m.bound() {
			m.step /= 2
		}
		if total < m.target/2 {
			m.step = min(2*m.step, m.target)
		}
		for _, c := range m.cursors {
			chunks = c.take(chunks)
		}
		n += total
	}
	return chunks, n, nil
}

// bound finds the least of the keys that lie step rows into each run. It sets each cursor's
// due rows to those up to that one, and returns their sum.
func (m *merge) bound() (total int) {
	var least []byte
	owner := -1
	for i, c := range m.cursors {
		c.due = min(m.step, c.len())
		if key := c.key(c.due - 1); owner < 0 || bytes.Compare(key, least) < 0 {
			least, owner = key, i
		}
	}
	for i, c := range m.cursors {
		beyond := func(row int) bool {
			order := bytes.Compare(c.key(row), least)
			return order > 0 || order == 0 && i > owner
		}
		if beyond(0) {
			c.due = 0
		} else if i != owner {
			c.due = sort.Search(c.due, beyond)
		}
		total += c.due
	}
	return total
}

// A cursor holds the next two blocks of a run, so that a block's end does not cut a batch short.
type cursor struct {
	reader *spill.Reader // nil at the end
	blocks []block
	at     int // in the first block
	due    int // rows that go into the batch being cut
}

type block struct {
	rows rows.Rows
	keys rows.Column
}

func (c *cursor) fill(ctx context.Context) error {
	for c.reader != nil && len(c.blocks) < 2 {
		chunk, err := c.reader.Next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			c.reader = nil
		case err != nil:
			return err
		default:
			c.blocks = append(c.blocks, block{chunk, chunk.ColumnOrNull(KeyColumn)})
		}
	}
	return nil
}

func (c *cursor) len() int {
	n := -c.at
	for i := range c.blocks {
		n += c.blocks[i].keys.Len
	}
	return n
}

func (c *cursor) key(row int) []byte {
	if row += c.at; row >= c.blocks[0].keys.Len {
		return c.blocks[1].keys.Bytes(row - c.blocks[0].keys.Len)
	}
	return c.blocks[0].keys.Bytes(row)
}

func (c *cursor) take(chunks []rows.Rows) []rows.Rows {
	for c.due > 0 {
		first := c.blocks[0].rows
		n := min(c.due, first.Len()-c.at)
		chunks = append(chunks, first.Slice(c.at, c.at+n))
		if c.at, c.due = c.at+n, c.due-n; c.at == first.Len() {
			c.blocks, c.at = slices.Delete(c.blocks, 0, 1), 0
		}
	}
	return chunks
}
