package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
)

func TestRun(t *testing.T) {
	url, index := testservice.ElasticIndex(t)
	es, err := elastic.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer es.Close()
	orders := strings.NewReader(`{"at":"2027-01-02T10:00:00Z","price":9.5,"status":"paid"}` + "\n" + `{"at":1798884000000,"price":3}`)
	if _, err := flow.Extract(extractor.JSONFrom(orders)).Load(elastic.BulkIndex(es, index)).Run(t.Context()); err != nil {
		t.Fatal(err)
	}

	var out strings.Builder
	if err := run(t.Context(), &out, url, index, filepath.Join(t.TempDir(), "orders.parquet")); err != nil {
		t.Error(err)
	}
	for _, want := range []string{"2 rows", "at: timestamp(us,UTC)", "price: float64", "status: string", "_id: string"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("got %s, want %s in it", &out, want)
		}
	}
}
