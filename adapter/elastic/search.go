package elastic

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
)

// An Extractor is the extractor that [Search] returns.
type Extractor struct {
	api       api
	index     string
	body      string
	size      int
	sized     bool // by the user
	keepAlive time.Duration
	key       string
	refresh   bool
	fields    []string
	metadata  []string
	typed     bool
	overrides []entry.Field
	yields    yield
}

// A yield is what a search makes a row of.
type yield int

const (
	pages     yield = iota
	documents       // fused with HitsToRows
	verbatim        // a hit's metadata; the loader takes the document from the row's origin
)

// Search reads the documents of an index, alias, data stream, pattern or list of those, as they
// were when the run began. It gives one row for each page, with an entry for each key of the
// server's reply; [HitsToRows] turns those into one row for each document.
//
// Each match arrives once, whatever the sort. A reply that timed out or lacks a shard is asked
// for again, and the run fails unless the hits add up to the server's exact total.
func Search(client Transport, index string) Extractor {
	return Extractor{api: newAPI(client), index: index, size: firstSize, keepAlive: 5 * time.Minute}.Retry(defaultRetry)
}

// Body sets the search request, as JSON. By default all documents match. Without a "sort" they
// come in no particular order; sort by "_score" for the best first. A body that would interfere
// with paging, as with "size", "from", "search_after" or "pit", is refused.
func (s Extractor) Body(json string) Extractor {
	s.body = json
	return s
}

// Size sets the hits in a page; servers allow 10,000 unless set otherwise. By default the first
// page has 1,000, and under [HitsToRows] the later ones have as many as make about 4 MiB.
func (s Extractor) Size(hits int) Extractor {
	s.size, s.sized = hits, true
	return s
}

// KeepAlive sets how long the server keeps the snapshot once no process reads it, and so how long
// a job has to restart in. The default is 5 minutes.
func (s Extractor) KeepAlive(d time.Duration) Extractor {
	s.keepAlive = d
	return s
}

// ByKey names a keyword or integer field whose value is different in each document and never
// changes. The search is sorted by it, so a job whose snapshot has expired goes on in a new one.
// The body may have no sort but this field. A missing or repeated value fails the run.
func (s Extractor) ByKey(field string) Extractor {
	s.key = field
	return s
}

// Refresh makes every acknowledged write searchable before the snapshot is taken.
func (s Extractor) Refresh() Extractor {
	s.refresh = true
	return s
}

// Fields makes rows of the named fields, as the server has indexed or computes them, in place of
// _source. A name may hold wildcards. Each value is an array, unless the search is [Extractor.Typed].
func (s Extractor) Fields(names ...string) Extractor {
	s.fields = slices.Clone(names)
	return s
}

// Metadata adds columns to each row: any of "_id", "_index", "_routing", "_version" and "_score".
func (s Extractor) Metadata(names ...string) Extractor {
	s.metadata = slices.Clone(names)
	return s
}

// Typed gives columns the types of the mapping, or of the overrides. A value that does not fit
// fails its row. A mapping does not say which fields hold arrays, so those need an override.
func (s Extractor) Typed(overrides ...entry.Field) Extractor {
	s.typed, s.overrides = true, slices.Clone(overrides)
	return s
}

// Timeout sets how long one request may take. The default is 2 minutes.
func (s Extractor) Timeout(d time.Duration) Extractor {
	s.api.timeout = d
	return s
}

// Retry sets how a request is repeated after a passing failure. The default is batch.Retry(10).
func (s Extractor) Retry(policy batch.RetryPolicy) Extractor {
	s.api.retry = policy
	return s
}

func (s Extractor) String() string {
	if s.yields == documents {
		return fmt.Sprintf("elastic.Search(%q) with HitsToRows", s.index)
	}
	return fmt.Sprintf("elastic.Search(%q)", s.index)
}

func (s Extractor) check() error {
	switch {
	case s.size < 1:
		return fmt.Errorf("the page size must be at least 1, not %d", s.size)
	case s.keepAlive < time.Second:
		return fmt.Errorf("the keep-alive must be at least 1s, not %v", s.keepAlive)
	case s.yields != documents && (s.fields != nil || s.typed) || s.yields == pages && s.metadata != nil:
		return errors.New("the options Fields, Metadata and Typed need HitsToRows directly after the search")
	}
	for _, name := range s.metadata {
		if _, ok := metadata[name]; !ok {
			return fmt.Errorf("the metadata %q is none of _id, _index, _routing, _version and _score", name)
		}
	}
	if err := s.api.check(); err != nil {
		return err
	}
	return checkIndex(s.index, true)
}
