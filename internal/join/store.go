package join

import (
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/rowwise"
	"github.com/rowmill/rowmill/rows"
)

// rowwiseFrom is the size from which columns outgrow a core's own cache.
const rowwiseFrom = 1 << 20

// A store has what right rows add to the result, to be fetched at random from any goroutine.
type store struct {
	take   func(a *rows.Arena, at []int32) rows.Rows
	widths []int
	most   int // rows in a chunk of a fan-out
}

// newStore keeps many rows row by row, if fetching one from its columns would miss the cache more often.
func newStore(chunks []rows.Rows) (store, error) {
	if len(chunks) > 0 && chunks[0].Schema().Len() > 1 {
		if layout := rowwise.LayoutOf(chunks[0]); layout != nil && layout.Fits(chunks...) && layout.Size(chunks...) >= rowwiseFrom {
			return rowwiseStore(layout, chunks), nil
		}
	}
	all, err := barrier.Concat(nil, chunks)
	if err != nil {
		return store{}, err
	}
	s := store{widths: kernel.RowSizes(nil, all), most: maxPairs, take: func(a *rows.Arena, at []int32) rows.Rows {
		return barrier.Unpack(all.In(a).Take(at))
	}}
	if barrier.IsPacked(all) {
		s.most = maxUnpacked
	}
	return s, nil
}

func rowwiseStore(layout *rowwise.Layout, chunks []rows.Rows) store {
	packed := layout.Pack(grow.Room[byte](nil, layout.Size(chunks...)), nil, chunks...)
	widths := rows.Alloc[int](nil, packed.Len)
	for row := range widths {
		widths[row] = len(packed.Bytes(row))
	}
	return store{widths: widths, most: maxPairs, take: func(a *rows.Arena, at []int32) rows.Rows {
		return layout.Unpack(a, a, new(rowwise.Take(a, &packed, at)), nil)
	}}
}
