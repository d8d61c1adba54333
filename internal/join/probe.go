package join

import (
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// The most that one chunk of a fan-out holds.
const (
	maxPairs      = 8192
	maxUnpacked   = 64 // of packed documents, where each row may bring new columns
	maxChunkBytes = 512 << 10
)

// pairs are rows of the result: those of a left chunk, each with a row of a table.
type pairs struct {
	chunk rows.Rows
	left  []int32 // nil for every row once, which copies no column
	right []int32
	len   int
}

// A probe goes through the pairs that one left chunk makes with a table.
type probe struct {
	t      *table
	chunk  rows.Rows
	ids    []int32 // of each row's key
	widths []int   // of its rows, once they are needed
	row    int
	taken  int32 // of the row's matches
}

func (t *table) probe(chunk rows.Rows, ids []int32) *probe {
	return &probe{t: t, chunk: chunk.Keep(t.passed[left].Has), ids: ids}
}

func (p *probe) done() bool { return p.row == len(p.ids) }

// next returns the next pairs, which may be none.
func (p *probe) next(a *rows.Arena) pairs {
	if p.t.unique && p.t.partners.most == maxPairs && p.row == 0 && p.small() {
		return p.atMostOneEach(a)
	}
	return p.fanOut(a)
}

// small reports whether one match for each row makes a chunk that is not much larger than the left one.
func (p *probe) small() bool {
	limit := 4*p.chunk.Size() + 2*maxChunkBytes
	if len(p.ids)*p.t.widest <= limit {
		return true
	}
	for _, id := range p.ids {
		if from, to := p.t.span(id); from < to {
			limit -= p.t.partners.widths[p.t.member(id, from)]
		}
	}
	return limit >= 0
}

func (p *probe) atMostOneEach(a *rows.Arena) pairs {
	t, n := p.t, 0
	lefts, rights := rows.Alloc[int32](a, len(p.ids)), rows.Alloc[int32](a, len(p.ids))
	keepMatched, keepUnmatched := t.Kind != Anti, t.Kind.keeps(left)
	for row, id := range p.ids {
		if id >= 0 && keepMatched || id == unmatched && keepUnmatched {
			lefts[n], rights[n] = int32(row), id
			n++
		}
	}
	if rights = rights[:n]; t.members != nil || keepUnmatched {
		for i, id := range rights {
			from, _ := t.span(id)
			rights[i] = t.member(id, from)
		}
	}
	if p.row = len(p.ids); n == len(p.ids) {
		return pairs{p.chunk, nil, rights, n}
	}
	return pairs{p.chunk, lefts[:n], rights, n}
}

func (p *probe) fanOut(a *rows.Arena) pairs {
	if p.widths == nil {
		p.widths = kernel.RowSizes(p.chunk.Arena(), p.chunk)
	}
	t, room := p.t, p.remaining()
	lefts, rights, bytes := rows.Alloc[int32](a, room)[:0], rows.Alloc[int32](a, room)[:0], 0
	for ; p.row < len(p.ids); p.row, p.taken = p.row+1, 0 {
		id := p.ids[p.row]
		for from, to := t.span(id); from+p.taken < to; p.taken++ {
			if len(lefts) == room || bytes >= maxChunkBytes {
				return pairs{p.chunk, lefts, rights, len(lefts)}
			}
			match := t.member(id, from+p.taken)
			lefts, rights = append(lefts, int32(p.row)), append(rights, match)
			bytes += p.widths[p.row] + t.partners.widths[match]
		}
	}
	return pairs{p.chunk, lefts, rights, len(lefts)}
}

// remaining counts the pairs still to come, up to the most for a chunk.
func (p *probe) remaining() int {
	n := -int(p.taken)
	for _, id := range p.ids[p.row:] {
		from, to := p.t.span(id)
		if n += int(to - from); n >= p.t.partners.most {
			return p.t.partners.most
		}
	}
	return n
}

// span returns where the partners of a left row with the given key are, for member.
func (t *table) span(id int32) (from, to int32) {
	switch {
	case id >= 0 && t.starts != nil:
		return t.starts[id], t.starts[id+1]
	case id >= 0 || id == unmatched && t.padded:
		return 0, 1
	}
	return 0, 0
}

// member returns the row at a position of the key's span.
func (t *table) member(id, at int32) int32 {
	switch {
	case id < 0:
		return int32(len(t.ids))
	case t.members != nil:
		return t.members[at]
	}
	return id
}
