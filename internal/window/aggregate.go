package window

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// A framed is an aggregate over frames. It cuts each partition into blocks as wide as a frame, and
// accumulates each block from its start and from its end. Any frame is then the end of one block
// and the start of the next, so the time is linear and nothing is ever subtracted.
type framed struct {
	aggregate.Bound
	frame  *Frame
	column string
}

func bindAggregate(a expr.Aggregate, column string, frame *Frame, in rows.Schema) (function, error) {
	b, err := aggregate.Bind(a, in)
	if err != nil {
		return function{}, err
	}
	if _, ok := b.New().(aggregate.Combiner); !ok {
		return function{}, fmt.Errorf("%s cannot be computed over a window; use GroupBy and join its result", a.As(""))
	}
	f := &framed{b, frame, column}
	return function{typ: b.Type, reads: b.Reads, impure: b.Impure, arguments: []argument{{column, b.Values}}, start: f.start}, nil
}

func (f *framed) start(ctx context.Context, t *tape) (evaluator, error) {
	heads, results := &cursor{load: f.newScan(t, 1).page}, f.New().(aggregate.Combiner)
	var tails *cursor
	var err error
	if f.frame != nil && distance(f.frame.Preceding) < t.len { // else every frame starts with its partition
		tails, err = f.scanBackward(ctx, t)
	}
	return func(ctx context.Context, p *page, fail rows.Fail) (rows.Column, error) {
		a := p.Arena()
		results.Reset()
		results.Grow(p.Len())
		merge := func(askers []int32, states rows.Column) { results.Merge(a, askers, &states) }
		tailAt, headAt := f.split(p)
		if tails != nil {
			if err := tails.visit(ctx, a, tailAt, merge); err != nil {
				return rows.Column{}, err
			}
		}
		if err := heads.visit(ctx, a, headAt, merge); err != nil {
			return rows.Column{}, err
		}
		return results.Finish(0, p.Len(), fail), nil
	}, err
}

// split returns, for each row's frame, where its tail of a block starts and where its head of one ends.
func (f *framed) split(p *page) (tailAt, headAt []int64) {
	tailAt, headAt = rows.Alloc[int64](p.Arena(), p.Len()), rows.Alloc[int64](p.Arena(), p.Len())
	width := f.frame.width()
	for i := range tailAt {
		frame := p.frame(f.frame, i)
		tailAt[i], headAt[i] = nowhere, frame.within(frame.end-1)
		if into := intoBlock(frame.start, p.partitions[i], width); into > 0 && frame.len() > 0 {
			if tailAt[i] = frame.start; frame.len() <= width-into {
				headAt[i] = nowhere
			}
		}
	}
	return tailAt, headAt
}

// intoBlock returns how many rows of its block come before a row.
func intoBlock(row int64, partition span, width int64) int64 {
	into := row - partition.start
	if into >= width {
		into %= width
	}
	return into
}

func (f *framed) scanBackward(ctx context.Context, t *tape) (_ *cursor, err error) {
	const name = "states"
	backward, piles, out := f.newScan(t, -1), make([]spill.Pile, len(t.pages)), t.space.NewWriter()
	defer func() { err = errors.Join(err, out.Close()) }()
	for k := len(piles) - 1; k >= 0; k-- {
		states, err := backward.page(ctx, k)
		if err == nil {
			err = out.Append(ctx, &piles[k], rows.New(&backward.arena, states.Len, []string{name}, []rows.Column{states}))
		}
		if err != nil {
			return nil, err
		}
	}
	return &cursor{load: func(ctx context.Context, k int) (rows.Column, error) {
		chunk, err := t.space.Drain(piles[k]).Next(ctx)
		return chunk.ColumnOrNull(name), err
	}}, out.Flush()
}

// A scan accumulates each block in one direction. It must be given every page, in that direction.
type scan struct {
	*framed
	tape   *tape
	step   int32 // 1 or -1
	states aggregate.Combiner
	carry  rows.Column // the state of the row that was taken last
	arena  rows.Arena
}

func (f *framed) newScan(t *tape, step int32) *scan {
	return &scan{framed: f, tape: t, step: step, states: f.New().(aggregate.Combiner)}
}

// page returns the state that each row's block has once it has taken that row. It is valid until the next call.
func (s *scan) page(ctx context.Context, k int) (rows.Column, error) {
	chunk, err := s.tape.read(ctx, k)
	if err != nil {
		return rows.Column{}, err
	}
	a, n := &s.arena, int32(chunk.Len())
	a.Reset()
	groups := rows.Alloc[int32](a, int(n)) // one for each row, between two for the neighbouring pages
	for i := range groups {
		groups[i] = int32(i) + 1
	}
	states := s.states
	states.Reset()
	states.Grow(int(n) + 2)
	states.Add(a, groups, new(chunk.ColumnOrNull(s.column)))
	first, last := int32(1), n
	if s.step < 0 {
		first, last = last, first
	}
	if s.carry.Len > 0 {
		states.Merge(a, []int32{first - s.step}, &s.carry)
	}

	partitions, width := s.tape.spans(a, k, chunk, newPartition), s.frame.width()
	into, from := groups[:0], rows.Alloc[int32](a, int(n))[:0]
	for group := first; group != last+s.step; group += s.step {
		later := s.tape.pages[k].first + int64(max(group, group-s.step)-1) // of this row and the one before it in the scan
		if partition := partitions[group-1]; later < partition.end && intoBlock(later, partition, width) > 0 {
			into, from = append(into, group), append(from, group-s.step)
		}
	}
	if s.step > 0 {
		states.Combine(into, from, into)
	} else {
		states.Combine(into, into, from)
	}
	s.carry = new(states.States(int(last), int(last)+1)).Take(nil, []int32{0})
	return states.States(1, int(n)+1), nil
}
