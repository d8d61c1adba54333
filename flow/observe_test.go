package flow_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A progressLog keeps what each step of a flow says of itself at each commit.
type progressLog struct {
	mu   sync.Mutex
	seen map[string][]batch.Progress
}

func (l *progressLog) option(t *testing.T) flow.Option {
	l.seen = map[string][]batch.Progress{}
	return flow.Observe(func(ctx context.Context, a *batch.Activity) batch.Observation {
		return batch.Observation{Commit: func(batch.Counts) {
			p, err := a.Progress(ctx)
			if err != nil {
				t.Error(err)
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			l.seen[p.Name] = append(l.seen[p.Name], p)
		}}
	})
}

// follows checks that the share that is done keeps close to the share of the rows that are read.
func (l *progressLog) follows(t *testing.T, step string, total int64, within float64) {
	t.Helper()
	if len(l.seen[step]) < 3 {
		t.Fatalf("%s made %d commits", step, len(l.seen[step]))
	}
	for _, p := range l.seen[step] {
		if want := float64(max(p.Counts.Read, p.Counts.Written)) / float64(total); !p.Known || math.Abs(p.Done-want) > within {
			t.Errorf("%s: got %+v, want %.2f done", step, p, want)
		}
	}
}

func TestProgressFollowsTheSourceAcrossARestart(t *testing.T) {
	const n = 40_000
	random := rand.New(rand.NewPCG(1, 0))
	text := linesOf("id,noise\n", n, func(i int) string {
		return fmt.Sprintf("%d,x%016x%016x%016x", n+i, random.Uint64(), random.Uint64(), random.Uint64())
	})
	in := write(t, "in.csv", text)
	source, dir := flow.Extract(extractor.CSV(in)), t.TempDir()
	gz, pq, markup := filepath.Join(dir, "a.csv.gz"), filepath.Join(dir, "a.parquet"), filepath.Join(dir, "a.xml")
	if _, err := source.Load(loader.CSV(gz)).Load(parquet.Write(pq)).Load(xml.Write(markup)).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		f      flow.Flow
		within float64
	}{
		"CSV": {source, 0.01}, "gzip": {flow.Extract(extractor.CSV(gz)), 0.3}, "memory": {ids(n), 0.001},
		"Parquet": {flow.Extract(parquet.Read(pq)), 0.001}, "XML": {flow.Extract(xml.Read(markup)), 0.3},
	} {
		t.Run(name, func(t *testing.T) {
			var seen progressLog
			repo, out := batch.InMemory(), loader.NDJSON(filepath.Join(t.TempDir(), "out"))
			options := []flow.Option{flow.Job(repo, "job", nil), flow.ChunkSize(4000)}
			stop := flow.Observe(func(ctx context.Context, a *batch.Activity) batch.Observation {
				return batch.Observation{Commit: func(batch.Counts) {
					if p, _ := a.Progress(ctx); p.Counts.Read >= n/2 {
						_ = batch.Stop(ctx, repo, "job", nil)
					}
				}}
			})
			if _, err := c.f.Load(out).Run(t.Context(), append(options, seen.option(t), stop)...); !errors.Is(err, batch.ErrStopped) {
				t.Fatal(err)
			}
			seen.follows(t, "step1", n, c.within)
			if _, err := c.f.Load(out).Run(t.Context(), append(options, seen.option(t))...); err != nil {
				t.Fatal(err)
			}
			seen.follows(t, "step1", n, c.within)
		})
	}
}

func TestProgressOfPartitionsSortsAndStartOvers(t *testing.T) {
	run := func(f flow.Flow, more ...flow.Option) *progressLog {
		var seen progressLog
		more = append(more, seen.option(t), flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(5000))
		if _, err := f.Load(loader.CSV(filepath.Join(t.TempDir(), "out"))).Run(t.Context(), more...); err != nil {
			t.Fatal(err)
		}
		return &seen
	}
	const n = 60_000
	in := flow.Extract(extractor.CSV(write(t, "in.csv", linesOf("id,pad\n", n-1, func(i int) string { return fmt.Sprintf("%d,%s", n+i, strings.Repeat("x", 20)) })+"misfit,x\n")))
	run(in, flow.Partitions(2)).follows(t, "partition1", n/2, 0.15)
	run(in).follows(t, "step1.2", n, 0.02)
	run(ids(n).SortBy(expr.Col("id").Desc())).follows(t, "step2", n, 0.001)
	run(ids(n).Limit(n/2)).follows(t, "step1", n/2, 0.15)
}

func TestLogHasNoParameters(t *testing.T) {
	var out bytes.Buffer
	logger := slog.New(slog.NewJSONHandler(&out, nil))
	_, err := ids(5).Map(failOn(3)).Load(&loader.Memory{}).Run(t.Context(), flow.Log(logger), flow.Job(batch.InMemory(), "nightly", batch.Params{"token": "hunter2"}))
	var got []string
	for line := range strings.Lines(out.String()) {
		var r struct{ Level, Msg, Job, Step string }
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		got = append(got, strings.TrimSpace(fmt.Sprintln(r.Level, r.Job, r.Msg, r.Step)))
	}
	want := []string{
		"INFO nightly job started", "INFO nightly step started flow", "INFO nightly step started flow/step1",
		"WARN nightly step failed flow/step1", "WARN nightly step failed flow", "ERROR nightly job failed",
	}
	if err == nil || !slices.Equal(got, want) || strings.Contains(out.String(), "hunter2") {
		t.Errorf("%v:\n%s", err, &out)
	}
}

func TestNothingIsPrintedUnasked(t *testing.T) {
	const marker = "ROWMILL_TEST_SILENT"
	if dir := os.Getenv(marker); dir != "" {
		slog.SetLogLoggerLevel(slog.LevelDebug)
		f := ids(100).Map(failOn(50)).SortBy(expr.Col("id").Asc()).Load(loader.CSV(filepath.Join(dir, "out")))
		_, failure := f.Run(t.Context(), flow.Partitions(2))
		if _, err := f.Run(t.Context(), flow.Skip(1, &loader.Memory{})); err != nil || failure == nil {
			t.Fatal(err, failure)
		}
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNothingIsPrintedUnasked$")
	child.Env = append(os.Environ(), marker+"="+t.TempDir(), "GOCOVERDIR="+t.TempDir())
	out, err := child.CombinedOutput()
	if printed, _, _ := strings.Cut(string(out), "coverage:"); err != nil || printed != "PASS\n" {
		t.Errorf("%v: it printed %q", err, out)
	}
}

func TestLeftoversNameWhatIsStaged(t *testing.T) {
	dir, spill := t.TempDir(), t.TempDir()
	repo, err := sqlite.OpenRepository(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = repo.Close() }()
	f := ids(10).SortBy(expr.Col("id").Asc()).Map(failOn(7)).Load(loader.CSV(filepath.Join(dir, "out.csv")))
	if _, err := f.Run(t.Context(), flow.Job(repo, "job", nil), flow.SpillTo(storage.Local(), spill)); err == nil {
		t.Fatal("it did not fail")
	}
	if err := batch.Abandon(t.Context(), repo, "job", nil); err != nil {
		t.Fatal(err)
	}
	latest, err := batch.Latest(t.Context(), repo, "")
	if err != nil || len(latest[0].Leftovers) != 2 {
		t.Fatal(latest, err)
	}
	wantFiles(t, dir, filepath.Base(latest[0].Leftovers[0].Folder))
	_, id, _ := strings.Cut(strings.TrimSuffix(latest[0].Leftovers[1].Text, " in their names"), spill+" with ")
	if found, err := filepath.Glob(filepath.Join(spill, "*"+id+"*")); id == "" || len(found) != 1 {
		t.Errorf("%q names %v: %v", latest[0].Leftovers[1], found, err)
	}
}

func TestReportTimesEachStage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(r rows.Row) (rows.Row, error) { time.Sleep(time.Second); return r, nil }
		report, err := ids(4).Map(slow).Filter(expr.Col("id").Gt(1)).Load(&loader.Memory{}).Run(t.Context())
		var times []time.Duration
		for _, s := range report.Stages {
			times = append(times, s.Time)
		}
		if err != nil || !slices.Equal(times, []time.Duration{0, 4 * time.Second, 0, 0}) {
			t.Fatal(times, err)
		}
		checkPrinted(t, report.Explain(), `
stage           in  out  filtered  written  time  share
Extract(rows)         4                       0s     0%
Map(func)        4    4                       4s   100%
Filter(id > 1)   4    3         1             0s     0%
Load(memory)     3    3                  3    0s     0%
read 4, wrote 3, filtered 1 in 4s`)
		if got := report.Diagram(); !strings.Contains(got, `s1["Map(func)<br>4 rows, 4s"]`+"\n  s0 --> s1\n") {
			t.Errorf("got\n%s", got)
		}
		report.Stages, report.Counts.Commits = report.Stages[1:3], 0
		encoded, err := json.Marshal(report)
		want := `{"counts":{"read":4,"written":3,"filtered":1},"stages":[{"call":"Map(func)","inputs":[0],"in":4,"out":4,"time":4000000000},` +
			`{"call":"Filter(id \u003e 1)","inputs":[1],"in":4,"out":3,"filtered":1,"time":0}],"elapsed":4000000000}`
		if err != nil || string(encoded) != want {
			t.Errorf("%v: got %s", err, encoded)
		}
	})
}

func TestDiagramKeepsLabelsText(t *testing.T) {
	text, err := ids(1).With("\"]\n<b>`#x;%%", expr.Lit(1)).Diagram(t.Context())
	if want := `s1["With(#34;#92;#34;#93;#92;n#60;b#62;#96;#35;x#59;#37;#37;#34;, 1)"]`; err != nil || !strings.Contains(text, want) {
		t.Errorf("%v: got\n%s", err, text)
	}
}

func ExampleFlow_Diagram() {
	orders := flow.Extract(extractor.CSVFrom(strings.NewReader("id,city,total\n1,Oslo,5\n")))
	text, err := orders.Filter(expr.Col("total").Eq(5)).Select("city").Diagram(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
	// Output:
	// flowchart TD
	//   s0[("Extract(CSV(#60;reader#62;))<br>columns#58; city, total<br>where#58; total = 5")]
	//   s1["Filter(total = 5)"]
	//   s0 --> s1
	//   s2["Select(#34;city#34;)"]
	//   s1 --> s2
	//   s3["Fetch()"]
	//   s2 --> s3
}

func ExampleReport_Explain() {
	orders := flow.Extract(extractor.CSVFrom(strings.NewReader("id,total\n1,5\n2,50\n")))
	report, err := orders.Filter(expr.Col("total").Gt(10)).Load(&loader.Memory{}).Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	report.Elapsed = 0 // the times differ from run to run
	for i := range report.Stages {
		report.Stages[i].Time = 0
	}
	fmt.Print(report.Explain())
	// Output:
	// stage                   in  out  filtered  written  time  share
	// Extract(CSV(<reader>))        2                       0s     0%
	// Filter(total > 10)       2    1         1             0s     0%
	// Load(memory)             1    1                  1    0s     0%
	// read 2, wrote 1, filtered 1 in 0s
}

func ExampleLog() {
	brief := func(_ []string, a slog.Attr) slog.Attr {
		if !slices.Contains([]string{"msg", "step", "written"}, a.Key) {
			return slog.Attr{}
		}
		return a
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: brief}))
	orders := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n2\n")))
	if _, err := orders.Load(&loader.Memory{}).Run(context.Background(), flow.Log(logger)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// msg="job started"
	// msg="step started" step=flow
	// msg="step started" step=flow/step1
	// msg="step completed" step=flow/step1 written=2
	// msg="step completed" step=flow written=2
	// msg="job completed" written=2
}
