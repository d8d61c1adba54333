package elastic_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/flow/flowtest/loadertest"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// sampleIndex returns an empty index for the suites' sample.
func sampleIndex(t *testing.T) (*elastic.Client, string) {
	client, err := elastic.Connect(t.Context(), testservice.Elastic(t))
	must(t, err)
	t.Cleanup(client.Close)
	return client, newIndex(t, 2, `"id":{"type":"long"},"name":{"type":"keyword"},"amount":{"type":"double"}`)
}

func clearIndex(t *testing.T, index string) {
	mustAsk(t, "POST", "/"+index+"/_refresh", "")
	mustAsk(t, "POST", "/"+index+"/_delete_by_query?refresh=true", `{"query":{"match_all":{}}}`)
}

func TestExtractorConformance(t *testing.T) {
	client, index := sampleIndex(t)
	extractortest.Suite{Unordered: true, Records: 14, New: func(t *testing.T) extractortest.Put {
		return func(chunk rows.Rows) extractor.Extractor {
			clearIndex(t, index)
			testformat.Load(t, chunk, elastic.BulkIndex(client, index))
			mustAsk(t, "POST", "/"+index+"/_refresh", "")
			fused, _ := elastic.HitsToRows().(interface {
				Fuse(extractor.Extractor) (extractor.Extractor, bool)
			}).Fuse(elastic.Search(client, index).Size(5))
			return fused
		}
	}}.Run(t)
}

func TestLoaderConformance(t *testing.T) {
	for name, how := range map[string]func(elastic.Loader) elastic.Loader{
		"Index":   func(b elastic.Loader) elastic.Loader { return b.ChunkSize(4) },
		"Rebuild": func(b elastic.Loader) elastic.Loader { return b.ID(elastic.EntryID("id")).Rebuild() },
	} {
		client, index := sampleIndex(t)
		t.Run(name, loadertest.Suite{Unordered: true, Overwrites: true, New: func(t *testing.T) (loader.Loader, loadertest.Read) {
			clearIndex(t, index)
			documents := flow.Extract(elastic.Search(client, index).Refresh()).Rows(elastic.HitsToRows())
			return how(elastic.BulkIndex(client, index)), testformat.Fetch(t, documents)
		}}.Run)
	}
}
