package sorter

import (
	"context"

	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// AppendSorted copies rows to the end of a run. They have a [KeyColumn], and are in its order already.
func (s Sorter) AppendSorted(ctx context.Context, out *spill.Writer, run *spill.Pile, chunk rows.Rows) error {
	order := rows.Alloc[int32](chunk.Arena(), chunk.Len())
	for i := range order {
		order[i] = int32(i)
	}
	return s.appendBlocks(ctx, out, run, chunk, order)
}
