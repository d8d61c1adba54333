package elastic_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/internal/testmeasure"
)

func TestMeasureCountsHits(t *testing.T) {
	t.Parallel()
	search := elastic.Search(newProxy(t), newIndex(t, 1, "", numbered(0, 25)...)).Size(10)
	equal(t, "measures", testmeasure.Scan(t, search), "0/0 10/25 20/25 25/25")
}
