package groupby

import (
	"context"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// A table holds groups in memory.
type table struct {
	*state
	index   hashtable.Table
	direct  hashtable.Direct
	firsts  []rows.Rows // in order of group, with their ordinals
	size    int         // of firsts
	states  []aggregate.Accumulator
	scratch rows.Arena
	epoch   int // how often it was emptied
}

// A snapshot lets other cores look up keys while a table is filled.
type snapshot struct {
	*hashtable.Snapshot
	epoch int
}

func (s *snapshot) guess(a *rows.Arena, b *batch) *guess {
	g := &guess{epoch: s.epoch, ids: rows.Alloc[int32](a, len(b.hashes))}
	g.open = s.Guess(a, &b.keys, b.hashes, g.ids)
	g.rest = batch{keys: b.keys.Take(a, g.open), hashes: rows.Gather(a, b.hashes, g.open)}
	return g
}

func (s *state) newTable() *table {
	t := &table{state: s}
	for _, a := range s.aggregates {
		t.states = append(t.states, a.New())
	}
	return t
}

func (t *table) bytes() int {
	size := t.index.Size() + t.direct.Size() + t.size
	for _, states := range t.states {
		size += states.Size()
	}
	return size
}

// number returns the group of each row, and the rows that start one.
func (t *table) number(a *rows.Arena, b *batch) (ids, firsts []int32) {
	if g := b.guess; g != nil && g.epoch == t.epoch {
		return g.ids, t.numberRest(a, &g.rest, g.open, g.ids)
	}
	if ids = rows.Alloc[int32](a, b.kept.Len()); b.hashes == nil {
		return ids, t.numberDirectly(a, b.kept, ids)
	}
	return ids, t.index.Insert(a, &b.keys, b.hashes, ids)
}

// numberRest sets the ids at some positions, whose keys rest has, and returns those that start a group.
func (t *table) numberRest(a *rows.Arena, rest *batch, at, ids []int32) []int32 {
	found := rows.Alloc[int32](a, len(at))
	added := t.index.Insert(a, &rest.keys, rest.hashes, found)
	for k, row := range at {
		ids[row] = found[k]
	}
	return rows.Gather(a, at, added)
}

func (t *table) add(b *batch) error {
	a := &t.scratch
	a.Reset()
	ids, at := t.number(a, b)
	if len(at) > 0 {
		firsts, err := rows.Concat(b.kept.In(a).Take(at).Trim().With(ordinalColumn, rows.FixedColumn(entry.Int64Type, b.ordinalsAt(a, at), nil)))
		if err != nil {
			return err
		}
		t.firsts, t.size = append(t.firsts, firsts), t.size+firsts.Footprint()
	}
	for k, states := range t.states {
		if states.Grow(t.index.Len()); b.partial {
			states.Merge(a, ids, &b.inputs[k])
		} else {
			states.Add(a, ids, &b.inputs[k])
		}
	}
	return nil
}

// groupsIn returns how many groups take about size bytes.
func (t *table) groupsIn(size int) int {
	return int(int64(t.index.Len()) * int64(size) / int64(max(t.bytes(), 1)))
}

// blocks hands out the first rows. It joins their pieces in the table's scratch memory, up to most rows.
func (t *table) blocks(most int, use func(firsts rows.Rows, from, to int) error) error {
	for left, from := t.firsts, 0; len(left) > 0; {
		n, count := 1, left[0].Len()
		var density rows.Density
		density.Add(left[0])
		for ; n < len(left) && count+left[n].Len() <= most && density.Add(left[n]); n++ {
			count += left[n].Len()
		}
		t.scratch.Reset()
		firsts, err := left[0], error(nil)
		if n > 1 {
			firsts, err = rows.ConcatIn(&t.scratch, left[:n])
		}
		if err == nil {
			err = use(firsts, from, from+count)
		}
		if err != nil {
			return err
		}
		left, from = left[n:], from+count
	}
	return nil
}

// partials empties the table, and hands out its groups. A chunk lasts until use returns.
func (t *table) partials(use func(chunk rows.Rows, from int) error) error {
	defer func(epoch int) {
		*t = *t.newTable()
		t.epoch = epoch + 1
	}(t.epoch)
	return t.blocks(t.groupsIn(t.tableMemory()/3), func(chunk rows.Rows, from, to int) error {
		chunk = chunk.In(&t.scratch)
		for k, states := range t.states {
			chunk = chunk.With(stateColumn(k), states.States(from, to))
		}
		return use(chunk, from)
	})
}

// spill empties the table into buckets.
func (t *table) spill(ctx context.Context, out *spill.Writer, by hashBits, buckets []spill.Pile) error {
	all := t.index.Keys()
	var scratch rows.Arena
	return t.partials(func(chunk rows.Rows, from int) error {
		own := all.Slice(nil, from, from+chunk.Len())
		for k, at := range by.deal(&t.scratch, hashtable.Hashes(&t.scratch, &own)) {
			if len(at) == 0 {
				continue
			}
			scratch.Reset()
			if err := out.Append(ctx, &buckets[k], chunk.In(&scratch).Take(at).Trim()); err != nil {
				return err
			}
		}
		return nil
	})
}

// finish returns the results, as a run that is sorted by ordinal. The sole run needs no key to be merged by.
func (t *table) finish(ctx context.Context, out *spill.Writer, sole bool) (run spill.Pile, err error) {
	const blockSize = 1 << 20
	most := t.groupsIn(min(t.tableMemory()/3, blockSize))
	if sole { // a piece of a few thousand rows is worth keeping as it is, without a copy
		most = min(most, 4096)
	}
	err = t.blocks(most, func(chunk rows.Rows, from, to int) error {
		for k, states := range t.states {
			var failure error
			name := t.aggregates[k].Name
			results := states.Finish(from, to, func(row int, err error) bool {
				if failure == nil {
					failure = t.inGroup(chunk, row, &rows.ValueError{Column: name, Err: err})
				}
				return false
			})
			if failure != nil {
				return failure
			}
			if chunk = chunk.With(name, results); results.Type.Kind.Width() == 0 { // it may be a view of all groups' values
				chunk = chunk.In(&t.scratch)
			}
		}
		if sole {
			return out.Append(ctx, &run, chunk)
		}
		return t.sorter.AppendSorted(ctx, out, &run, sorter.InOrderOf(chunk.In(&t.scratch), ordinalsOf(chunk)))
	})
	return run, err
}
