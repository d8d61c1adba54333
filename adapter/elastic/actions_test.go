package elastic_test

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func given(documents ...string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(strings.Join(documents, "\n"))))
}

// store loads documents, and returns how many were written, and the rejects.
func store(t *testing.T, l elastic.Loader, documents ...string) (written int64, rejects string) {
	t.Helper()
	var text strings.Builder
	report, err := given(documents...).Load(l.Retry(quickRetry)).Run(t.Context(), flow.Skip(10, loader.NDJSONTo(&text)))
	must(t, err)
	equal(t, "written and skipped", report.Counts.Written+report.Counts.Skipped, int64(len(documents)))
	return report.Counts.Written, text.String()
}

func TestActions(t *testing.T) {
	t.Parallel()
	type loader = elastic.Loader
	const old, set = `{"n":0,"old":true}`, `ctx._source.v = params.v`
	for name, c := range map[string]struct {
		configure func(loader) loader
		rows      []string
		want      []string
		refused   string
	}{
		"create": {
			loader.Create, []string{`{"n":0}`, `{"n":1,"v":1}`, `{"n":2}`},
			[]string{old, `{"n":1,"v":1}`, `{"n":2}`}, "already exists",
		},
		"create twice": {
			loader.Create, []string{`{"n":1,"v":1}`, `{"n":1,"v":2}`},
			[]string{old, `{"n":1,"v":1}`}, "already exists",
		},
		"update": {
			loader.Update, []string{`{"n":0,"v":1}`, `{"n":1}`, `{"n":0,"v":2}`},
			[]string{`{"n":0,"old":true,"v":2}`}, "document_missing_exception",
		},
		"upsert": {
			loader.Upsert, []string{`{"n":0,"v":1}`, `{"n":1}`},
			[]string{`{"n":0,"old":true,"v":1}`, `{"n":1}`}, "",
		},
		"script": {
			func(l loader) loader { return l.Script(set).Repeatable() }, []string{`{"n":0,"v":"\"; x"}`, `{"n":1,"v":1}`},
			[]string{`{"n":0,"old":true,"v":"\"; x"}`}, "document_missing_exception",
		},
		"scripted upsert": {
			func(l loader) loader { return l.Upsert().Script(set).Repeatable() }, []string{`{"n":1,"v":9007199254740993}`},
			[]string{old, `{"v":9007199254740993}`}, "",
		},
		"delete": {loader.Delete, []string{`{"n":0}`, `{"n":1}`}, nil, ""},
		"delete some": {
			func(l loader) loader { return l.DeleteIf("gone") },
			[]string{`{"n":0,"gone":true}`, `{"n":1,"gone":false}`, `{"n":1,"gone":true}`, `{"n":0,"gone":null}`, `{"n":2}`},
			[]string{`{"n":0,"gone":null}`}, "lacks this key",
		},
		"versions": {
			func(l loader) loader { return l.Version("_version") },
			[]string{`{"n":1,"_version":5,"v":5}`, `{"n":1,"_version":3,"v":3}`, `{"n":2,"_version":-1}`},
			[]string{old, `{"n":1,"v":5}`}, "null or negative",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, fault := range []filter{unchanged, dropReply} {
				index := newIndex(t, 1, "", old)
				written, rejects := store(t, c.configure(byN(newProxy(t, on("bulk", fault, 1)), index)), c.rows...)
				wantDocuments(t, index, c.want)
				wantText(t, rejects, c.refused)
				equal(t, "refused", len(c.rows)-int(written), min(len(c.refused), 1))
			}
		})
	}
}

func TestScriptNeverRunsTwice(t *testing.T) {
	t.Parallel()
	index := newIndex(t, 1, "", `{"n":0,"count":0}`)
	add := func(faults ...filter) flow.Flow {
		return given(`{"n":0,"by":1}`, `{"n":0,"by":10}`).Load(byN(newProxy(t, faults...), index).Script(`ctx._source.count += params.by`).Retry(quickRetry))
	}
	_, err := add(on("bulk", refuse(429), 1, 3)).Run(t.Context())
	must(t, err)
	_, err = add(on("bulk", dropReply, 1)).Run(t.Context(), flow.Retry(quickRetry))
	wantError(t, err, "may have run the Script")
	_, err = add().Run(t.Context(), flow.Job(batch.InMemory(), "job", nil))
	wantError(t, err, "a restart would run the Script again")
	mustAsk(t, "POST", "/"+index+"/_refresh", "")
	wantDocuments(t, index, []string{`{"n":0,"count":12}`})

	_, err = given(`{"n":0}`).Load(byN(newProxy(t), index).Script(`ctx.(`)).Run(t.Context(), flow.Skip(1, loader.NDJSONTo(new(strings.Builder))))
	wantError(t, err, "compile error")
}

func TestHashedAndComputedIDs(t *testing.T) {
	t.Parallel()
	p, index := newProxy(t), newIndex(t, 1, `"a":{"type":"keyword"},"b":{"type":"keyword"}`)
	unlike := []string{
		`{"a":"a:b","b":"c"}`, `{"a":"a","b":"b:c"}`, `{"a":"a\",\"b","b":"c"}`, `{"a":"a","b":"b\",\"c"}`,
		`{"a":1,"b":""}`, `{"a":"1","b":""}`, `{"a":"1","b":null}`, `{"a":"1","b":"null"}`, `{"a":null,"b":"1"}`,
	}
	_, rejects := store(t, elastic.BulkIndex(p, index).ID(elastic.HashID("a", "b")), append(unlike, unlike[0], `{"a":"1"}`)...)
	wantText(t, rejects, "lacks this key")
	wantDocuments(t, index, unlike)
	sum := sha256.Sum256([]byte(`["1",null]`))
	equal(t, "document", searchable(t, index)[base64.RawURLEncoding.EncodeToString(sum[:])], unlike[6])

	_, rejects = store(t, elastic.BulkIndex(p, index).ID(elastic.HashID("a")).Version("v"), `{"a":null}`)
	wantText(t, rejects, "null or negative")
	store(t, elastic.BulkIndex(p, index).ID(elastic.HashID("a")), `{"a":null}`)
	sum = sha256.Sum256([]byte(`[null]`))
	equal(t, "document", searchable(t, index)[base64.RawURLEncoding.EncodeToString(sum[:])], `{"a":null}`)

	index = newIndex(t, 1, "")
	_, rejects = store(t, elastic.BulkIndex(p, index).ID(elastic.FuncID(func(r rows.Row) (string, error) {
		n, err := rows.Value[int](r, "n")
		return strings.Repeat("x", n), err
	})), `{"n":2}`, `{"n":0}`, `{"n":"two"}`)
	equal(t, "documents", searchable(t, index), map[string]string{"xx": `{"n":2}`})
	wantText(t, rejects, "null or empty", "two")
}

func TestGeneratedIDsDifferForEveryRow(t *testing.T) {
	t.Parallel()
	p := newProxy(t)
	source := hits(elastic.Search(p, newIndex(t, 2, "", `{"k":[1,2]}`, `{"k":[2,1]}`)))
	unfused := flow.Extract(elastic.Search(p, newIndex(t, 2, "", numbered(0, 4)...)).Size(1)).Drop("took").Rows(elastic.HitsToRows())
	for _, f := range []flow.Flow{unfused, source.Union(source), source.Explode("k"), source.Explode("k").SortBy(expr.Col("k").Asc()), source.CrossJoin(given(`{"a":1}`, `{"a":1}`))} {
		index := newIndex(t, 1, "")
		_, err := f.Load(elastic.BulkIndex(p, index)).Run(t.Context(), flow.Partitions(2))
		must(t, err)
		equal(t, "documents", len(searchable(t, index)), 4)
	}
}

func TestIndexAndRoutingFromTheRow(t *testing.T) {
	t.Parallel()
	p, index := newProxy(t), newIndex(t, 3, "")
	_, rejects := store(t, byN(p, index).IndexFrom("_index").Routing("shop"),
		`{"n":0,"_index":null,"shop":"a\""}`, `{"n":1,"_index":"`+index+`-b","shop":null}`,
		`{"n":2,"_index":"`+index+`-*","shop":1}`, `{"n":3,"_index":"`+index+`-UPPER","shop":1}`, `{"n":4,"_index":"","shop":1}`)
	equal(t, "documents", fetch(t, hits(elastic.Search(p, index+"*").Body(byNumber).Metadata("_index", "_routing"))), []string{
		`{"n":0,"shop":"a\"","_index":"` + index + `","_routing":"a\""}`, `{"n":1,"shop":null,"_index":"` + index + `-b","_routing":null}`,
	})
	wantText(t, rejects, "must not contain '*'", "must be lowercase", "is not an index name")
}

func TestPipeline(t *testing.T) {
	t.Parallel()
	p, index := newProxy(t), newIndex(t, 1, "")
	_, err := given(`{"n":0}`).Load(byN(p, index).Pipeline(index)).Run(t.Context(), flow.Skip(1, loader.NDJSONTo(new(strings.Builder))))
	wantError(t, err, "does not exist")

	mustAsk(t, "PUT", "/_ingest/pipeline/"+index, `{"processors":[{"fail":{"if":"ctx.n == 1","message":"not one"}},{"remove":{"field":"secret"}}]}`)
	defer mustAsk(t, "DELETE", "/_ingest/pipeline/"+index, "")
	_, rejects := store(t, byN(p, index).Pipeline(index), `{"n":0,"secret":1}`, `{"n":1,"secret":1}`)
	wantDocuments(t, index, numbered(0, 1))
	wantText(t, rejects, "not one")
}

func TestDataStream(t *testing.T) {
	t.Parallel()
	p, stream := newProxy(t, on("bulk", dropReply, 1)), newStream(t)
	want := []string{`{"@timestamp":"2027-01-01","n":0}`, `{"@timestamp":"2027-01-01","n":1}`, `{"@timestamp":"2027-01-02","n":2}`}
	written, _ := store(t, byN(p, stream).Create(), want[:2]...)
	equal(t, "written", written, 2)
	mustAsk(t, "POST", "/"+stream+"/_rollover", "")
	store(t, elastic.BulkIndex(p, stream).Create(), want[2])
	wantOnce(t, elastic.Search(p, stream).Size(1), want)

	copied := indexName(t)
	_, err := elastic.Copy(elastic.Search(p, stream), elastic.BulkIndex(p, copied)).Run(t.Context())
	wantError(t, err, "may share ids")
	_, err = elastic.Copy(elastic.Search(p, stream), elastic.BulkIndex(p, copied).Create()).Run(t.Context())
	must(t, err)
	wantDocuments(t, copied, want)
	_, err = given(want...).Load(elastic.BulkIndex(p, stream).Rebuild()).Run(t.Context())
	wantError(t, err, "cannot be rebuilt")
}

func TestSlowProgressIsNoFailure(t *testing.T) {
	t.Parallel()
	p := newProxy(t, on("bulk", func(c call, next func(call) answer) answer {
		first := strings.SplitAfterN(c.body, "\n", 3)
		c.body = first[0] + first[1]
		reply := next(c)
		busy := strings.Repeat(`,{"index":{"status":429,"error":{"type":"rejected_execution_exception"}}}`, strings.Count(first[2], "\n")/2)
		return answer{reply.status, strings.TrimSuffix(reply.body, "]}") + busy + "]}"}
	}))
	index := newIndex(t, 1, "")
	store(t, byN(p, index), numbered(0, 9)...) // takes more attempts than quickRetry has
	wantDocuments(t, index, numbered(0, 9))
}

func TestBusyServerGetsFewerRequests(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	attempts, waiting := map[string]int{}, 0 // for their second attempt
	p := newProxy(t, on("bulk", func(c call, next func(call) answer) answer {
		mu.Lock()
		defer mu.Unlock()
		if attempts[c.body]++; attempts[c.body] > 1 {
			waiting--
			return next(c)
		}
		if waiting++; len(attempts) > 4 && waiting > 1 {
			t.Errorf("document %d came with %d under way", len(attempts), waiting)
		}
		return answer{status: 429}
	}))
	written, _ := store(t, byN(p, newIndex(t, 1, "")).ChunkSize(1).InFlight(4), numbered(0, 10)...)
	equal(t, "written", written, 10)
}

func TestAnUpdateRefusesANumberThatItWouldRound(t *testing.T) {
	t.Parallel()
	index := indexName(t)
	exact := `{"n":0,"f":0.30000000000000004,"i":9007199254740993,"s":"0.10000000000000001"}`
	_, rejects := store(t, byN(newProxy(t), index).Upsert(), exact, `{"n":1,"o":{"f":0.10000000000000001}}`)
	wantText(t, rejects, "would round", "0.10000000000000001")
	wantDocuments(t, index, []string{exact})
}
