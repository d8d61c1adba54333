package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// lists keeps each group's values, or its distinct ones, in order. A state is a list of them.
// They are logged as they come, and put in order of group when they are asked for.
type lists struct {
	item     entry.Type
	distinct bool

	counts  []int32
	log     []logged
	size    int
	seen    hashtable.Table
	members []uint64     // of integers: seen holds runs of 64, and this which of each were seen
	grouped *rows.Column // or nil, if it is out of date
}

type logged struct {
	ids    []int32
	values rows.Column
}

func (l *lists) Grow(groups int) {
	if groups > len(l.counts) {
		l.counts, l.grouped = grow.To(l.counts, groups), nil
	}
}

func (l *lists) Size() int { return 2*grow.Size(l.counts) + l.valuesSize() }

// valuesSize allows for two more copies of the log while it is put in order.
func (l *lists) valuesSize() int {
	return 3*l.size + grow.Size(l.log) + l.seen.Size() + grow.Size(l.members)
}

func (l *lists) Add(a *rows.Arena, ids []int32, values *rows.Column) {
	if ids, values = present(a, ids, values); l.distinct && len(ids) > 0 {
		fresh := l.unseen(a, ids, values)
		ids, values = rows.Gather(a, ids, fresh), new(values.Take(a, fresh))
	}
	if len(ids) == 0 {
		return
	}
	for _, id := range ids {
		l.counts[id]++
	}
	l.log = append(l.log, logged{slices.Clone(ids), rows.ConcatColumns(nil, []rows.Column{*values})})
	l.size, l.grouped = l.size+4*len(ids)+l.log[len(l.log)-1].values.Size()+rows.Slack, nil
}

// unseen returns the positions of the values that are new to their groups.
func (l *lists) unseen(a *rows.Arena, ids []int32, values *rows.Column) []int32 {
	if l.item.Kind != entry.KindInt64 {
		_, fresh := l.number(a, ids, values)
		return fresh
	}
	integers, runs := rows.Values[int64](values), rows.Alloc[int64](a, len(ids))
	for i, n := range integers {
		runs[i] = n >> 6
	}
	numbers, _ := l.number(a, ids, new(rows.FixedColumn(l.item, runs, nil)))
	l.members = grow.To(l.members, l.seen.Len())
	for from, to := range grow.Ahead(l.members, numbers, 1) {
		for i := from; i < to; i++ {
			members, bit := &l.members[numbers[i]], uint(integers[i]&63)
			numbers[i] = int32(*members>>bit&1) - 1
			*members |= 1 << bit
		}
	}
	return hashtable.Missing(a, numbers)
}

// number returns the place in seen of each pair of a group and a value, and the positions of the new pairs.
func (l *lists) number(a *rows.Arena, ids []int32, values *rows.Column) (numbers, added []int32) {
	encoded := keys.Identify(a, len(ids), []keys.Field{{Type: l.item}}, []rows.Column{*values})
	pairs := kernel.NewText(a, len(ids), len(encoded.Data)+binary.MaxVarintLen32*len(ids))
	for i, id := range ids {
		pairs.Data = append(binary.AppendUvarint(pairs.Data, uint64(id)), encoded.Bytes(i)...)
		pairs.End()
	}
	column, numbers := pairs.Column(entry.BytesType), rows.Alloc[int32](a, len(ids))
	return numbers, l.seen.Insert(a, &column, hashtable.Hashes(a, &column), numbers)
}

func (l *lists) Merge(a *rows.Arena, ids []int32, states *rows.Column) {
	if states.Type.Kind == entry.KindNull {
		return
	}
	items := states.Children[0].Slice(a, int(states.Offsets[0]), int(states.Offsets[states.Len]))
	owners := rows.Alloc[int32](a, items.Len)[:0]
	for i, id := range ids {
		for range states.Offsets[i+1] - states.Offsets[i] {
			owners = append(owners, id)
		}
	}
	l.Add(a, owners, &items)
}

func (l *lists) group() *rows.Column {
	offsets := make([]int32, len(l.counts)+1)
	for id, n := range l.counts {
		offsets[id+1] = offsets[id] + n
	}
	next, order, row := slices.Clone(offsets), make([]int32, offsets[len(l.counts)]), int32(0)
	parts := []rows.Column{rows.NullColumn(nil, l.item, 0)}
	for _, part := range l.log {
		for _, id := range part.ids {
			order[next[id]] = row
			next[id]++
			row++
		}
		parts = append(parts, part.values)
	}
	all := rows.ConcatColumns(nil, parts)
	all.Valid = nil
	items := all.Take(nil, order)
	return &rows.Column{Type: entry.ListType(items.Type), Len: len(l.counts), Offsets: offsets, Children: []rows.Column{items}}
}

func (l *lists) States(from, to int) rows.Column {
	if l.grouped == nil {
		l.grouped = l.group()
	}
	return l.grouped.Slice(nil, from, to)
}

func (l *lists) Finish(from, to int, _ rows.Fail) rows.Column {
	some := rows.Alloc[byte](nil, to-from)
	for i := range some {
		some[i] = kernel.Bit(l.counts[from+i] > 0)
	}
	return kernel.Mask(nil, l.States(from, to), kernel.Pack(nil, some))
}

type stringJoin struct {
	lists
	separator string
}

func (s *stringJoin) Size() int {
	size := s.lists.Size()
	return size + size/24*len(s.separator) // each value counts for at least 24 bytes
}

func (s *stringJoin) Finish(from, to int, fail rows.Fail) rows.Column {
	grouped := s.lists.Finish(from, to, fail)
	out := kernel.NewText(nil, grouped.Len, 0)
	for i := range grouped.Len {
		for item := grouped.Offsets[i]; item < grouped.Offsets[i+1]; item++ {
			if item > grouped.Offsets[i] {
				out.Data = append(out.Data, s.separator...)
			}
			out.Data = append(out.Data, grouped.Children[0].Bytes(int(item))...)
		}
		out.End()
	}
	return kernel.Mask(nil, out.Column(entry.StringType), grouped.Valid)
}
