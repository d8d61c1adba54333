package join

import (
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/rowwise"
	"github.com/rowmill/rowmill/rows"
)

// packedFrom is the size from which columns outgrow a core's own cache.
const packedFrom = 1 << 20

// partners returns what some right rows add to the result.
type partners func(a *rows.Arena, at []int32) rows.Rows

// partnersIn keeps many rows packed, if fetching one from its columns would miss the cache more often.
func partnersIn(added rows.Rows) partners {
	var layout *rowwise.Layout
	if added.Size() >= packedFrom && added.Schema().Len() > 1 {
		layout = rowwise.LayoutOf(added)
	}
	if layout == nil {
		return func(a *rows.Arena, at []int32) rows.Rows { return added.In(a).Take(at) }
	}
	packed := layout.Pack(grow.Room[byte](nil, layout.Size(added)), added, nil)
	return func(a *rows.Arena, at []int32) rows.Rows {
		return layout.Unpack(a, a, new(rowwise.Take(a, &packed, at)), nil)
	}
}
