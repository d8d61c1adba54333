package elastic_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

func TestFoundingPipeline(t *testing.T) {
	t.Parallel()
	var docs []rows.Row
	var want []string
	for i := 1; i <= 10_005; i++ {
		docs = append(docs, rows.NewRow(entry.String("id", fmt.Sprintf("%040x", i)), entry.Int("position", i),
			entry.String("name", fmt.Sprint("id_", i)), entry.Bool("active", false)))
		want = append(want, fmt.Sprintf(`{"id":"%040x","position":%[1]d,"name":"id_%[1]d","active":false}`, i))
	}
	source := indexName(t)
	report, err := flow.Extract(extractor.Rows(docs...)).
		Load(elastic.BulkIndex(newProxy(t), source).ID(elastic.EntryID("id"))).Run(t.Context())
	must(t, err)
	equal(t, "written", report.Counts.Written, 10_005)

	inEachDialect(t, func(t *testing.T, dialect filter) {
		es, dest := newProxy(t, dialect), indexName(t)
		hits := flow.Extract(elastic.Search(es, source).Size(1001).
			Body(`{"sort":[{"position":{"order":"asc"}}],"query":{"match_all":{}}}`)).
			Rows(elastic.HitsToRows())
		got, err := hits.Limit(20).Load(elastic.BulkIndex(es, dest).ChunkSize(100).ID(elastic.EntryID("id"))).Fetch(t.Context())
		must(t, err)
		equal(t, "fetched", asJSON(got), want[:20])
		wantDocuments(t, dest, want[:20])
		if sent := es.sent("search"); len(sent) != 1 || !strings.Contains(sent[0], `"size":20,`) {
			t.Errorf("sent %q, want one search for 20 hits", sent)
		}

		_, err = hits.Load(elastic.BulkIndex(es, dest).ID(elastic.EntryID("id"))).Run(t.Context())
		must(t, err)
		copied, err := read(t, elastic.Search(es, dest).Body(`{"sort":"position"}`))
		must(t, err)
		equal(t, "copied without a limit", copied, want)
	})
}

func TestPagesGiveTheSameRowsUnfused(t *testing.T) {
	t.Parallel()
	want := append(numbered(0, 23), `{"x":null,"n":23}`, `{"n":24,"y":{"z":[1.10]}}`)
	p := newProxy(t)
	pages := flow.Extract(elastic.Search(p, newIndex(t, 2, "", want...)).Size(10).Body(byNumber))
	count, err := pages.Count(t.Context())
	must(t, err)
	equal(t, "pages", count, 3)

	unfused := pages.Filter(expr.Col("timed_out").Eq(false)).Rows(elastic.HitsToRows())
	for _, f := range []flow.Flow{pages.Rows(elastic.HitsToRows()), unfused} {
		dest := indexName(t)
		got, err := f.Load(elastic.BulkIndex(p, dest)).Fetch(t.Context())
		must(t, err)
		equal(t, "rows", asJSON(got), want)
		wantDocuments(t, dest, want)
	}
	got, err := unfused.Select("n").Limit(12).Fetch(t.Context())
	must(t, err)
	equal(t, "selected", asJSON(got), want[:12])

	_, err = pages.With("hits", expr.Col("took")).Rows(elastic.HitsToRows()).Run(t.Context())
	wantError(t, err, "not a page of a search")
}

func TestNoRows(t *testing.T) {
	t.Parallel()
	p := newProxy(t)
	report, err := flow.Extract(elastic.Search(p, newIndex(t, 1, ""))).Load(elastic.BulkIndex(p, indexName(t))).Run(t.Context())
	must(t, err)
	equal(t, "read", report.Counts.Read, 0)
	equal(t, "bulk requests", len(p.sent("bulk")), 0)
}

func TestSnapshotIsClosedOnEveryExit(t *testing.T) {
	t.Parallel()
	index, errStop := newIndex(t, 2, "", numbered(0, 50)...), errors.New("stop")
	inEachDialect(t, func(t *testing.T, dialect filter) {
		for i, want := range []error{errStop, context.Canceled} {
			ctx, cancel := context.WithCancel(t.Context())
			p := newProxy(t, on("search", hang, 2), dialect)
			_, err := flow.Extract(elastic.Search(p, index).Size(5)).Rows(elastic.HitsToRows()).
				Map(func(r rows.Row) (rows.Row, error) {
					if i == 0 {
						return r, errStop
					}
					cancel()
					return r, nil
				}).Run(ctx, flow.Workers(2))
			cancel()
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			equal(t, "snapshots closed", len(p.sent("close")), 1)
		}
	})
}

func TestRefusedDocuments(t *testing.T) {
	t.Parallel()
	p, source := newProxy(t), newIndex(t, 1, `"n":{"type":"keyword"}`, `{"n":0}`, `{"n":"one"}`, `{"n":2}`)
	dest, rejects := newIndex(t, 1, `"n":{"type":"long"}`), indexName(t)
	f := flow.Extract(elastic.Search(p, source)).Rows(elastic.HitsToRows()).Load(elastic.BulkIndex(p, dest))
	_, err := f.Run(t.Context())
	wantError(t, err, source+"[1]", "_parsing_exception")

	report, err := f.Run(t.Context(), flow.Skip(1, elastic.BulkIndex(p, rejects)))
	must(t, err)
	equal(t, "written and skipped", []int64{report.Counts.Written, report.Counts.Skipped}, []int64{2, 1})
	if kept := fmt.Sprint(searchable(t, rejects)); !strings.Contains(kept, "_parsing_exception") {
		t.Errorf("the rejects hold %s, want the server's reason", kept)
	}
}
