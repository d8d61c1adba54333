package elastic_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
)

// newStream returns the name of a data stream that its first document will create.
func newStream(t *testing.T) string {
	stream := indexName(t)
	mustAsk(t, "PUT", "/_index_template/"+stream, fmt.Sprintf(`{"index_patterns":[%q],"data_stream":{}}`, stream))
	t.Cleanup(func() {
		mustAsk(t, "DELETE", "/_data_stream/"+stream, "")
		mustAsk(t, "DELETE", "/_index_template/"+stream, "")
	})
	return stream
}

func newRolloverAlias(t *testing.T) string {
	alias := indexName(t)
	mustAsk(t, "PUT", "/"+alias+"-000001", fmt.Sprintf(`{"aliases":{%q:{"is_write_index":true}}}`, alias))
	return alias
}

func TestRolloverBeforeARepeatDoublesNothing(t *testing.T) {
	t.Parallel()
	want := []string{`{"@timestamp":"2027-01-01","n":0}`, `{"@timestamp":"2027-01-01","n":1}`, `{"@timestamp":"2027-01-02","n":2}`}
	in := filepath.Join(t.TempDir(), "in.ndjson")
	must(t, os.WriteFile(in, []byte(strings.Join(want, "\n")), 0o600))
	for name, c := range map[string]struct {
		target  func(*testing.T) string
		options func(elastic.Loader) elastic.Loader
		restart bool
	}{
		"a retry to a stream":   {newStream, func(l elastic.Loader) elastic.Loader { return l.Create().ID(elastic.EntryID("n")) }, false},
		"a restart to a stream": {newStream, elastic.Loader.Create, true},
		"a retry to an alias":   {newRolloverAlias, func(l elastic.Loader) elastic.Loader { return l }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target, server := c.target(t), testservice.Elastic(t)
			p := newProxy(t, on("bulk", func(first call, next func(call) answer) answer {
				first.body = strings.Join(strings.SplitAfter(first.body, "\n")[:4], "") // the third is not stored
				next(first)
				if status, reply, err := ask(server, "POST", "/"+target+"/_rollover", "", true); status != 200 {
					t.Error(reply, err)
				}
				if c.restart {
					return badRequest("crash")
				}
				return answer{}
			}, 1))
			f := flow.Extract(extractor.JSON(in)).Load(c.options(elastic.BulkIndex(p, target).Retry(quickRetry)))
			job := flow.Job(batch.InMemory(), "job", nil)
			report, err := f.Run(t.Context(), job)
			if c.restart {
				wantError(t, err, "crash")
				report, err = f.Run(t.Context(), job)
			}
			must(t, err)
			equal(t, "written", report.Counts.Written, 3)
			wantOnce(t, elastic.Search(p, target), want)
		})
	}
}

func TestRolloverDuringARepeat(t *testing.T) {
	t.Parallel()
	want := []string{`{"@timestamp":"2027-01-01","n":0}`, `{"@timestamp":"2027-01-01","n":1}`, `{"@timestamp":"2027-01-02","n":2}`}
	for name, c := range map[string]struct {
		forbidden string
		rollAt    int // after the first bulk request, or before a later one
		stored    int
	}{
		"between its look and its write": {"nothing", 2, 3},
		"with no right to search":        {"/_search", 1, 3},
		"with no right to look":          {"/_settings", 2, 4},
		"not at all, with no right":      {"/_settings", 0, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stream, server := newStream(t), testservice.Elastic(t)
			roll := func() {
				if status, reply, err := ask(server, "POST", "/"+stream+"/_rollover", "", true); status != 200 {
					t.Error(reply, err)
				}
			}
			p := newProxy(t, func(now call, next func(call) answer) answer {
				switch {
				case strings.Contains(now.target, c.forbidden):
					return answer{status: 403}
				case now.kind == "bulk" && now.n == 1:
					if next(now); c.rollAt == 1 {
						roll()
					}
					return answer{}
				case now.kind == "bulk" && now.n == c.rollAt:
					roll()
				}
				return next(now)
			})
			_, err := given(want...).Load(elastic.BulkIndex(p, stream).Create().Retry(quickRetry)).Run(t.Context())
			if c.rollAt > 0 && c.forbidden != "nothing" {
				wantError(t, err, "a repeat could store documents twice")
			} else {
				must(t, err)
			}
			found, err := hits(elastic.Search(newProxy(t), stream).Refresh()).Count(t.Context())
			must(t, err)
			equal(t, "stored", int(found), c.stored)
		})
	}
}

func TestDocumentInTheFailureStoreIsRefused(t *testing.T) {
	t.Parallel()
	p := newProxy(t, on("bulk", func(c call, _ func(call) answer) answer {
		wantText(t, c.target, "failure_store") // or the server leaves it out
		return answer{200, `{"items":[{"create":{"status":201}},{"create":{"failure_store":"used","status":201}}]}`}
	}))
	written, rejects := store(t, byN(p, indexName(t)).Create(), `{"n":0}`, `{"n":1,"is":"diverted"}`)
	equal(t, "written", written, 1)
	wantText(t, rejects, "diverted", "failure store")
}
