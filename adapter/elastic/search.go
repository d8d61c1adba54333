package elastic

import (
	"context"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// A Searcher is the extractor that [Search] returns.
type Searcher struct {
	api       api
	index     string
	body      string
	size      int
	keepAlive time.Duration
	documents bool // fused with HitsToRows
}

// Search reads the documents of an index, alias, data stream, pattern or list of those, as they
// were when the run began. It gives one row for each page, with an entry for each key of the
// server's reply; [HitsToRows] turns those into one row for each document.
//
// Each match arrives once, whatever the sort. A reply that timed out or lacks a shard is asked
// for again, and the run fails unless the hits add up to the server's exact total.
func Search(client Transport, index string) Searcher {
	return Searcher{api: newAPI(client), index: index, size: 1000, keepAlive: 5 * time.Minute}.Retry(defaultRetry)
}

// Body sets the search request, as JSON. By default all documents match. Without a "sort" they
// come in no particular order; sort by "_score" for the best first. A body that would interfere
// with paging, as with "size", "from", "search_after" or "pit", is refused.
func (s Searcher) Body(json string) Searcher {
	s.body = json
	return s
}

// Size sets the hits in a page. The default is 1,000, and servers allow 10,000 unless set otherwise.
func (s Searcher) Size(hits int) Searcher {
	s.size = hits
	return s
}

// KeepAlive sets how long the server keeps the snapshot between two pages. The default is 5 minutes.
func (s Searcher) KeepAlive(d time.Duration) Searcher {
	s.keepAlive = d
	return s
}

// Timeout sets how long one request may take. The default is 2 minutes.
func (s Searcher) Timeout(d time.Duration) Searcher {
	s.api.timeout = d
	return s
}

// Retry sets how a request is repeated after a passing failure. The default is batch.Retry(10).
func (s Searcher) Retry(policy batch.RetryPolicy) Searcher {
	s.api.retry = policy
	return s
}

func (s Searcher) String() string {
	if s.documents {
		return fmt.Sprintf("elastic.Search(%q) with HitsToRows", s.index)
	}
	return fmt.Sprintf("elastic.Search(%q)", s.index)
}

func (s Searcher) check() error {
	switch {
	case s.size < 1:
		return fmt.Errorf("the page size must be at least 1, not %d", s.size)
	case s.keepAlive < time.Second:
		return fmt.Errorf("the keep-alive must be at least 1s, not %v", s.keepAlive)
	}
	if err := s.api.check(); err != nil {
		return err
	}
	return checkIndex(s.index, true)
}

// Open takes the snapshot.
func (s Searcher) Open(ctx context.Context, _ []byte) (extractor.Source, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	q, err := parseQuery(s.body)
	if err != nil {
		return nil, err
	}
	d, err := s.api.detect(ctx)
	if err != nil {
		return nil, err
	}
	if err := q.adapt(ctx, s.api, d, s.index); err != nil {
		return nil, err
	}
	pit := &pointInTime{api: s.api, dialect: d, keepAlive: fmt.Sprintf("%dms", s.keepAlive.Milliseconds())}
	if err := pit.open(ctx, s.index); err != nil {
		return nil, err
	}
	return &openSearcher{s, q, pit}, nil
}

// An openSearcher is a search over one point in time.
type openSearcher struct {
	Searcher
	query query
	pit   *pointInTime
}

func (*openSearcher) Schema() rows.Schema { return rows.OpenSchema() }

func (s *openSearcher) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	return &pager{search: s, scan: scan}, nil
}

func (s *openSearcher) Close(ctx context.Context) error { return s.pit.close(ctx) }
