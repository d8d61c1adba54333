package elastic_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

var errCrash = errors.New("crash")

// A crash fails a flow once, at its nth row, and counts the rows after that.
type crash struct {
	at   int64
	seen atomic.Int64
}

func (c *crash) once(r rows.Row) (rows.Row, error) {
	if c.seen.Add(1) == c.at {
		return r, errCrash
	}
	return r, nil
}

// interrupted runs a flow as a job until it crashes, and returns what runs it again.
func interrupted(t *testing.T, f flow.Flow) (restart func() (flow.Report, error)) {
	t.Helper()
	options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(4)}
	if _, err := f.Run(t.Context(), options...); !errors.Is(err, errCrash) {
		t.Fatalf("got %v, want the crash", err)
	}
	return func() (flow.Report, error) { return f.Run(t.Context(), options...) }
}

func linesOf(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return strings.Fields(string(text))
}

func change(t *testing.T, index string, lines ...string) {
	mustAsk(t, "POST", "/"+index+"/_bulk?refresh=true", strings.Join(lines, "\n")+"\n")
}

func TestPartitionsReadSlices(t *testing.T) {
	t.Parallel()
	want := numbered(0, 200)
	indices := newIndex(t, 3, "", want[:120]...) + "," + newIndex(t, 2, "", want[120:]...)
	inEachDialect(t, func(t *testing.T, dialect filter) {
		for _, n := range []int{2, 7} {
			p := newProxy(t, dialect)
			search := elastic.Search(p, indices).Size(19)
			equal(t, "documents", sorted(fetch(t, hits(search), flow.Partitions(n))), sorted(want))
			if sent := p.sent("search")[0]; !strings.Contains(sent, fmt.Sprintf(`"max":%d`, n)) || len(p.sent("open")) != 1 {
				t.Errorf("sent %s, want a slice of one snapshot", sent)
			}
			equal(t, "by a key", sorted(fetch(t, hits(search.ByKey("n")), flow.Partitions(n))), sorted(want))
			equal(t, "in order", fetch(t, hits(search.Body(byNumber)), flow.Partitions(n)), want)
		}
	})
}

func TestKeywordAsAKey(t *testing.T) {
	t.Parallel()
	var want []string
	for n := range 20 {
		want = append(want, fmt.Sprintf(`{"k":"é\",%02d"}`, 20-n))
	}
	p, out := newProxy(t), filepath.Join(t.TempDir(), "out.ndjson")
	search := elastic.Search(p, newIndex(t, 3, `"k":{"type":"keyword"}`, want...)).ByKey("k").Size(6)
	equal(t, "in partitions", sorted(fetch(t, hits(search), flow.Partitions(4))), sorted(want))
	restart := interrupted(t, hits(search.Body(`{"sort":{"k":"desc"}}`)).Map((&crash{at: 12}).once).Load(loader.NDJSON(out)))
	p.expire(t)
	report, err := restart()
	must(t, err)
	equal(t, "backwards, with a restart", linesOf(t, out), want)
	equal(t, "read", report.Counts.Read, 20)
}

func TestNextPageIsFetchedMeanwhile(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{})
	p := newProxy(t, on("search", func(c call, next func(call) answer) answer {
		close(asked)
		return next(c)
	}, 2))
	waiting := hits(elastic.Search(p, newIndex(t, 1, "", numbered(0, 4)...)).Size(2)).Map(func(r rows.Row) (rows.Row, error) {
		<-asked
		return r, nil
	})
	equal(t, "documents", sorted(fetch(t, waiting, flow.Workers(1))), numbered(0, 4))
}

func TestIdleSnapshotIsKeptAlive(t *testing.T) {
	t.Parallel()
	touched := make(chan struct{})
	once := sync.OnceFunc(func() { close(touched) })
	p := newProxy(t, on("search", func(c call, next func(call) answer) answer {
		defer once()
		return next(c)
	}))
	source, err := elastic.Search(p, newIndex(t, 1, "")).KeepAlive(time.Second).Open(t.Context(), nil)
	must(t, err)
	<-touched
	must(t, source.Close(t.Context()))
	wantText(t, p.sent("search")[0], `"keep_alive":"1000ms"`, `"size":0`)
}

func TestRestartGoesOnInTheSameSnapshot(t *testing.T) {
	t.Parallel()
	var want []string
	for n := range 30 {
		want = append(want, fmt.Sprintf(`{"n":%d}`, 9007199254740993+n))
	}
	for _, body := range []string{"", byNumber} {
		p, index, c := newProxy(t), newIndex(t, 3, "", want...), &crash{at: 16}
		out := filepath.Join(t.TempDir(), "out.ndjson")
		restart := interrupted(t, hits(elastic.Search(p, index).Body(body).Size(10)).Map(c.once).Load(loader.NDJSON(out)))
		change(t, index, `{"delete":{"_id":"29"}}`, `{"index":{}}`, `{"n":-1}`)
		c.at = 0
		c.seen.Store(0)
		report, err := restart()
		must(t, err)
		equal(t, "documents", sorted(linesOf(t, out)), want)
		equal(t, "read in all, and by the restart", []int64{report.Counts.Read, c.seen.Load()}, []int64{30, 16})
		equal(t, "snapshots", len(p.sent("open")), 1)
	}
}

func TestShardsAreReadAtOnceAndInOneOrder(t *testing.T) {
	t.Parallel()
	want, dir := numbered(0, 5500), t.TempDir()
	var first sync.WaitGroup
	first.Add(2)
	p := newProxy(t, on("search", func(c call, next func(call) answer) answer {
		first.Done()
		first.Wait() // neither is answered until both were sent
		return next(c)
	}, 1, 2))
	index := newIndex(t, 2, "", want...)
	whole, resumed := filepath.Join(dir, "whole.ndjson"), filepath.Join(dir, "resumed.ndjson")
	_, err := hits(elastic.Search(p, index)).Load(loader.NDJSON(whole)).Run(t.Context())
	must(t, err)
	equal(t, "documents", sorted(linesOf(t, whole)), sorted(want))

	_, err = interrupted(t, hits(elastic.Search(p, index)).Map((&crash{at: 3300}).once).Load(loader.NDJSON(resumed)))()
	must(t, err)
	equal(t, "documents after a restart", linesOf(t, resumed), linesOf(t, whole))
}

func TestSlicesOfAnyShardsGiveEachDocumentOnce(t *testing.T) {
	t.Parallel()
	want, p := numbered(0, 60), newProxy(t)
	index := newIndex(t, 5, "", want...)
	wantOnce(t, elastic.Search(p, index), want)

	routed := index + "-routed"
	mustAsk(t, "PUT", "/"+index+"/_alias/"+routed, `{"search_routing":"1,2"}`)
	some, err := read(t, elastic.Search(p, routed).Size(7))
	must(t, err)
	wantOnce(t, elastic.Search(p, routed), some)
}

func TestRestartInTheMiddleOfALargePage(t *testing.T) {
	t.Parallel()
	want, out := numbered(0, 2500), filepath.Join(t.TempDir(), "out.ndjson")
	search := elastic.Search(newProxy(t), newIndex(t, 2, "", want...)).Size(2400)
	_, err := interrupted(t, hits(search).Map((&crash{at: 1500}).once).Load(loader.NDJSON(out)))()
	must(t, err)
	equal(t, "documents", sorted(linesOf(t, out)), sorted(want))
}

func TestExpiredSnapshot(t *testing.T) {
	t.Parallel()
	// The crash comes after 14 rows are saved. Then one of those goes, and one that is still to come.
	changes := []string{`{"delete":{"_id":"11"}}`, `{"delete":{"_id":"20"}}`, `{"index":{}}`, `{"n":30}`}
	run := func(t *testing.T, configure func(elastic.Extractor) elastic.Extractor, target func(*proxy) loader.Loader) (flow.Report, error) {
		p, index := newProxy(t), newIndex(t, 3, "", numbered(0, 30)...)
		search := configure(elastic.Search(p, index).Body(byNumber).Size(10))
		restart := interrupted(t, hits(search).Map((&crash{at: 16}).once).Load(target(p)))
		equal(t, "snapshots left for the restart", p.expire(t), 1)
		change(t, index, changes...)
		return restart()
	}
	plain := func(s elastic.Extractor) elastic.Extractor { return s }
	now, goneOn := slices.Concat(numbered(0, 11), numbered(12, 20), numbered(21, 31)), slices.Concat(numbered(0, 20), numbered(21, 31))

	t.Run("goes on by a key", func(t *testing.T) {
		out := filepath.Join(t.TempDir(), "out.ndjson")
		_, err := run(t, func(s elastic.Extractor) elastic.Extractor { return s.ByKey("n") }, func(*proxy) loader.Loader { return loader.NDJSON(out) })
		must(t, err)
		equal(t, "documents", linesOf(t, out), goneOn)
	})
	t.Run("starts a file over", func(t *testing.T) {
		out := filepath.Join(t.TempDir(), "out.ndjson")
		report, err := run(t, plain, func(*proxy) loader.Loader { return loader.NDJSON(out) })
		must(t, err)
		equal(t, "documents", linesOf(t, out), now)
		equal(t, "read", report.Counts.Read, 29)
	})
	t.Run("writes an index again", func(t *testing.T) {
		dest := indexName(t)
		_, err := run(t, plain, func(p *proxy) loader.Loader { return elastic.BulkIndex(p, dest) })
		must(t, err)
		wantDocuments(t, dest, goneOn)
	})
	t.Run("starts a rebuild over", func(t *testing.T) {
		dest := indexName(t)
		_, err := run(t, plain, func(p *proxy) loader.Loader { return elastic.BulkIndex(p, dest).Rebuild() })
		must(t, err)
		wantDocuments(t, dest, now)
		equal(t, "indices", len(indicesOf(t, dest+"*")), 1)
	})
	t.Run("fails where rows would come twice", func(t *testing.T) {
		_, err := run(t, plain, func(*proxy) loader.Loader { return loader.NDJSONTo(new(strings.Builder)) })
		wantError(t, err, "has expired", "ByKey", "would get rows twice")
	})
}

func TestKeyDoesNotCarryOverToAnotherIndex(t *testing.T) {
	t.Parallel()
	p, index, out := newProxy(t), newIndex(t, 1, "", numbered(0, 20)...), filepath.Join(t.TempDir(), "out.ndjson")
	restart := interrupted(t, hits(elastic.Search(p, index).ByKey("n").Size(5)).Map((&crash{at: 12}).once).Load(loader.NDJSON(out)))
	mustAsk(t, "DELETE", "/"+index, "")
	change(t, index, `{"index":{}}`, `{"n":1}`)
	_, err := restart()
	must(t, err)
	equal(t, "documents", linesOf(t, out), numbered(1, 2))
}

func TestKeyThatIsNotUniqueFailsTheRun(t *testing.T) {
	t.Parallel()
	p := newProxy(t)
	index := newIndex(t, 1, "", `{"k":1,"most":1}`, `{"k":2,"most":2}`, `{"k":2}`, `{"k":3,"most":3}`)
	for _, size := range []int{2, 10} {
		_, err := read(t, elastic.Search(p, index).ByKey("k").Size(size))
		wantError(t, err, "is the field of ByKey unique")
	}
	_, err := read(t, elastic.Search(p, index).ByKey("most"))
	wantError(t, err, "missing from 1 of the documents")

	source, err := elastic.Search(p, index).ByKey("k").Size(2).Open(t.Context(), nil)
	must(t, err)
	cutter, err := source.Scan(t.Context(), extractor.Scan{})
	must(t, err)
	piece, err := cutter.Cut(t.Context(), extractor.Memory{})
	must(t, errors.Join(err, cutter.Close()))
	between, _ := extractor.Resume(piece, 1)
	_, err = source.Scan(t.Context(), extractor.Scan{From: between})
	wantError(t, err, "2 documents have the value 2")
	must(t, source.Close(t.Context()))
}

func TestChangedSearchIsNotResumed(t *testing.T) {
	t.Parallel()
	search := elastic.Search(newProxy(t), newIndex(t, 1, ""))
	source, err := search.Open(t.Context(), nil)
	must(t, err)
	state, err := source.(extractor.Resumable).State()
	must(t, err)
	_, err = search.Body(`{"query":{"match_none":{}}}`).Open(t.Context(), state)
	wantError(t, err, "the search differs")
	must(t, source.Close(t.Context()))
}

func TestRefreshShowsAcknowledgedWrites(t *testing.T) {
	t.Parallel()
	p, index := newProxy(t), newIndex(t, 1, "")
	mustAsk(t, "POST", "/"+index+"/_bulk", "{\"index\":{}}\n{\"n\":0}\n")
	wantOnce(t, elastic.Search(p, index), nil)
	wantOnce(t, elastic.Search(p, index).Refresh(), numbered(0, 1))
}

const childVariable = "ROWMILL_TEST_CHILD" // the server, the index and a folder

func inChildren(ctx context.Context) (*sqlrepo.Repository, batch.Job, error) {
	setting := strings.SplitN(os.Getenv(childVariable), " ", 3)
	es, err := elastic.Connect(ctx, setting[0])
	if err != nil {
		return nil, batch.Job{}, err
	}
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(setting[2], "jobs.db"))
	if err != nil {
		return nil, batch.Job{}, err
	}
	job, err := hits(elastic.Search(es, setting[1]).Size(7)).
		Map(func(r rows.Row) (rows.Row, error) { return r.With(entry.Int("pid", os.Getpid())), nil }).
		Load(loader.NDJSON(filepath.Join(setting[2], "out.ndjson"))).
		Job(flow.Job(repo, "job", nil), flow.Partitions(3), flow.Executor(batch.Processes(1)))
	return repo, job, err
}

func serveChild(ctx context.Context, _ string) (batch.Repository, batch.Job, error) {
	return inChildren(ctx)
}

func TestOtherProcessesJoinTheSnapshot(t *testing.T) {
	p, dir := newProxy(t), t.TempDir()
	t.Setenv(childVariable, fmt.Sprint(p, " ", newIndex(t, 3, "", numbered(0, 40)...), " ", dir))
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	repo, job, err := inChildren(t.Context())
	must(t, err)
	_, err = job.Run(t.Context(), repo, nil)
	must(t, errors.Join(err, repo.Close()))
	var got []string
	for _, line := range linesOf(t, filepath.Join(dir, "out.ndjson")) {
		document, pid, _ := strings.Cut(line, `,"pid":`)
		if got = append(got, document+"}"); pid == fmt.Sprint(os.Getpid(), "}") {
			t.Fatal("the launcher read a document itself")
		}
	}
	equal(t, "documents", sorted(got), sorted(numbered(0, 40)))
	equal(t, "snapshots opened and closed", []int{len(p.sent("open")), len(p.sent("close"))}, []int{1, 1})
}

func TestGeneratedIDsAreRefusedWhereARestartRenumbersRows(t *testing.T) {
	t.Parallel()
	p := newProxy(t)
	search := hits(elastic.Search(p, newIndex(t, 1, "", numbered(0, 3)...)))
	pipe := func() flow.Flow {
		return flow.Extract(extractor.JSONFrom(strings.NewReader(strings.Join(numbered(0, 3), "\n"))))
	}
	load := func(f flow.Flow, to elastic.Loader) error {
		_, err := f.Load(to).Run(t.Context(), flow.Job(batch.InMemory(), "load", nil))
		return err
	}
	dest := indexName(t)
	wantError(t, load(pipe(), elastic.BulkIndex(p, dest)), "set an ID")
	wantError(t, load(search.Distinct("n"), elastic.BulkIndex(p, dest)), "set an ID")
	must(t, load(pipe(), elastic.BulkIndex(p, dest).ID(elastic.EntryID("n"))))
	wantDocuments(t, dest, numbered(0, 3))
	must(t, load(pipe(), elastic.BulkIndex(p, indexName(t)).Rebuild()))
}
