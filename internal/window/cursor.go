package window

import (
	"context"

	"github.com/rowmill/rowmill/rows"
)

// A cursor reads a column that runs beside a tape, at positions that never go back. It holds one page.
type cursor struct {
	// load is called for every page in turn, as far as the positions reach.
	load func(ctx context.Context, k int) (rows.Column, error)

	next   int // the page after the one held
	held   span
	values rows.Column
}

// visit reads the positions other than nowhere. For each page that has some, it gives use their
// indexes among the positions, and their values.
func (c *cursor) visit(ctx context.Context, a *rows.Arena, positions []int64, use func(askers []int32, values rows.Column)) error {
	askers, at := rows.Alloc[int32](a, len(positions))[:0], rows.Alloc[int32](a, len(positions))[:0]
	flush := func() {
		if len(at) > 0 {
			use(askers, c.values.Take(a, at))
		}
		askers, at = askers[:0], at[:0]
	}
	for i, position := range positions {
		for position >= c.held.end {
			flush()
			if err := c.advance(ctx); err != nil {
				return err
			}
		}
		if position != nowhere {
			askers, at = append(askers, int32(i)), append(at, int32(position-c.held.start))
		}
	}
	flush()
	return nil
}

func (c *cursor) advance(ctx context.Context) (err error) {
	c.values, err = c.load(ctx, c.next)
	c.held, c.next = span{c.held.end, c.held.end + int64(c.values.Len)}, c.next+1
	return err
}
