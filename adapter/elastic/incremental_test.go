package elastic_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func refusing(text string) filter {
	return func(c call, next func(call) answer) answer {
		if strings.Contains(c.body, text) {
			return badRequest("refused")
		}
		return next(c)
	}
}

func TestIncrementalRead(t *testing.T) {
	t.Parallel()
	on := func(n, day int) string {
		return fmt.Sprintf(`{"n":%d,"at":"2020-01-%02dT00:00:00Z","day":%[2]d}`, n, day)
	}
	for _, column := range []string{"at", "day"} {
		p, index := newProxy(t), newIndex(t, 2, "", on(0, 1), on(1, 2), on(2, 9))
		cursor := flow.NewCursor(batch.InMemory(), "cursor", column).Overlap(24 * time.Hour).OverlapBy(1)
		fresh := hits(elastic.Search(p, index).Typed()).Incremental(cursor)
		sync := func(wantRead int64, want []string) {
			t.Helper()
			var out strings.Builder
			report, err := fresh.Select("n").Load(loader.NDJSONTo(&out)).Run(t.Context())
			must(t, err)
			equal(t, "delivered", sorted(strings.Fields(out.String())), want)
			equal(t, "read by "+column, report.Counts.Read, wantRead)
		}
		sync(3, numbered(0, 3))
		// A tie, a late document and a new one, none of them refreshed.
		mustAsk(t, "POST", "/"+index+"/_bulk", "{\"index\":{}}\n"+strings.Join([]string{on(3, 9), on(4, 8), on(5, 20)}, "\n{\"index\":{}}\n")+"\n")
		sync(4, numbered(3, 6))
		sync(1, nil)

		// One document leaves the rows below the overlap, and another comes there.
		mustAsk(t, "POST", "/"+index+"/_delete_by_query", `{"query":{"term":{"n":0}}}`)
		mustAsk(t, "POST", "/"+index+"/_doc", on(6, 2))
		for _, server := range []filter{refusing("aggregations"), refusing(`"lte"`)} { // it reads the cursors, or has them counted
			_, err := hits(elastic.Search(newProxy(t, server), index).Typed()).Incremental(cursor).Run(t.Context())
			wantError(t, err, "new rows (at least 1)")
		}

		_, err := fresh.Load(elastic.BulkIndex(p, indexName(t)).Rebuild()).Run(t.Context())
		wantError(t, err, "not in this increment")
	}
}
