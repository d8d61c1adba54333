package regroup

import "github.com/rowmill/rowmill/rows"

// A pile collects chunks to make one of them. The zero value is empty.
type pile struct {
	chunks             []rows.Rows
	names              map[string]bool
	size, rows, values int
}

// fits reports whether the pile is empty, or with the chunk would be within size bytes and not mostly gaps.
func (p *pile) fits(chunk rows.Rows, size int) bool {
	columns := len(p.names)
	for _, f := range chunk.Schema().Fields() {
		if !p.names[f.Name] {
			columns++
		}
	}
	return p.rows == 0 || p.size+footprint(chunk) <= size &&
		!rows.TooSparse(p.rows+chunk.Len(), columns, p.values+chunk.Len()*chunk.Schema().Len())
}

// footprint allows for a number beside each row.
func footprint(chunk rows.Rows) int { return chunk.Footprint() + 4*chunk.Len() }

func (p *pile) add(chunk rows.Rows) {
	if p.names == nil {
		p.names = map[string]bool{}
	}
	for _, f := range chunk.Schema().Fields() {
		p.names[f.Name] = true
	}
	p.chunks, p.size = append(p.chunks, chunk), p.size+footprint(chunk)
	p.rows, p.values = p.rows+chunk.Len(), p.values+chunk.Len()*chunk.Schema().Len()
}

// take returns the rows, and empties the pile.
func (p *pile) take(a *rows.Arena) (rows.Rows, error) {
	chunks := p.chunks
	if *p = (pile{}); len(chunks) == 1 {
		return chunks[0], nil
	}
	return rows.ConcatIn(a, chunks)
}
