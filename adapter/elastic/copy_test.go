package elastic_test

import (
	"context"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Of a restarted rebuild's partitions, only a new one reads the source's definition.
func TestRestartedCopyOpensAPartitionWhileAnotherEncodes(t *testing.T) {
	t.Parallel()
	ctx, p, source, dest := t.Context(), newProxy(t), newIndex(t, 1, `"n":{"type":"short"}`, numbered(0, 9)...), indexName(t)
	from, to := elastic.CopyEnds(elastic.Search(p, source), elastic.BulkIndex(p, dest).Rebuild())
	var chunks []rows.Rows
	_, err := flow.Extract(from).Load(loader.Func(func(_ context.Context, chunk rows.Rows) error {
		chunks = append(chunks, chunk)
		return nil
	})).Run(ctx, flow.ChunkSize(3))
	must(t, err)
	prepare := func(repeating bool) loader.Target {
		target, err := to.Prepare(ctx, loader.Setup{Schema: rows.OpenSchema(), Run: "run", Partitions: 2, Restartable: true, Repeating: repeating})
		must(t, err)
		return target
	}
	saved, err := openPartition(t, prepare(false), 0, nil).checkpoint(chunks[0])
	must(t, err)

	target := prepare(true)
	resumed := openPartition(t, target, 0, saved)
	var commit loader.Commit
	var encodeErr error
	var encoding sync.WaitGroup
	// It sends nothing meanwhile, since the race detector takes a write and a later read of any socket for an order.
	encoding.Go(func() { commit, encodeErr = resumed.writer.Encode(chunks[1], nil, nil) })
	fresh := openPartition(t, target, 1, nil)
	encoding.Wait()
	must(t, encodeErr)
	must(t, commit(ctx, resumed))
	_, err = fresh.checkpoint(chunks[2])
	must(t, err)

	finished := make([]loader.Position, 2)
	for i, l := range []*load{resumed, fresh} {
		finished[i], err = l.writer.Finish(ctx)
		must(t, err)
	}
	sealed, err := target.Seal(ctx, finished)
	must(t, err)
	must(t, target.Publish(ctx, sealed))
	equal(t, "documents", searchable(t, dest), searchable(t, source))
	equal(t, "mappings", definitionOf(t, dest).Mappings, definitionOf(t, source).Mappings)
}
