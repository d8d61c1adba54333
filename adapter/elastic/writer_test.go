package elastic_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A load drives one writer as the engine would, and takes its receipts.
type load struct {
	t      *testing.T
	target loader.Target
	writer loader.Writer

	strict  bool // a refusal ends the load
	written int
	failed  map[int]error // by row of its chunk
}

func startLoad(t *testing.T, l elastic.Loader, run string, from loader.Position) *load {
	t.Helper()
	return openLoad(t, l.Retry(quickRetry), run, from)
}

func openLoad(t *testing.T, l elastic.Loader, run string, from loader.Position) *load {
	t.Helper()
	target, err := l.Prepare(t.Context(), loader.Setup{Schema: rows.OpenSchema(), Run: run, Partitions: 1})
	must(t, err)
	return openPartition(t, target, 0, from)
}

func openPartition(t *testing.T, target loader.Target, partition int, from loader.Position) *load {
	t.Helper()
	writer, err := target.Open(t.Context(), partition, from)
	must(t, err)
	t.Cleanup(func() { must(t, writer.Close()) })
	return &load{t: t, target: target, writer: writer, failed: map[int]error{}}
}

func (l *load) Written(n int) { l.written += n }

func (l *load) Refused(row int, err error) error {
	if l.failed[row] = err; l.strict {
		return err
	}
	return nil
}

func (l *load) checkpoint(chunks ...rows.Rows) (loader.Position, error) {
	for _, chunk := range chunks {
		commit, err := l.writer.Encode(chunk, nil, func(row int, err error) bool { return l.Refused(row, err) == nil })
		must(l.t, err)
		if err := commit(l.t.Context(), l); err != nil {
			return nil, err
		}
	}
	return l.writer.(loader.Checkpointer).Checkpoint(l.t.Context())
}

func (l *load) finish(chunks ...rows.Rows) error {
	if _, err := l.checkpoint(chunks...); err != nil {
		return errors.Join(err, l.writer.Close())
	}
	finished, err := l.writer.Finish(l.t.Context())
	must(l.t, err)
	sealed, err := l.target.Seal(l.t.Context(), []loader.Position{finished})
	must(l.t, err)
	return l.target.Publish(l.t.Context(), sealed)
}

func chunkOf(t *testing.T, list ...rows.Row) rows.Rows {
	t.Helper()
	chunk, err := rows.Of(list...)
	must(t, err)
	return chunk
}

// numbers returns the rows of the documents that numbered does.
func numbers(t *testing.T, from, to int) rows.Rows {
	var list []rows.Row
	for n := from; n < to; n++ {
		list = append(list, rows.NewRow(entry.Int("n", n)))
	}
	return chunkOf(t, list...)
}

func wantDocuments(t *testing.T, index string, want []string) {
	t.Helper()
	equal(t, "documents", slices.Sorted(maps.Values(searchable(t, index))), slices.Sorted(slices.Values(want)))
}

func byN(p *proxy, index string) elastic.Loader {
	return elastic.BulkIndex(p, index).ID(elastic.EntryID("n"))
}

// sizes returns how many documents each bulk request had, in ascending order.
func sizes(p *proxy) (counts []int) {
	for _, body := range p.sent("bulk") {
		counts = append(counts, strings.Count(body, "\n")/2)
	}
	slices.Sort(counts)
	return counts
}

// itemBytes is what a document {"n":1} with the id 1 takes in a request.
const itemBytes = len(`{"index":{"_id":"1"}}` + "\n" + `{"n":1}` + "\n")

// failItem keeps one document of a bulk request from the server, and gives its item a status.
func failItem(position, status int, kind string) filter {
	return func(c call, next func(call) answer) answer {
		lines := strings.SplitAfter(c.body, "\n")
		lines[2*position+1] = "broken\n"
		c.body = strings.Join(lines, "")
		reply := next(c)
		items := strings.Split(reply.body, `{"index":`)
		closing := ","
		if position+2 == len(items) {
			closing = "]}"
		}
		items[position+1] = fmt.Sprintf(`{"status":%d,"error":{"type":%q,"reason":"injected"}}}`, status, kind) + closing
		return answer{reply.status, strings.Join(items, `{"index":`)}
	}
}

func TestRequestsAreGatheredAndBounded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		count, bytes int
		want         []int
	}{
		"by neither":       {100, 1 << 20, []int{9}},
		"by count":         {4, 1 << 20, []int{1, 4, 4}},
		"by bytes":         {100, 3 * itemBytes, []int{3, 3, 3}},
		"each is too long": {100, 1, slices.Repeat([]int{1}, 9)},
	} {
		t.Run(name, func(t *testing.T) {
			p, index := newProxy(t), newIndex(t, 1, "")
			l := startLoad(t, byN(p, index).ChunkSize(c.count).ChunkBytes(c.bytes), "run", nil)
			must(t, l.finish(numbers(t, 0, 2), numbers(t, 2, 7), numbers(t, 7, 9)))
			equal(t, "requests", sizes(p), c.want)
			equal(t, "written", l.written, 9)
			wantDocuments(t, index, numbered(0, 9))
		})
	}
}

func TestEveryItemIsChecked(t *testing.T) {
	t.Parallel()
	chunk := chunkOf(t, slices.Concat(slices.Collect(numbers(t, 1, 4).All()),
		[]rows.Row{rows.NewRow(entry.String("n", "four")), rows.NewRow(entry.Int("n", 5))})...)
	for _, strict := range []bool{false, true} {
		p, index := newProxy(t, on("bulk", failItem(1, 429, "rejected_execution_exception"), 1)), newIndex(t, 1, `"n":{"type":"long"}`)
		l := startLoad(t, byN(p, index), "run", nil)
		l.strict = strict
		if err := l.finish(chunk); strict {
			wantError(t, err, "400", "_parsing_exception", `For input string: "four"`)
		} else {
			must(t, err)
			wantDocuments(t, index, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":5}`})
		}
		equal(t, "sent again", p.sent("bulk")[1:], []string{"{\"index\":{\"_id\":\"2\"}}\n{\"n\":2}\n"})
		equal(t, "written", l.written, 4)
		if refusal, ok := errors.AsType[*elastic.ServerError](l.failed[3]); !ok || refusal.Status != 400 || len(l.failed) != 1 {
			t.Errorf("refused %v, want row 3 with status 400", l.failed)
		}
	}
}

func TestPassingFailuresOfARequest(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]filter{
		"429": refuse(429), "500": refuse(500), "503": refuse(503), "reply lost": dropReply, "no reply": hang,
	} {
		for kind, id := range map[string]elastic.ID{"entry": elastic.EntryID("n"), "generated": {}} {
			t.Run(name+", "+kind, func(t *testing.T) {
				t.Parallel()
				p, index := newProxy(t, on("bulk", fault, 2)), newIndex(t, 1, "")
				l := openLoad(t, elastic.BulkIndex(p, index).ID(id).ChunkSize(3).Timeout(2*time.Second).Retry(patientRetry), "run", nil)
				must(t, l.finish(numbers(t, 0, 9)))
				equal(t, "written", l.written, 9)
				wantDocuments(t, index, numbered(0, 9))
			})
		}
	}
}

func TestLastingFailuresEndTheLoad(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault   filter
		want    string
		written int
	}{
		"500":           {refuse(500), "after 4 attempts: 500 Internal Server Error", 3},
		"403":           {refuse(403), "403 Forbidden", 3},
		"items missing": {rewrite(`(?s).*`, `{"items":[]}`), "answered for 0 of 3 documents", 3},
		"not JSON":      {rewrite(`(?s).*`, `<html>`), "malformed", 3},
		"disk full":     {failItem(0, 429, "cluster_block_exception"), `document "3": 429 cluster_block_exception`, 5},
		"index closed":  {failItem(0, 400, "index_closed_exception"), "index_closed_exception", 5},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProxy(t, on("bulk", c.fault, 2, 3, 4, 5))
			l := startLoad(t, byN(p, newIndex(t, 1, "")).ChunkSize(3).InFlight(1), "run", nil)
			wantError(t, l.finish(numbers(t, 0, 9)), c.want)
			equal(t, "written", l.written, c.written)
			equal(t, "refused", len(l.failed), 0)
			if position, err := l.checkpoint(); err == nil {
				t.Errorf("checkpoint %s passes rows that were not written", position)
			}
		})
	}
}

func TestLargeRequestsAreSplit(t *testing.T) {
	t.Parallel()
	for _, status := range []int{413, 429, 0} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			p := newProxy(t, on("bulk", func(c call, next func(call) answer) answer {
				if len(c.body) > 3*itemBytes {
					return answer{status: status}
				}
				return next(c)
			}))
			index := newIndex(t, 1, "")
			l := startLoad(t, byN(p, index), "run", nil)
			must(t, l.finish(numbers(t, 0, 10)))
			equal(t, "written", l.written, 10)
			wantDocuments(t, index, numbered(0, 10))
			if status == 413 {
				must(t, l.finish(chunkOf(t, rows.NewRow(entry.Int("n", 1), entry.String("text", strings.Repeat("x", 100))))))
				wantError(t, l.failed[0], "the document takes 140 bytes", "413")
			}
		})
	}
}

func TestWritesToOneIDKeepTheirOrder(t *testing.T) {
	t.Parallel()
	version := func(n, v int) rows.Row { return rows.NewRow(entry.Int("n", n), entry.Int("v", v)) }
	for _, size := range []int{1, 2, 4} {
		var hit atomic.Bool
		p := newProxy(t, on("bulk", func(c call, next func(call) answer) answer {
			if strings.Contains(c.body, `{"n":1,"v":1}`) && !hit.Swap(true) {
				return failItem(0, 429, "rejected_execution_exception")(c, next)
			}
			return next(c)
		}))
		index := newIndex(t, 1, "")
		l := startLoad(t, byN(p, index).ChunkSize(size), "run", nil)
		must(t, l.finish(chunkOf(t, version(1, 1), version(2, 1), version(1, 2), version(2, 2))))
		equal(t, "written", l.written, 4)
		wantDocuments(t, index, []string{`{"n":1,"v":2}`, `{"n":2,"v":2}`})
	}
}

func TestRequestsOverlapUpToTheBound(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	var arrived atomic.Int32
	returned := make(chan struct{})
	p := newProxy(t, on("bulk", func(call, func(call) answer) answer {
		if arrived.Add(1) == 3 {
			cancel()
		}
		<-returned
		return badRequest("too late")
	}))
	l := startLoad(t, byN(p, indexName(t)).ChunkSize(1).InFlight(3), "run", nil)
	commit, err := l.writer.Encode(numbers(t, 0, 9), nil, nil)
	must(t, err)
	if err := commit(ctx, l); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancel", err)
	}
	close(returned)
	must(t, l.writer.Close())
	equal(t, "requests", sizes(p), []int{1, 1, 1})
	equal(t, "written", l.written, 0)
}

func TestCloseWaitsForTheRequestUnderWay(t *testing.T) {
	t.Parallel()
	index, arrived := newIndex(t, 1, ""), make(chan struct{})
	p := newProxy(t, on("bulk", func(c call, next func(call) answer) answer {
		close(arrived)
		return next(c)
	}))
	l := startLoad(t, byN(p, index).ChunkSize(2), "run", nil)
	commit, err := l.writer.Encode(numbers(t, 0, 3), nil, nil)
	must(t, err)
	must(t, commit(t.Context(), l))
	<-arrived
	must(t, l.writer.Close())
	equal(t, "written", l.written, 2)
}

func TestEntryIDs(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("é", 256)
	var list []rows.Row
	for _, id := range []entry.Entry{
		entry.String("_id", "a\x01\"\n/?#"), entry.Int("_id", 9007199254740993), entry.String("_id", longest),
		entry.String("_id", longest+"x"), entry.String("_id", ""), entry.Null("_id"), entry.Null("other"),
	} {
		list = append(list, rows.NewRow(id, entry.Int("n", len(list))))
	}
	index := newIndex(t, 1, "")
	l := startLoad(t, elastic.BulkIndex(newProxy(t), index).ID(elastic.EntryID("_id")), "run", nil)
	must(t, l.finish(chunkOf(t, list...)))
	equal(t, "documents", searchable(t, index), map[string]string{"a\x01\"\n/?#": `{"n":0}`, "9007199254740993": `{"n":1}`, longest: `{"n":2}`})
	equal(t, "failed rows", slices.Sorted(maps.Keys(l.failed)), []int{3, 4, 5, 6})
	wantError(t, l.failed[3], `column "_id"`, "513 bytes")
	wantError(t, l.failed[5], "missing, null or empty")
}

type lines struct{}

func (lines) Place(record int) rows.Place {
	return rows.Place{Source: "in.txt", Line: int64(record + 1)}
}

func TestGeneratedIDsSurviveARestart(t *testing.T) {
	t.Parallel()
	for name, chunk := range map[string]rows.Rows{
		"a row from each record":   numbers(t, 0, 6).WithOrigin(lines{}, 0),
		"three rows from a record": numbers(t, 0, 6).WithRecords(lines{}, []int32{0, 0, 0, 1, 1, 1}),
		"rows from nowhere":        numbers(t, 0, 6),
	} {
		t.Run(name, func(t *testing.T) {
			index := newIndex(t, 1, "")
			bulk := elastic.BulkIndex(newProxy(t), index)
			first := startLoad(t, bulk, "run", nil)
			position, err := first.checkpoint(chunk.Slice(0, 1), chunk.Slice(1, 2))
			must(t, err)
			must(t, first.finish(chunk.Slice(2, 5)))

			must(t, startLoad(t, bulk, "run", position).finish(chunk.Slice(2, 4), chunk.Slice(4, 6)))
			wantDocuments(t, index, numbered(0, 6))
			must(t, startLoad(t, bulk, "run", nil).finish(chunk))
			wantDocuments(t, index, numbered(0, 6))
			must(t, startLoad(t, bulk, "another run", nil).finish(chunk))
			wantDocuments(t, index, slices.Repeat(numbered(0, 6), 2))
		})
	}
}

func TestBadLoadersAreRefused(t *testing.T) {
	t.Parallel()
	client := &elastic.Client{} // never called
	setup := loader.Setup{Schema: rows.NewSchema(entry.Field{Name: "id"})}
	for want, l := range map[string]elastic.Loader{
		`contain '#'`:             elastic.BulkIndex(client, "a#b"),
		`contain '*'`:             elastic.BulkIndex(client, "a*"),
		`contain ','`:             elastic.BulkIndex(client, "a,b"),
		`"_all" is not`:           elastic.BulkIndex(client, "_all"),
		`"" is not`:               elastic.BulkIndex(client, ""),
		"ChunkSize (0)":           elastic.BulkIndex(client, "a").ChunkSize(0),
		"must be positive":        elastic.BulkIndex(client, "a").Timeout(0),
		`"idd"`:                   elastic.BulkIndex(client, "a").ID(elastic.EntryID("idd")),
		"a delete needs an ID":    elastic.BulkIndex(client, "a").Delete(),
		"HashID needs an entry":   elastic.BulkIndex(client, "a").ID(elastic.HashID()),
		"Version needs an ID":     elastic.BulkIndex(client, "a").Version("id"),
		`"rout"`:                  elastic.BulkIndex(client, "a").Routing("rout"),
		`unknown field "mapping"`: elastic.BulkIndex(client, "a").Define(`{"mapping":{}}`),
		"neither Rebuild":         elastic.BulkIndex(client, "a").IndexFrom("id").Rebuild(),
		"the client is nil":       elastic.BulkIndex((*elastic.Client)(nil), "a"),
	} {
		_, err := l.Prepare(t.Context(), setup)
		wantError(t, err, want)
	}
}
