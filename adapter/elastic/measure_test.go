package elastic_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/internal/testmeasure"
	"github.com/rowmill/rowmill/loader"
)

func TestMeasureCountsHits(t *testing.T) {
	t.Parallel()
	search := elastic.Search(newProxy(t), newIndex(t, 1, "", numbered(0, 25)...)).Size(10)
	equal(t, "measures", testmeasure.Scan(t, search), "0/0 10/25 20/25 25/25")
}

func TestRebuildNamesItsStagedIndex(t *testing.T) {
	t.Parallel()
	name := indexName(t)
	target, err := elastic.BulkIndex(newProxy(t), name).Rebuild().Prepare(t.Context(), loader.Setup{Run: name, Generation: 1, Partitions: 1, Workers: 1})
	must(t, err)
	defer func() { must(t, target.Close(t.Context(), false)) }()
	wantText(t, loader.InfoOf(target).Leftovers, "the index "+name+"-rowmill-")
}
