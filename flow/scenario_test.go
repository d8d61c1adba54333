package flow_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
	"github.com/rowmill/rowmill/transformer"
)

// A scenario is a job with all that makes a restart hard: quoted line breaks, multi-byte text,
// late keys, rows that fail in every phase, and three targets.
type scenario struct {
	Dir        string
	Format     string // of the source
	Records    int
	ChunkSize  int
	Partitions int
	Holding    bool // the rows go on through a join, a group-by, a window and a sort
}

func (s scenario) source() string { return filepath.Join(s.Dir, "source."+s.Format) }

func (s scenario) out(name string) string { return filepath.Join(s.Dir, "out", name) }

func (s scenario) create(t *testing.T) scenario {
	t.Helper()
	s.Dir = t.TempDir()
	var text strings.Builder
	if s.Format == "csv" {
		text.WriteString("id,note,share\n")
	}
	for id := range s.Records {
		note := []string{"żółć", "東京\n\n\"x\",", "plain"}[id%3]
		switch {
		case id%17 == 16:
			text.WriteString("{malformed,1,2,3\n")
		case s.Format == "csv":
			fmt.Fprintf(&text, "%d,\"%s\",%d\n", id, strings.ReplaceAll(note, `"`, `""`), id%11)
		case id > s.Records*2/3:
			fmt.Fprintf(&text, "{\"id\":%d,\"late\":true,\"note\":%q,\"share\":%d}\n", id, note, id%11)
		default:
			fmt.Fprintf(&text, "{\"id\":%d,\"note\":%q,\"share\":%d}\n", id, note, id%11)
		}
	}
	if err := os.WriteFile(s.source(), []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(s.out(""), 0o700); err != nil {
		t.Fatal(err)
	}
	return s
}

// meter is a transformer that counts the rows that reach it.
type meter struct{ rows atomic.Int64 }

func (*meter) String() string { return "meter" }

func (m *meter) Bind(in rows.Schema) (transformer.Operator, error) {
	return transformer.Operator{Schema: in, Parallel: true, Pure: true, Apply: func(_ context.Context, in rows.Rows, out transformer.Output) error {
		m.rows.Add(int64(in.Len()))
		return out.Emit(in)
	}}, nil
}

func (s scenario) flow(store storage.Store, work *meter) flow.Flow {
	var source extractor.Extractor = extractor.JSON(s.source()).Store(store)
	if s.Format == "csv" {
		source = extractor.CSV(s.source()).Store(store)
	}
	f := flow.Extract(source).Rows(work).
		With("part", expr.Lit(100).Div(expr.Col("share"))).
		Load(loader.CSV(s.out("all.csv")).Store(store))
	if s.Holding {
		f = throughHoldingCalls(f, flow.Extract(source))
	}
	return f.Filter(expr.Col("id").Mod(2).Eq(0)).
		Load(loader.JSON(s.out("even.json")).Store(store))
}

func (s scenario) run(ctx context.Context, store storage.Store, repo batch.Repository, work *meter, more ...flow.Option) (flow.Report, error) {
	return s.flow(store, work).Run(ctx, append(more,
		flow.Job(repo, "job", nil), flow.ChunkSize(s.ChunkSize), flow.Partitions(s.Partitions), flow.SpillTo(store, s.out("")),
		flow.Skip(int64(s.Records), loader.NDJSON(s.out("rejects.ndjson")).Store(store)))...)
}

// outputs returns the visible files, and the names of the hidden ones.
func (s scenario) outputs(t *testing.T) (files map[string]string, hidden []string) {
	t.Helper()
	entries, err := os.ReadDir(s.out(""))
	if err != nil {
		t.Fatal(err)
	}
	files = map[string]string{}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") {
			hidden = append(hidden, e.Name())
		} else {
			files[e.Name()] = strings.ReplaceAll(read(t, s.out(e.Name())), s.Dir, "")
		}
	}
	return files, hidden
}

// An outcome is what an undisturbed run of a scenario gives.
type outcome struct {
	files  map[string]string
	counts batch.Counts
}

func (s scenario) undisturbed(t *testing.T) outcome {
	t.Helper()
	s.Partitions, s.ChunkSize = 1, s.Records
	s = s.create(t)
	report, err := s.run(t.Context(), storage.Local(), batch.InMemory(), new(meter))
	if err != nil {
		t.Fatal(err)
	}
	files, _ := s.outputs(t)
	c := report.Counts
	if s.Holding {
		checkHeld(t, s, files["even.json"])
	} else if len(files) != 3 || c.ReadSkipped == 0 || c.ProcessSkipped == 0 || c.Read+c.ReadSkipped != int64(s.Records) ||
		strings.Count(files["rejects.ndjson"], "\n") != int(c.Skipped) || c.Written != 2*(c.Read-c.ProcessSkipped)-c.Filtered {
		t.Fatalf("the counts %+v do not add up, or a file is missing from %q", c, slices.Collect(maps.Keys(files)))
	}
	return outcome{files, rowCounts(c)}
}

func rowCounts(c batch.Counts) batch.Counts {
	c.Commits, c.Rollbacks = 0, 0
	return c
}

// checkWhole fails unless every file that shows is complete.
func (want outcome) checkWhole(t *testing.T, s scenario, when string) {
	t.Helper()
	files, _ := s.outputs(t)
	for name, content := range files {
		if content != want.files[name] {
			t.Fatalf("%s: %s differs:\n got %.600q\nwant %.600q", when, name, content, want.files[name])
		}
	}
}

func (want outcome) check(t *testing.T, s scenario, report flow.Report, when string) {
	t.Helper()
	want.checkWhole(t, s, when)
	if files, hidden := s.outputs(t); len(files) != len(want.files) || hidden != nil {
		t.Fatalf("%s: there are %d files, and the leftovers %q", when, len(files), hidden)
	}
	if got := rowCounts(report.Counts); got != want.counts {
		t.Fatalf("%s: counts\n got %+v\nwant %+v", when, got, want.counts)
	}
}

// committedReads returns how many rows the repository says were read.
func committedReads(t *testing.T, repo batch.Repository) (n int64) {
	t.Helper()
	instances, err := repo.Instances(t.Context(), "job")
	if err != nil {
		t.Fatal(err)
	}
	for _, instance := range instances {
		records, err := repo.Load(t.Context(), batch.Query{Instance: instance.ID, Descendants: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range records {
			n += record.Counts.Read
		}
	}
	return n
}
