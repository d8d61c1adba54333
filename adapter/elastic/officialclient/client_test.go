// Package officialclient_test stands apart because go-elasticsearch's root package is slow to compile.
package officialclient_test

import (
	"testing"

	"github.com/elastic/go-elasticsearch/v8"
	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

func TestUsersOwnClient(t *testing.T) {
	url, index := testservice.ElasticIndex(t)
	client, err := elasticsearch.NewClient(elasticsearch.Config{Addresses: []string{url}})
	if err != nil {
		t.Fatal(err)
	}
	want := rows.NewRow(entry.Int("n", 1))
	for _, es := range []esapi.Transport{client, &client.BaseClient, client.Transport} {
		if _, err := flow.Extract(extractor.Rows(want)).Load(elastic.BulkIndex(es, index).ID(elastic.EntryID("n"))).Run(t.Context()); err != nil {
			t.Errorf("%T: %v", es, err)
		}
		got, err := flow.Extract(elastic.Search(es, index)).Rows(elastic.HitsToRows()).Fetch(t.Context())
		if err != nil || got.Len() != 1 || !got.Row(0).Equal(want) {
			t.Errorf("%T: got %v, %v, want %v", es, got, err, want)
		}
	}
}
