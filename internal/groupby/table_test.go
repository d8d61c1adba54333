package groupby

import (
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/rows"
)

// Each block is dealt into many buckets, where small ones would cost more to keep track of than their rows.
func TestPartialGroupsLeaveInLargeBlocks(t *testing.T) {
	const chunks, each = 8, 4096
	g, err := bindKey(rows.NewSchema(entry.Field{Name: "id", Type: entry.Int64Type}), []string{"id"})
	expect.Is(t, err, nil)
	var env barrier.Env
	env.Memory, env.Workers, env.Partitions = 1<<30, 1, 1
	table := newState("test", g, env).newTable()
	for k := range chunks {
		ids := make([]int64, each)
		for i := range ids {
			ids[i] = int64(k*each + i)
		}
		expect.Is(t, table.add(&batch{kept: rows.New(nil, each, g.names, []rows.Column{rows.FixedColumn(entry.Int64Type, ids, nil)})}), nil)
	}
	var sizes []int
	expect.Is(t, table.partials(func(chunk rows.Rows, _ int) error {
		sizes = append(sizes, chunk.Len())
		return nil
	}), nil)
	expect.Equal(t, len(sizes), 1)
	expect.Equal(t, sizes[0], chunks*each)
}
