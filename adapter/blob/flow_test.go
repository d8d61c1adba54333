package blob

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/adapter/blob/blobtest"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

// table returns CSV with the ids from up to to.
func table(from, to int) string {
	var text strings.Builder
	text.WriteString("id,note,key\n")
	for id := from; id < to; id++ {
		fmt.Fprintf(&text, "%d,note %x,k/%d\n", id, id*2654435761, id%3)
	}
	return text.String()
}

func source(from, to int) flow.Flow {
	return flow.Extract(extractor.CSVFrom(strings.NewReader(table(from, to))))
}

func holds(t *testing.T, e extractor.Extractor, want string, options ...flow.Option) {
	t.Helper()
	var got strings.Builder
	_, err := flow.Extract(e).SortBy(expr.Col("id").Asc()).Load(loader.CSVTo(&got)).Run(t.Context(), options...)
	if err != nil || got.String() != want {
		t.Fatalf("%v has %d bytes, want %d: %v", e, got.Len(), len(want), err)
	}
}

func leavesNothingStaged(t *testing.T, s *store) {
	t.Helper()
	for _, o := range must(s.objects(t.Context(), "", "")) {
		if strings.Contains(o.Key, workspacePrefix) {
			t.Fatalf("%s is left", o.Key)
		}
	}
}

func TestEveryFormatGoesThereAndBack(t *testing.T) {
	s := Store(blobtest.Bucket(t, nil))
	for to, back := range map[loader.Loader]extractor.Extractor{
		new(loader.CSV("a.csv").Store(s)):                             extractor.CSV("a.csv").Store(s),
		new(loader.NDJSON("d/a.ndjson.zst").Store(s)):                 extractor.JSON("d/*.zst").Store(s),
		new(parquet.Write("a.parquet").Store(s)):                      parquet.Read("a.parquet").Store(s),
		new(loader.JSON("rotated").Store(s).MaxBytes(400_000)):        extractor.JSON("rotated").Store(s),
		new(parquet.Write("lake/by key").Store(s).PartitionBy("key")): parquet.Read("lake/by key").Store(s),
	} {
		must(source(5, 10).Load(to).Run(t.Context()))
		must(source(0, 20_000).Load(to).Run(t.Context(), flow.Partitions(2)))
		holds(t, back, table(0, 20_000), flow.Partitions(3))
	}
	leavesNothingStaged(t, s.(*store))
}

func TestModes(t *testing.T) {
	s := Store(blobtest.Bucket(t, nil))
	for _, path := range []string{"file", "folder/"} {
		load := source(0, 5).Load(loader.CSV(path).Store(s).FailIfExists())
		must(load.Run(t.Context()))
		if _, err := load.Run(t.Context()); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s gave %v", path, err)
		}
	}
	must(source(5, 9).Load(loader.CSV("folder/").Store(s).Append()).Run(t.Context()))
	holds(t, extractor.CSV("folder").Store(s), table(0, 9))
	for want, f := range map[string]flow.Flow{
		"end the path in a slash": source(0, 1).Load(loader.CSV("file").Store(s).Append()),
		"could delete":            source(0, 1).Load(loader.CSV("x").Store(s)).Load(loader.CSV("./x").Store(s)),
	} {
		if _, err := f.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSpill(t *testing.T) {
	var uploads atomic.Int64
	s := Store(blobtest.Bucket(t, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/spill/") {
			uploads.Add(1)
		}
		return next.RoundTrip(r)
	}))
	want := table(0, 30_000)
	holds(t, extractor.CSVFrom(strings.NewReader(want)), want, flow.SpillTo(s, "spill"), flow.MemoryLimit(1<<20))
	if leavesNothingStaged(t, s.(*store)); uploads.Load() == 0 {
		t.Error("nothing was spilled")
	}
}

func TestJobResumesAfterTheServerIsLost(t *testing.T) {
	var requests, lostAt atomic.Int64
	s := Store(blobtest.Bucket(t, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if n, at := requests.Add(1), lostAt.Load(); at > 0 && n >= at {
			if n == at { // it has its effect, and only the reply is lost
				if answer, err := next.RoundTrip(r); err == nil {
					_ = answer.Body.Close()
				}
			}
			return reply(http.StatusForbidden), nil
		}
		return next.RoundTrip(r)
	}))
	must(source(0, 400).Load(loader.CSV("in.csv").Store(s)).Run(t.Context()))
	in, random := flow.Extract(extractor.CSV("in.csv").Store(s)), rand.New(rand.NewPCG(1, 0))
	for name, load := range map[string]func(path string) (flow.Flow, extractor.Extractor){
		"file": func(path string) (flow.Flow, extractor.Extractor) {
			return in.Load(parquet.Write(path).Store(s).FailIfExists()), parquet.Read(path).Store(s)
		},
		"folder": func(path string) (flow.Flow, extractor.Extractor) {
			return in.SortBy(expr.Col("note").Asc()).Load(loader.CSV(path).Store(s).PartitionBy("key").Append()), extractor.CSV(path).Store(s)
		},
	} {
		var whole int64
		for i := range 9 {
			f, back := load(fmt.Sprint(name, i))
			options := []flow.Option{flow.Job(batch.InMemory(), "load", nil), flow.ChunkSize(100), flow.SpillTo(s, "spill")}
			if requests.Store(0); i > 0 {
				lostAt.Store(1 + random.Int64N(whole))
			}
			_, err := f.Run(t.Context(), options...)
			if lostAt.Store(0); i == 0 {
				whole = requests.Load()
			} else if err != nil {
				if _, err := f.Run(t.Context(), options...); err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
					t.Fatalf("%s %d: %v", name, i, err)
				}
			}
			holds(t, back, table(0, 400))
		}
	}
}
