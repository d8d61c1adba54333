package window

import (
	"context"
	"io"
	"math"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/rows"
)

// A restorer puts rows in the order of their numbers, which are all those from 0 up to their count.
// While they fit in memory it needs no sort.
type restorer struct {
	sorter sorter.Sorter
	held   []rows.Rows
	size   int64
	runs   *sorter.Writer // nil while all are held
}

func newRestorer(s sorter.Sorter) *restorer {
	s.Writers = 1
	return &restorer{sorter: s}
}

// add copies a chunk.
func (r *restorer) add(ctx context.Context, chunk rows.Rows, numbers []int64) error {
	chunk, err := rows.Concat(chunk.With(numberColumn, rows.FixedColumn(entry.Int64Type, numbers, nil)))
	if err != nil {
		return err
	}
	r.held, r.size = append(r.held, chunk), r.size+int64(chunk.Size())
	if r.size <= min(r.sorter.Memory/2, math.MaxInt32) { // they will be copied into one
		return nil
	}
	if r.runs == nil {
		r.runs = r.sorter.NewWriter(nil)
	}
	for k, chunk := range r.held {
		key := keys.Encode(nil, chunk.Len(), []keys.Field{{Type: entry.Int64Type}}, []rows.Column{chunk.ColumnOrNull(numberColumn)})
		if err := r.runs.Add(ctx, withoutNumbers(chunk).With(sorter.KeyColumn, key)); err != nil {
			return err
		}
		r.held[k] = rows.Rows{}
	}
	r.held = r.held[:0]
	return nil
}

func withoutNumbers(chunk rows.Rows) rows.Rows {
	return chunk.Keep(func(name string) bool { return name != numberColumn })
}

func (r *restorer) batches(ctx context.Context) (barrier.Batches, error) {
	if r.runs == nil {
		return r.permuted()
	}
	runs, err := r.runs.Flush(ctx)
	if err != nil {
		return nil, err
	}
	merge, err := r.sorter.Merge(ctx, runs)
	return merge.Next, err
}

func (r *restorer) permuted() (barrier.Batches, error) {
	const batchSize = 8192
	count := 0
	for _, chunk := range r.held {
		count += chunk.Len()
	}
	order, next := make([]int32, count), int32(0)
	for k, chunk := range r.held {
		for _, number := range rows.Values[int64](new(chunk.ColumnOrNull(numberColumn))) {
			order[number] = next
			next++
		}
		r.held[k] = withoutNumbers(chunk)
	}
	all, err := rows.Concat(r.held...)
	r.held = nil
	return func(context.Context) (barrier.Batch, error) {
		if len(order) == 0 {
			return barrier.Batch{}, io.EOF
		}
		at := order[:min(batchSize, len(order))]
		order = order[len(at):]
		return barrier.Batch{Len: len(at), Build: func(a, _ *rows.Arena) (rows.Rows, error) { return all.In(a).Take(at), nil }}, nil
	}, err
}

func (r *restorer) close() error {
	if r.runs == nil {
		return nil
	}
	return r.runs.Close()
}
