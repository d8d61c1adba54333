package parquet

import (
	"errors"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

var errLevels = errors.New("its levels contradict each other")

// decode builds count rows of a column from the spans of each of its leaves.
// The result shares no memory with the pages.
func (n *node) decode(memory extractor.Memory, spans [][]span, count int) (c rows.Column, err error) {
	defer survive(&err)
	stripes := make([]stripe, len(spans))
	for k, l := range n.leaves {
		if stripes[k], err = l.join(memory, spans[k]); err != nil {
			return c, err
		}
	}
	return n.assemble(memory, stripes, count)
}

// join copies spans into one stripe.
func (l *leaf) join(memory extractor.Memory, spans []span) (s stripe, err error) {
	entries, count := 0, 0
	parts, a := make([]rows.Column, len(spans)), memory.Scratch
	if len(spans) == 1 {
		a = memory.Chunks
	}
	for i, p := range spans {
		if err := p.await(); err != nil {
			return s, err
		}
		from, n := p.valuesIn(0, p.from), p.valuesIn(p.from, p.to)
		if entries, count = entries+p.to-p.from, count+n; p.indexes != nil {
			parts[i] = p.dictionary.values.Take(a, p.indexes[from:from+n])
		} else {
			parts[i] = p.values.Slice(memory.Scratch, from, from+n)
		}
	}
	if s.values = parts[0]; len(spans) > 1 || spans[0].indexes == nil {
		s.values = rows.ConcatColumns(memory.Chunks, parts)
	}
	if count == entries && len(l.path) == 1 && l.rep == 0 {
		return s, nil
	}
	s.rep, s.def = rows.Zeroed[byte](memory.Scratch, entries), fill(rows.Alloc[byte](memory.Scratch, entries), l.def)
	at := 0
	for _, p := range spans {
		if p.rep != nil {
			copy(s.rep[at:], p.rep[p.from:p.to])
		}
		if p.def != nil {
			copy(s.def[at:], p.def[p.from:p.to])
		}
		at += p.to - p.from
	}
	return s, nil
}

// assemble builds count values of n from the stripes of its leaves.
func (n *node) assemble(memory extractor.Memory, stripes []stripe, count int) (rows.Column, error) {
	first, a := &stripes[0], memory.Chunks
	if first.def == nil {
		return first.values, nil
	}
	present := n.presence(memory.Scratch, first)
	if len(present) != count {
		return rows.Column{}, errLevels
	}
	c := rows.Column{Type: n.Type, Len: count, Valid: kernel.Pack(a, present)}
	values := c.Valid.Count(count)
	switch {
	case n.Type.Kind == entry.KindNull:
		return rows.Column{Len: count}, nil
	case n.children == nil && values != first.values.Len:
		return c, errLevels
	case n.children == nil:
		return first.values.Spread(a, c.Valid, count), nil
	case values == count:
		c.Valid = nil
	}
	if n.Type.Kind != entry.KindStruct {
		if c.Offsets = n.offsets(a, first, count); c.Offsets[0] != 0 {
			return c, errLevels
		}
		count = int(c.Offsets[count])
	}
	for _, child := range n.children {
		part, err := child.assemble(memory, stripes[:len(child.leaves)], count)
		if err != nil {
			return c, err
		}
		c.Children, stripes = append(c.Children, part), stripes[len(child.leaves):]
	}
	return c, nil
}

// presence returns a flag for each value of n, which is 1 unless it is null.
func (n *node) presence(a *rows.Arena, s *stripe) []byte {
	if n.rep == 0 && n.children == nil && n.def == 1 {
		return s.def
	}
	flags := rows.Alloc[byte](a, len(s.def))[:0]
	for i, def := range s.def {
		if n.starts(s.rep[i], def) {
			flags = append(flags, kernel.Bit(def >= n.def))
		}
	}
	return flags
}

func (n *node) offsets(a *rows.Arena, s *stripe, count int) []int32 {
	offsets, item, items := rows.Alloc[int32](a, count+1)[:0], n.repeated(), int32(0)
	for i, def := range s.def {
		if n.starts(s.rep[i], def) {
			offsets = append(offsets, items)
		}
		items += int32(kernel.Bit(item.starts(s.rep[i], def)))
	}
	return append(offsets, items)
}
