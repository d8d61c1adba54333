package elastic_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func hits(search elastic.Extractor) flow.Flow { return flow.Extract(search).Rows(elastic.HitsToRows()) }

func fetch(t *testing.T, f flow.Flow, options ...flow.Option) []string {
	t.Helper()
	got, err := f.Fetch(t.Context(), options...)
	must(t, err)
	return asJSON(got)
}

func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }

func TestMetadataAndFields(t *testing.T) {
	t.Parallel()
	index := newIndex(t, 2, `"user":{"properties":{"name":{"type":"keyword"}}}`, `{"n":0,"user":{"name":"Ann"}}`)
	mustAsk(t, "POST", "/"+index+"/_bulk?refresh=true", `{"index":{"_id":"a\"é","routing":"r","version":9007199254740993,"version_type":"external"}}`+"\n{\"n\":1}\n")
	p := newProxy(t)
	search := elastic.Search(p, index).Body(byNumber)
	equal(t, "with metadata", fetch(t, hits(search.Metadata("_id", "_index", "_routing", "_version"))), []string{
		`{"n":0,"user":{"name":"Ann"},"_id":"0","_index":"` + index + `","_routing":null,"_version":1}`,
		`{"n":1,"_id":"a\"é","_index":"` + index + `","_routing":"r","_version":9007199254740993}`,
	})
	equal(t, "scored", fetch(t, hits(search.Metadata("_score")).Filter(expr.Col("_score").Eq(1)).Select("n")), numbered(0, 2))
	equal(t, "ids alone", fetch(t, hits(search.Metadata("_id")).Select("_id")), []string{`{"_id":"0"}`, `{"_id":"a\"é"}`})
	if sent := p.sent("search"); !strings.Contains(sent[len(sent)-1], `"_source":false`) {
		t.Errorf("sent %s, want it to ask for no documents", sent[len(sent)-1])
	}
	equal(t, "fields", fetch(t, hits(search.Fields("user.*"))), []string{`{"user.name":["Ann"]}`, `{}`})
	equal(t, "typed fields", fetch(t, hits(search.Fields("n", "user.*").Typed()).Select("n", "user.name")), []string{`{"n":0,"user.name":"Ann"}`, `{"n":1}`})

	_, err := flow.Extract(search.Metadata("_id")).Run(t.Context())
	wantError(t, err, "need HitsToRows")
}

func TestTypesFromTheMapping(t *testing.T) {
	t.Parallel()
	index := newIndex(t, 1, `"n":{"type":"integer"},"at":{"type":"date"},"day":{"type":"date","format":"dd/MM/yyyy"},"price":{"type":"float"},
		"name":{"type":"keyword"},"tags":{"type":"keyword"},"more":{"type":"object","enabled":false}`,
		`{"n":"0","at":"2027-01-02T03:04:05.678+01:00","day":"02/01/2027","price":1,"name":7,"tags":["a"],"more":{"x":1.10}}`,
		`{"n":1,"at":1798859045678,"price":0.123456789012}`,
		`{"n":2,"at":"2027-01-02","name":null}`,
		`{"n":3.5}`, `{"n":4,"name":["a"]}`, `{"n":5,"name":1.10}`, `{"n":6,"at":2027}`)
	f := hits(elastic.Search(newProxy(t), index).Body(byNumber).Typed(entry.Field{Name: "tags", Type: entry.ListType(entry.StringType)}))
	schema, err := f.Schema(t.Context())
	must(t, err)
	equal(t, "schema", schema.Fields(), []entry.Field{
		{Name: "at", Type: entry.TimestampType(entry.Micros, "UTC")}, {Name: "more", Type: entry.JSONType}, {Name: "n", Type: entry.Int32Type},
		{Name: "name", Type: entry.StringType}, {Name: "price", Type: entry.Float64Type}, {Name: "tags", Type: entry.ListType(entry.StringType)},
	})
	var rejects strings.Builder
	got, err := f.Fetch(t.Context(), flow.Skip(4, loader.NDJSONTo(&rejects)))
	must(t, err)
	var times []time.Time
	for row := range got.All() {
		at, err := rows.Value[time.Time](row, "at")
		must(t, err)
		times = append(times, at)
	}
	equal(t, "times", times, []time.Time{time.UnixMilli(1798855445678), time.UnixMilli(1798859045678), time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)})
	equal(t, "rows", asJSON(got.Select("n", "day", "name", "tags", "more")), []string{
		`{"n":0,"day":"02/01/2027","name":"7","tags":["a"],"more":{"x":1.10}}`, `{"n":1}`, `{"n":2,"name":null}`,
	})
	wantText(t, rejects.String(), "3.5", "holds an array", "is not text", "a year or milliseconds")
}

func TestOnlyNeededKeysAreFetchedUnlessThatAltersThem(t *testing.T) {
	t.Parallel()
	const wide = `0.12345678901234567890123456789`
	p, index := newProxy(t), newIndex(t, 1, `"k":{"type":"keyword"}`,
		`{"n":0,"k":"a","c":1,"d":1,"e":1,"f":1,"g":1,"h":1}`, `{"n":1,"k":9007199254740993}`, `{"n":2,"k":`+wide+`}`, `{"n":3,"k":"b"}`)
	equal(t, "rows", fetch(t, hits(elastic.Search(p, index).Body(byNumber).Size(1)).Select("k")),
		[]string{`{"k":"a"}`, `{"k":9007199254740993}`, `{"k":` + wide + `}`, `{"k":"b"}`})
	var narrow []bool
	for _, body := range p.sent("search") {
		narrow = append(narrow, strings.Contains(body, `"_source":["k"]`))
	}
	equal(t, "requests for that key alone", narrow, []bool{true, true, true, false, false})
}

func TestFiltersLoseNoDocument(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 9)
	index := newIndex(t, 2, `"k":{"type":"keyword"},"short":{"type":"keyword","ignore_above":4},"lower":{"type":"keyword","normalizer":"lowercase"},
		"text":{"type":"text"},"both":{"type":"text","fields":{"keyword":{"type":"keyword","ignore_above":256}}},"off":{"type":"keyword","index":false,"doc_values":false},
		"i":{"type":"integer","ignore_malformed":true},"f":{"type":"float"},"half":{"type":"half_float"},"b":{"type":"boolean"},
		"filled":{"type":"keyword","null_value":"none"},"from":{"type":"keyword","copy_to":"to"},"to":{"type":"keyword"},"at":{"type":"date"}`,
		`{"n":0,"k":"a","short":"a","lower":"Z","text":"Two Words","both":"Two Words","off":"a","i":1.9,"f":0.1,"half":1000.1,"b":true,"filled":null,"from":"a","at":"2027-01-02T00:00:00.0005Z"}`,
		`{"n":1,"k":"é","short":"`+long+`","lower":"a","text":"","both":"other","off":"b","i":-1.9,"f":16777217,"half":1000.2,"b":false,"filled":"a","to":"b","at":"2027-01-02T01:00:00+02:00"}`,
		`{"n":2,"k":"b","i":3000000000,"f":0.10000001,"at":1798848000001}`,
		`{"n":3,"k":null,"i":7}`)
	col, noon := expr.Col, time.Date(2027, 1, 2, 0, 0, 0, 100_000, time.UTC)
	p := newProxy(t)
	for _, c := range []struct {
		keep expr.Expr
		want []int
		read int64 // fewer than 4 where the server filters
	}{
		{col("k").Eq("a"), []int{0}, 2},
		{col("k").Gt("b"), []int{1}, 3},
		{col("k").IsNull(), []int{3}, 1},
		{col("short").Eq(long), []int{1}, 4},
		{col("short").Gt("b"), []int{1}, 4},
		{col("lower").Lt("a"), []int{0}, 4},
		{col("text").Eq("Two Words"), []int{0}, 4},
		{col("both").Eq("Two Words"), []int{0}, 3},
		{col("off").Eq("a"), []int{0}, 4},
		{col("i").Gt(1), []int{0, 2, 3}, 3},
		{col("i").Lt(-1), []int{1}, 2},
		{col("i").Eq(1.9), []int{0}, 2},
		{col("i").Gt(2_999_999_999), []int{2}, 4},
		{col("f").Gt(0.1), []int{1, 2}, 4},
		{col("f").Gt(16777216), []int{1}, 2},
		{col("half").Gt(1000.15), []int{1}, 4},
		{col("b").Eq(true), []int{0}, 3},
		{col("filled").IsNull(), []int{0, 2, 3}, 4},
		{col("to").IsNull(), []int{0, 2, 3}, 4},
		{col("at").Gt(noon).And(col("n").Lt(3)), []int{0, 2}, 3},
	} {
		search := elastic.Search(p, index).Body(byNumber).Typed(entry.Field{Name: "i", Type: entry.AnyType}, entry.Field{Name: "f", Type: entry.AnyType})
		var got []int
		report, err := hits(search).Filter(c.keep).Map(func(r rows.Row) (rows.Row, error) {
			n, err := rows.Value[int](r, "n")
			got = append(got, n)
			return r, err
		}).Run(t.Context())
		must(t, err)
		equal(t, c.keep.String(), got, c.want)
		equal(t, "read for "+c.keep.String(), report.Counts.Read, c.read)
	}
}

func TestFilterHoldsOnlyForTheIndicesWhoseMappingWasRead(t *testing.T) {
	t.Parallel()
	const document = `{"k":"Two Words"}`
	analysed, exact := newIndex(t, 1, `"k":{"type":"text"}`, document), newIndex(t, 1, `"k":{"type":"keyword"}`)
	p := newProxy(t, func(c call, next func(call) answer) answer {
		c.target = strings.Replace(c.target, analysed+"/_mapping", exact+"/_mapping", 1) // as when an alias has just moved
		return next(c)
	})
	where := []rows.Condition{{Column: "k", Test: rows.OneOf, Values: []entry.Value{entry.String("", "Two Words").Value}}}
	got, err := scan(t.Context(), elastic.Search(p, analysed), extractor.Scan{Where: where})
	must(t, err)
	equal(t, "documents", got, []string{document})
}
