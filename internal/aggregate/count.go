package aggregate

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

type count struct {
	fixed[int64]
	everyRow bool
}

func (c *count) Add(_ *rows.Arena, ids []int32, values *rows.Column) {
	counts := c.states
	switch valid := values.Valid; {
	case valid != nil && len(counts) == 1:
		counts[0] += int64(valid.Count(len(ids)))
	case valid != nil:
		for i, id := range ids {
			counts[id] += int64(valid[i>>3] >> (i & 7) & 1)
		}
	case !c.everyRow && values.Type.Kind == entry.KindNull:
	case len(counts) == 1:
		counts[0] += int64(len(ids))
	default:
		for from, to := range grow.Ahead(counts, ids, 1) {
			for _, id := range ids[from:to] {
				counts[id]++
			}
		}
	}
}

func (c *count) Merge(_ *rows.Arena, ids []int32, states *rows.Column) {
	for i, n := range rows.Values[int64](states) {
		c.states[ids[i]] += n
	}
}

func (c *count) States(from, to int) rows.Column {
	return rows.FixedColumn(entry.Int64Type, c.states[from:to], nil)
}

func (c *count) Finish(from, to int, _ rows.Fail) rows.Column { return c.States(from, to) }
