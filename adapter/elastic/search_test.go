package elastic_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

func asJSON(chunk rows.Rows) (documents []string) {
	column := format.Documents(nil, chunk, nil)
	for i := range column.Len {
		documents = append(documents, column.Text(i))
	}
	return documents
}

// scan drives a search, fused with HitsToRows, as the engine would.
func scan(ctx context.Context, search elastic.Extractor, what extractor.Scan) (documents []string, err error) {
	fused, _ := elastic.HitsToRows().(interface {
		Fuse(extractor.Extractor) (extractor.Extractor, bool)
	}).Fuse(search.Retry(quickRetry))
	source, err := fused.Open(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, source.Close(context.WithoutCancel(ctx))) }()
	cutter, err := source.Scan(ctx, what)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cutter.Close()) }()
	for err == nil {
		var piece extractor.Piece
		if piece, err = cutter.Cut(ctx, extractor.Memory{}); err != nil {
			break
		}
		var decoded extractor.Decoded
		if decoded, err = piece.Decode(); len(decoded.Failures) > 0 {
			err = decoded.Failures[0].Err
		}
		for _, chunk := range decoded.Chunks {
			documents = append(documents, asJSON(chunk)...)
		}
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		return documents, nil
	}
	return documents, err
}

func read(t *testing.T, search elastic.Extractor) ([]string, error) {
	return scan(t.Context(), search, extractor.Scan{})
}

func wantOnce(t *testing.T, search elastic.Extractor, want []string) {
	t.Helper()
	got, err := read(t, search)
	must(t, err)
	equal(t, "documents", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

const byNumber = `{"sort":"n"}`

func TestTiesAcrossShardsAndIndices(t *testing.T) {
	t.Parallel()
	var all []string
	for n := range 400 {
		all = append(all, fmt.Sprintf(`{"n":%d,"group":%d,"text":"same"}`, n, n%3))
	}
	indices := newIndex(t, 3, "", all[:200]...) + "," + newIndex(t, 3, "", all[200:]...) // with the same ids
	for _, body := range []string{
		``, `{"sort":[]}`, `{"sort":"group"}`, `{"sort":{"group":"desc"}}`, `{"sort":["_doc"]}`,
		`{"query":{"range":{"n":{"gte":0}}}}`, `{"query":{"match":{"text":"same"}},"sort":["_score"]}`,
	} {
		t.Run(body, func(t *testing.T) {
			inEachDialect(t, func(t *testing.T, dialect filter) {
				wantOnce(t, elastic.Search(newProxy(t, dialect), indices).Size(37).Body(body), all)
			})
		})
	}
}

func TestSortKeepsItsLevels(t *testing.T) {
	t.Parallel()
	want := []string{`{"z":2,"a":1}`, `{"z":2,"a":2}`, `{"z":1,"a":0}`}
	index := newIndex(t, 2, "", want[1], want[2], want[0])
	got, err := read(t, elastic.Search(newProxy(t), index).Size(1).Body(`{"sort":{"z":{"order":"desc"},"a":"asc"}}`))
	must(t, err)
	equal(t, "documents", got, want)
}

func TestMissingSortValues(t *testing.T) {
	t.Parallel()
	fields := []string{"integer", "long", "double", "keyword", "date", "date_nanos"}
	var mapping, all []string
	for _, field := range fields {
		mapping = append(mapping, fmt.Sprintf(`%q:{"type":%[1]q}`, field))
	}
	for n := range 60 {
		all = append(all, fmt.Sprintf(`{"n":%d}`, -n),
			fmt.Sprintf(`{"integer":%d,"long":%[1]d,"double":%[1]d.5,"keyword":"k%[1]d","date":%[1]d,"date_nanos":%[1]d}`, n))
	}
	index := newIndex(t, 3, strings.Join(mapping, ","), all...)
	p := newProxy(t)
	for _, field := range fields {
		for _, options := range []string{`"asc"`, `"desc"`, `{"missing":"_first"}`, `{"order":"desc","missing":"_first"}`} {
			t.Run(field+" "+options, func(t *testing.T) {
				wantOnce(t, elastic.Search(p, index).Size(23).Timeout(30*time.Second).Body(fmt.Sprintf(`{"sort":{%q:%s}}`, field, options)), all)
			})
		}
	}
}

func TestValuesAreExact(t *testing.T) {
	t.Parallel()
	want := []string{
		`{"n":9007199254740992,"nested":{"sort":[1.10],"z":1e2}}`,
		`{"text":"\"sort\":[2]}","n":9007199254740993}`,
		`{"n":9007199254740995,"wide":0.12345678901234567890123456789,"none":null}`,
		`{"n":9223372036854775807}`,
	}
	index := newIndex(t, 2, "", want[:3]...)
	mustAsk(t, "PUT", "/"+index+"/_doc/3?refresh=true", "{\n  \"n\": 9223372036854775807\n}\n")
	inEachDialect(t, func(t *testing.T, dialect filter) {
		body := `{"sort":"n","aggregations":{"top":{"top_hits":{"size":1,"sort":[{"n":"desc"}]}}}}`
		got, err := read(t, elastic.Search(newProxy(t, dialect), index).Size(1).Body(body))
		must(t, err)
		equal(t, "documents", got, want)
	})
}

func TestScanHints(t *testing.T) {
	t.Parallel()
	p := newProxy(t)
	index := newIndex(t, 1, "", slices.Repeat([]string{`{"a":[1.10],"b":2}`}, 25)...)
	got, err := scan(t.Context(), elastic.Search(p, index).Size(10), extractor.Scan{Limit: 13, Columns: rows.Only("a")})
	must(t, err)
	equal(t, "documents", got, slices.Repeat([]string{`{"a":[1.10]}`}, 13))
	if sent := p.sent("search"); len(sent) != 2 || !strings.Contains(sent[1], `"size":3,`) || strings.Contains(sent[1], "_source") {
		t.Errorf("sent %q, want pages of 10 and 3 whole documents", sent)
	}
}

func TestBadPages(t *testing.T) {
	t.Parallel()
	index := newIndex(t, 2, "", numbered(0, 25)...)
	empty := func(status string) filter {
		return rewrite(`(?s)"timed_out".*`, status+`,"hits":{"total":{"value":25,"relation":"eq"},"hits":[]}}`)
	}
	for name, c := range map[string]struct {
		fault  filter
		passes bool // a retry may cure it
		want   string
	}{
		"timed out":    {empty(`"timed_out":true,"_shards":{"total":2}`), true, "timed out"},
		"shard failed": {empty(`"_shards":{"total":2,"failed":1,"failures":[{"reason":{"reason":"no memory"}}]}`), true, "1 of 2 shards failed: no memory"},
		"429":          {refuse(429), true, "429 Too Many Requests"},
		"reply lost":   {dropReply, true, "EOF"},
		"ends early":   {empty(`"_shards":{"total":2}`), false, "counted 25 documents, but the hits add up to 10"},
		"other total":  {rewrite(`"value":25`, `"value":24`), false, "the total changed from 25 to 24"},
		"cut short":    {rewrite(`]}}$`, ``), false, "malformed"},
		"no sort":      {rewrite(`"sort"`, `"other"`), false, "no sort values"},
	} {
		t.Run(name, func(t *testing.T) {
			search := func(faulty ...int) elastic.Extractor {
				return elastic.Search(newProxy(t, on("search", c.fault, faulty...)), index).Size(10).Body(byNumber)
			}
			_, err := read(t, search(2, 3, 4, 5))
			wantError(t, err, "page 2", c.want)
			if c.passes {
				wantOnce(t, search(2), numbered(0, 25))
			}
		})
	}
	t.Run("no exact total", func(t *testing.T) {
		_, err := read(t, elastic.Search(newProxy(t, on("search", rewrite(`"eq"`, `"gte"`))), index))
		wantError(t, err, "no exact total")
	})
	t.Run("no reply", func(t *testing.T) {
		p := newProxy(t, on("search", hang, 1))
		p.mayLeak = true // if the opening or the closing is slow too
		search := elastic.Search(p, index).Body(byNumber).Timeout(time.Second).Retry(patientRetry)
		equal(t, "documents", fetch(t, hits(search)), numbered(0, 25))
	})
	t.Run("shard missing from the snapshot", func(t *testing.T) {
		p := newProxy(t, on("open", rewrite(`"failed":0`, `"failed":1`), 1))
		wantOnce(t, elastic.Search(p, index), numbered(0, 25))
		equal(t, "snapshots taken", len(p.sent("open")), 2)
	})
	t.Run("snapshot gone", func(t *testing.T) {
		var p *proxy
		p = newProxy(t, on("search", func(c call, next func(call) answer) answer {
			p.expire(t)
			return next(c)
		}, 2))
		_, err := read(t, elastic.Search(p, index).Size(10))
		wantError(t, err, "the point in time is gone")
	})
}

func TestSearchReadsOneSnapshot(t *testing.T) {
	t.Parallel()
	index := newIndex(t, 2, "", numbered(0, 25)...)
	p := newProxy(t, on("search", func(c call, next func(call) answer) answer {
		change(t, index, `{"delete":{"_id":"20"}}`, `{"index":{}}`, `{"n":99}`)
		return next(c)
	}, 2))
	wantOnce(t, elastic.Search(p, index).Size(10).Body(byNumber), numbered(0, 25))
	wantDocuments(t, index, slices.Concat(numbered(0, 20), numbered(21, 25), numbered(99, 100)))
}

func TestCancelWhileTheSnapshotOpens(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	p := newProxy(t, on("open", func(c call, next func(call) answer) answer {
		reply := next(c)
		cancel()
		return reply
	}))
	if _, err := scan(ctx, elastic.Search(p, newIndex(t, 1, "")), extractor.Scan{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancel", err)
	}
	equal(t, "snapshots closed", len(p.sent("close")), 1)
}

func TestServersThatTellLittle(t *testing.T) {
	t.Parallel()
	if !onOpenSearch(t) {
		t.Skip("only OpenSearch needs to be told from its ancestor")
	}
	index := newIndex(t, 2, "", numbered(0, 25)...)
	for name, root := range map[string]answer{
		"no right to the version": {status: 403},
		"poses as 7.10":           {200, `{"version":{"number":"7.10.2"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProxy(t, on("other", func(call, func(call) answer) answer { return root }), asOpenSearch2)
			wantOnce(t, elastic.Search(p, index).Size(10), numbered(0, 25))
		})
	}
}

func TestVectorsAreAskedForWhereHidden(t *testing.T) {
	t.Parallel()
	if onOpenSearch(t) {
		t.Skip("only Elasticsearch hides vectors")
	}
	p := newProxy(t, on("other", rewrite(`"number" ?: ?"[^"]*"`, `"number":"9.2.0"`)), func(c call, next func(call) answer) answer {
		c.body = strings.Replace(c.body, `"_source":{"exclude_vectors":false},`, "", 1) // older versions lack the option
		return next(c)
	})
	wantOnce(t, elastic.Search(p, newIndex(t, 1, "", numbered(0, 2)...)), numbered(0, 2))
	if sent := p.sent("search")[0]; !strings.Contains(sent, `"_source":{"exclude_vectors":false}`) {
		t.Errorf("sent %s, want it to ask for vectors", sent)
	}
}

func TestSearchErrors(t *testing.T) {
	t.Parallel()
	p, index := newProxy(t), newIndex(t, 1, "", numbered(0, 2)...)
	search := elastic.Search(p, index)
	for want, s := range map[string]elastic.Extractor{
		`must not set "size"`:             search.Body(`{"size":10}`),
		`must not set "from"`:             search.Body(`{"from":10}`),
		`must not set "search_after"`:     search.Body(`{"search_after":[1]}`),
		`must not set "pit"`:              search.Body(`{"p\u0069t":{}}`),
		"the body is not JSON":            search.Body(`{"sort":`),
		"duplicate":                       search.Body(`{"sort":"a","sort":"b"}`),
		"not a JSON object":               search.Body(`null`),
		"sort must be a field":            search.Body(`{"sort":[1]}`),
		"unknown query [mach]":            search.Body(`{"query":{"mach":{}}}`),
		"No mapping found for [m]":        search.Body(`{"sort":"m"}`),
		index + "[0]: the hit has no _so": search.Body(`{"_source":false}`),
		"max_result_window":               search.Size(10001),
		"at least 1, not 0":               search.Size(0),
		"at least 1s":                     search.KeepAlive(0),
		"no such index":                   elastic.Search(p, index+"x"),
		"no index matches":                elastic.Search(p, index+"x*"),
		"must not contain '#'":            elastic.Search(p, index+"#x"),
		`"_ttl" is none of`:               search.Metadata("_ttl"),
		`must not set "slice"`:            search.Body(`{"slice":{}}`),
		"no sort but this field":          search.ByKey("n").Body(`{"sort":["n","_doc"]}`),
		`it is mapped as []`:              search.ByKey("m"),
		"the client is nil":               elastic.Search(nil, index),
	} {
		_, err := read(t, s)
		wantError(t, err, want)
	}
}

func TestPagesGrowAsFarAsTheIndexAllows(t *testing.T) {
	t.Parallel()
	want := numbered(0, 2100)
	index := newIndex(t, 1, "", want...)
	for window, sizes := range map[int][]string{10_000: {"1000", "10000"}, 1500: {"1000", "10000", "1000", "1000"}} {
		mustAsk(t, "PUT", "/"+index+"/_settings", fmt.Sprintf(`{"index.max_result_window":%d}`, window))
		p := newProxy(t)
		wantOnce(t, elastic.Search(p, index), want)
		var got []string
		for _, body := range p.sent("search") {
			got = append(got, regexp.MustCompile(`"size":(\d+)`).FindStringSubmatch(body)[1])
		}
		equal(t, "sizes", got, sizes)
	}
}
