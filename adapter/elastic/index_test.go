package elastic_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

type definition struct{ Settings, Mappings map[string]any }

func definitionOf(t *testing.T, name string) definition {
	t.Helper()
	var reply map[string]definition
	must(t, json.Unmarshal([]byte(mustAsk(t, "GET", "/"+name+"?flat_settings=true", "")), &reply))
	own := reply[indicesOf(t, name)[0]]
	for _, setting := range []string{"index.uuid", "index.creation_date", "index.provided_name"} {
		delete(own.Settings, setting)
	}
	return own
}

// oddlySpelt are documents that decoding and encoding would spell otherwise.
var oddlySpelt = []string{
	`{"n":0, "price":1.10,"big":1E2,"text":"\u00e9\/"}`,
	`{ "price" : 0.12345678901234567890123456789, "n" : 1, "more" : { "b" : [ 1.0 ], "a" : null } }`,
	`{"n":2,"price":-0.0}`,
}

func TestWideIntegersReachAnotherIndexPageByPage(t *testing.T) {
	t.Parallel()
	want := []string{`{"n":9007199254740993}`, `{"n":9007199254740995}`, `{"n":9223372036854775807}`}
	p := newProxy(t)
	source := hits(elastic.Search(p, newIndex(t, 2, "", want...)).Body(byNumber).Size(1))
	for _, f := range []flow.Flow{source, source.With("n", expr.Col("n").Add(0))} { // as they are written, and decoded
		dest := indexName(t)
		_, err := f.Load(elastic.BulkIndex(p, dest)).Run(t.Context())
		must(t, err)
		wantDocuments(t, dest, want)
	}
}

func TestUntouchedDocumentsKeepTheirBytes(t *testing.T) {
	t.Parallel()
	p, dest := newProxy(t), indexName(t)
	source := hits(elastic.Search(p, newIndex(t, 2, `"price":{"type":"double"}`, oddlySpelt...)).Metadata("_id"))
	_, err := source.Filter(expr.Col("n").Ge(0)).Map(func(r rows.Row) (rows.Row, error) {
		if id, _ := r.Get("_id"); id.Text() == "2" {
			return r.With(entry.Int("price", 3)), nil
		}
		return r, nil
	}).Load(elastic.BulkIndex(p, dest).ID(elastic.EntryID("_id"))).Run(t.Context())
	must(t, err)
	equal(t, "documents", searchable(t, dest), map[string]string{"0": oddlySpelt[0], "1": oddlySpelt[1], "2": `{"n":2,"price":3}`})
}

func TestCopy(t *testing.T) {
	t.Parallel()
	from, to, source, dest := newProxy(t), newProxy(t), indexName(t), indexName(t)
	mustAsk(t, "PUT", "/_ingest/pipeline/"+source, `{"processors":[{"set":{"field":"piped","value":true}}]}`)
	t.Cleanup(func() { // it cannot go while an index names it
		mustAsk(t, "DELETE", "/"+strings.Join(indicesOf(t, source+"*,"+dest+"*"), ","), "")
		mustAsk(t, "DELETE", "/_ingest/pipeline/"+source, "")
	})
	mustAsk(t, "PUT", "/"+source, `{"settings":{"number_of_shards":3,"number_of_replicas":0,"default_pipeline":"`+source+`",
		"analysis":{"analyzer":{"own":{"type":"custom","tokenizer":"standard","filter":["lowercase","asciifolding"]}}}},
		"mappings":{"_meta":{"by":"test"},"properties":{"text":{"type":"text","analyzer":"own"},"price":{"type":"double"}}}}`)
	var body strings.Builder
	for i, document := range oddlySpelt {
		fmt.Fprintf(&body, `{"index":{"_id":"a/%d","routing":"r%[1]d","version":%d,"version_type":"external"}}`+"\n%s\n", i, 10+i, document)
	}
	mustAsk(t, "POST", "/"+source+"/_bulk?pipeline=_none&refresh=true", body.String())
	mustAsk(t, "PUT", "/"+source+"/_doc/lines?pipeline=_none&refresh=true", "{\n\"n\":3\n}")
	want := definitionOf(t, source)
	mustAsk(t, "PUT", "/"+source+"/_settings", `{"index.blocks.write":true}`)

	report, err := elastic.Copy(elastic.Search(from, source), elastic.BulkIndex(to, dest).Version("_version")).Run(t.Context(), flow.Partitions(2))
	must(t, err)
	equal(t, "written", report.Counts.Written, 4)
	equal(t, "definition", definitionOf(t, dest), want)
	equal(t, "documents", searchable(t, dest), map[string]string{"a/0": oddlySpelt[0], "a/1": oddlySpelt[1], "a/2": oddlySpelt[2], "lines": `{ "n":3 }`})
	described := func(index string) []string {
		return fetch(t, hits(elastic.Search(from, index).Body(byNumber).Metadata("_id", "_routing", "_version")))
	}
	equal(t, "metadata", described(dest), described(source))
	equal(t, "requests that went to the wrong side", len(from.sent("bulk"))+len(to.sent("search")), 0)

	_, err = elastic.Copy(elastic.Search(from, source),
		elastic.BulkIndex(to, dest+"-2").Define(`{"settings":{"number_of_shards":1},"mappings":{"properties":{"price":{"type":"keyword"}}}}`)).Run(t.Context())
	must(t, err)
	want.Settings["index.number_of_shards"] = "1"
	want.Mappings["properties"].(map[string]any)["price"] = map[string]any{"type": "keyword"}
	equal(t, "definition with changes", definitionOf(t, dest+"-2"), want)
}

func TestDefineLikeTakesAnotherIndexForItsModel(t *testing.T) {
	t.Parallel()
	p, model, dest := newProxy(t), newIndex(t, 2, `"n":{"type":"keyword"}`), indexName(t)
	_, err := flow.Extract(extractor.Chunks(numbers(t, 0, 3))).Load(elastic.BulkIndex(p, dest).DefineLike(p, model)).Run(t.Context())
	must(t, err)
	equal(t, "definition", definitionOf(t, dest), definitionOf(t, model))
	wantDocuments(t, dest, numbered(0, 3))
}

func TestCopyThatWouldLoseFieldsIsRefused(t *testing.T) {
	t.Parallel()
	p, source := newProxy(t), indexName(t)
	mustAsk(t, "PUT", "/"+source, `{"mappings":{"_source":{"excludes":["secret"]}}}`)
	_, err := elastic.Copy(elastic.Search(p, source), elastic.BulkIndex(p, source+"-copy")).Run(t.Context())
	wantError(t, err, "leaves fields out of _source")
}

func TestMappingFromASchema(t *testing.T) {
	t.Parallel()
	at := time.Date(2027, 1, 2, 3, 4, 5, 123456789, time.UTC)
	price, err := entry.ParseDec("12345678901234567890.12")
	must(t, err)
	chunk := chunkOf(t, rows.NewRow(
		entry.String("_id", "a"), entry.String("name", "2027-01-02"), entry.Uint("big", uint64(1<<63)), entry.Decimal("price", price), entry.Bool("ok", true),
		entry.Timestamp("at", at), entry.Date("day", at), entry.DateTime("wall", at.Truncate(time.Second)), entry.Time("time", time.Hour), entry.Duration("took", time.Second),
		entry.UUID("uuid", [16]byte{1}), entry.Bytes("raw", []byte{0, 255}), entry.JSON("json", `[1,"a"]`),
		entry.List("list", entry.Float("", 1).Value), entry.Struct("struct", entry.Int("n", 1))))
	p, index := newProxy(t), indexName(t)
	typed := flow.Extract(extractor.Rows(chunk.Row(0))).Validate(chunk.Schema())
	_, err = typed.Load(elastic.BulkIndex(p, index).ID(elastic.EntryID("_id")).DefineFromSchema()).Run(t.Context())
	must(t, err)
	types := map[string]any{}
	for name, field := range definitionOf(t, index).Mappings["properties"].(map[string]any) {
		types[name] = field.(map[string]any)["type"]
	}
	equal(t, "types", types, map[string]any{
		"name": "text", "big": "unsigned_long", "price": "double", "ok": "boolean", "at": "date_nanos", "day": "date", "wall": "date",
		"time": "keyword", "took": "keyword", "uuid": "keyword", "raw": "binary", "json": "object", "list": "double", "struct": nil,
	})
	equal(t, "documents", len(searchable(t, index)), 1)
	equal(t, "mapping", elastic.Mapping(chunk.Select("struct").Schema()), `{"properties":{"struct":{"properties":{"n":{"type":"long"}}}}}`)
}

func TestRebuild(t *testing.T) {
	t.Parallel()
	p, name := newProxy(t), newIndex(t, 2, `"n":{"type":"integer"}`, numbered(0, 5)...)
	want, bulk := definitionOf(t, name), elastic.BulkIndex(p, name).ID(elastic.EntryID("n")).ChunkSize(1).Rebuild()
	shifted := hits(elastic.Search(p, name)).With("n", expr.Col("n").Add(10))

	_, err := shifted.Load(bulk).Map((&crash{at: 5}).once).Run(t.Context(), flow.ChunkSize(1))
	if !errors.Is(err, errCrash) {
		t.Fatalf("got %v, want the crash", err)
	}
	wantDocuments(t, name, numbered(0, 5))
	equal(t, "indices after a failure", indicesOf(t, name+"*"), []string{name})
	_, err = shifted.Load(bulk.KeepOld()).Run(t.Context())
	wantError(t, err, "must be deleted to become an alias")

	for round, c := range []struct {
		loader  elastic.Loader
		indices int
	}{{bulk, 1}, {bulk, 1}, {bulk.KeepOld(), 2}} {
		_, err = shifted.Load(c.loader).Map(func(r rows.Row) (rows.Row, error) {
			wantDocuments(t, name, numbered(10*round, 10*round+5))
			return r, nil
		}).Run(t.Context(), flow.Partitions(2))
		must(t, err)
		wantDocuments(t, name, numbered(10*round+10, 10*round+15))
		equal(t, "definition", definitionOf(t, name), want)
		equal(t, "indices", len(indicesOf(t, name+"*")), c.indices)
	}
}

func TestRebuildLeavesAnIndexThatItDidNotMake(t *testing.T) {
	t.Parallel()
	old := newIndex(t, 1, "", numbered(0, 2)...)
	alias := old + "-live"
	mustAsk(t, "POST", "/_aliases", fmt.Sprintf(`{"actions":[{"add":{"index":%q,"alias":%q}}]}`, old, alias))
	swaps := 0
	p := newProxy(t, func(c call, next func(call) answer) answer {
		if c.target != "/_aliases" {
			return next(c)
		}
		swaps++
		return dropReply(c, next)
	})
	store(t, elastic.BulkIndex(p, alias).Rebuild(), numbered(5, 6)...)
	equal(t, "swaps", swaps, 1)
	wantDocuments(t, alias, numbered(5, 6))
	wantDocuments(t, old, numbered(0, 2))
}

func TestRebuildFailsIfItsIndexIsLost(t *testing.T) {
	t.Parallel()
	p, name := newProxy(t), indexName(t)
	p.mayLeak = true
	source := hits(elastic.Search(p, newIndex(t, 1, "", numbered(0, 10)...)))
	restart := interrupted(t, source.Map((&crash{at: 7}).once).Load(elastic.BulkIndex(p, name).Rebuild()))
	mustAsk(t, "DELETE", "/"+indicesOf(t, name+"*")[0], "")
	_, err := restart()
	wantError(t, err, "was deleted with the documents written so far")
}

func TestRebuildFailsIfARestartBringsOtherIDs(t *testing.T) {
	t.Parallel()
	in := filepath.Join(t.TempDir(), "in.ndjson")
	must(t, os.WriteFile(in, []byte(strings.Join(numbered(0, 3), "\n")), 0o600))
	p, name := newProxy(t, on("bulk", func(c call, next func(call) answer) answer {
		next(c)
		return badRequest("crash")
	}, 1)), indexName(t)
	random := elastic.FuncID(func(rows.Row) (string, error) { return rand.Text(), nil })
	f, job := flow.Extract(extractor.JSON(in)).Load(elastic.BulkIndex(p, name).ID(random).Rebuild()), flow.Job(batch.InMemory(), "job", nil)
	for _, want := range []string{"crash", "6 documents for 3 rows"} {
		_, err := f.Run(t.Context(), job)
		wantError(t, err, want)
	}
	_, err := f.Run(t.Context(), job, flow.StartOver())
	must(t, err)
	wantDocuments(t, name, numbered(0, 3))
}
