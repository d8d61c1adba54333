package elastic

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/loader"
)

// A BulkLoader is the loader that [BulkIndex] returns.
type BulkLoader struct {
	api        api
	index      string
	id         ID
	chunkSize  int
	chunkBytes int
	inFlight   int
}

// BulkIndex writes each row as a document of an index or alias, replacing any that has its id.
// The server creates a missing index. The documents are searchable when the run returns.
//
// A row counts as written once the server has confirmed it. One that the server refuses fails
// with a [*ServerError]. Writes to one id keep their order within a partition.
func BulkIndex(client Transport, index string) BulkLoader {
	return BulkLoader{api: newAPI(client), index: index, chunkSize: 1000, chunkBytes: 5 << 20, inFlight: 4}.Retry(defaultRetry)
}

// ID sets where the documents' ids come from; see [ID] for the default.
func (b BulkLoader) ID(id ID) BulkLoader {
	b.id = id
	return b
}

// ChunkSize sets the most documents in a request. The default is 1,000.
func (b BulkLoader) ChunkSize(documents int) BulkLoader {
	b.chunkSize = documents
	return b
}

// ChunkBytes sets the most bytes in a request; a larger document is sent alone. The default is 5 MiB.
func (b BulkLoader) ChunkBytes(n int) BulkLoader {
	b.chunkBytes = n
	return b
}

// InFlight sets how many requests each partition may have under way. The default is 4.
func (b BulkLoader) InFlight(requests int) BulkLoader {
	b.inFlight = requests
	return b
}

// Timeout sets how long one request may take. The default is 2 minutes.
func (b BulkLoader) Timeout(d time.Duration) BulkLoader {
	b.api.timeout = d
	return b
}

// Retry sets how documents are sent again after a passing failure. The default is batch.Retry(10).
func (b BulkLoader) Retry(policy batch.RetryPolicy) BulkLoader {
	b.api.retry = policy
	return b
}

func (b BulkLoader) String() string { return fmt.Sprintf("elastic.BulkIndex(%q)", b.index) }

// Traits promises nothing: documents show as they are written, and are confirmed after their commit.
func (BulkLoader) Traits() loader.Traits { return loader.Traits{} }

// Prepare checks the options.
func (b BulkLoader) Prepare(_ context.Context, setup loader.Setup) (loader.Target, error) {
	if min(b.chunkSize, b.chunkBytes, b.inFlight) < 1 {
		return nil, fmt.Errorf("ChunkSize (%d), ChunkBytes (%d) and InFlight (%d) must each be at least 1", b.chunkSize, b.chunkBytes, b.inFlight)
	}
	b.id.entry = setup.Schema.Resolve(b.id.entry)
	for _, err := range []error{b.api.check(), checkIndex(b.index, false), b.id.check(setup.Schema)} {
		if err != nil {
			return nil, err
		}
	}
	return &bulkTarget{options: b, run: setup.Run}, nil
}

type bulkTarget struct {
	loader.Unstaged
	options BulkLoader
	run     string
}

func (t *bulkTarget) Open(ctx context.Context, partition int, from loader.Position) (loader.Writer, error) {
	ids, err := newGenerator(t.run, partition, from)
	if err != nil {
		return nil, err
	}
	return newBulkWriter(ctx, t.options, ids), nil
}

// Publish makes the documents searchable.
func (t *bulkTarget) Publish(ctx context.Context, _ loader.Position) error {
	api := t.options.api
	// A run without rows has created no index.
	refresh := request{method: http.MethodPost, path: "/" + t.options.index + "/_refresh", query: "ignore_unavailable=true"}
	err := api.retry.Do(ctx, func() error {
		answer, err := api.send(ctx, refresh)
		if err != nil {
			return err
		}
		var refreshed struct {
			Shards shards `json:"_shards"`
		}
		if err := answer.decode(&refreshed); err != nil {
			return err
		}
		return refreshed.Shards.err()
	})
	if err != nil {
		return fmt.Errorf("refresh the index: %w", err)
	}
	return nil
}
