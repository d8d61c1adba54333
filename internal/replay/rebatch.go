package replay

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// Rebatch gives its input back in chunks of this many rows, but for the last.
type Rebatch int

func (n Rebatch) String() string { return fmt.Sprintf("Rebatch(%d)", int(n)) }

// Bind implements [barrier.Operation].
func (n Rebatch) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	if n < 1 {
		return barrier.Bound{}, errors.New("a batch must have at least 1 row")
	}
	bound := state{name: n.String(), conform: asIs, cut: n.cut}.bound(inputs[0], 1)
	bound.Batched = true
	return bound, nil
}

func (n Rebatch) cut(r *spill.Reader) barrier.Batches {
	var chunk rows.Rows
	taken := 0 // of chunk
	return func(ctx context.Context) (batch barrier.Batch, err error) {
		var parts []rows.Rows
		for batch.Len < int(n) {
			if taken == chunk.Len() {
				taken = 0
				if chunk, err = r.Next(ctx); errors.Is(err, io.EOF) && batch.Len > 0 {
					break
				} else if err != nil {
					return batch, err
				}
			}
			more := min(int(n)-batch.Len, chunk.Len()-taken)
			parts = append(parts, chunk.Slice(taken, taken+more))
			batch.Len, taken = batch.Len+more, taken+more
		}
		batch.Build = func(a, _ *rows.Arena) (rows.Rows, error) { return rows.ConcatIn(a, parts) }
		return batch, nil
	}
}
