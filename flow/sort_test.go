package flow_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// scored writes n documents, and returns their ids by descending score, with missing scores last.
func scored(t *testing.T, r *rand.Rand, n int) (flow.Flow, []int64) {
	t.Helper()
	var text strings.Builder
	order, scores, spread := make([]int64, n), make([]float64, n), 1+r.IntN(1<<r.IntN(20))
	for id := range n {
		switch order[id], scores[id] = int64(id), float64(r.IntN(spread))/2; r.IntN(10) {
		case 0:
			fmt.Fprintf(&text, "{\"id\":%d}\n", id)
			scores[id] = -1
		default:
			fmt.Fprintf(&text, "{\"score\":%v,\"id\":%d,\"pad\":%q}\n", scores[id], id, strings.Repeat("x", r.IntN(60)))
		}
	}
	slices.SortStableFunc(order, func(a, b int64) int { return cmp.Compare(scores[b], scores[a]) })
	return flow.Extract(extractor.JSON(write(t, "in.ndjson", text.String()))).SortBy(expr.Col("score").Desc()), order
}

func TestSortIsStableWhateverTheSettings(t *testing.T) {
	for seed := range uint64(16) {
		r := rand.New(rand.NewPCG(seed, 0))
		f, want := scored(t, r, 20+r.IntN(20_000))
		if r.IntN(3) == 0 {
			want = want[:1+r.IntN(1+len(want)>>r.IntN(12))%len(want)]
			f = f.Limit(len(want))
		}
		folder := t.TempDir()
		got := fetchIDs(t, f, flow.ChunkSize(50+r.IntN(5000)), flow.Workers(1+r.IntN(4)), flow.Partitions(1+r.IntN(3)),
			flow.MemoryLimit(1<<(18+r.IntN(10))), flow.SpillTo(storage.Local(), folder))
		if wantFiles(t, folder); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %d rows, want %d", seed, len(got), len(want))
		}
	}
}

func TestSortRestartsOnEitherSide(t *testing.T) {
	source := flow.Extract(extractor.CSV(write(t, "in.csv", "id\n3\n1\n6\n2\n5\n4\n")))
	out, folder := filepath.Join(t.TempDir(), "out.csv"), t.TempDir()
	options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(2), flow.SpillTo(storage.Local(), folder)}
	work := new(meter)
	run := func(before, after int64) (flow.Report, error) {
		return source.Map(failOn(before)).SortBy(expr.Col("id").Asc()).Map(failOn(after)).Rows(work).Load(loader.CSV(out)).Run(t.Context(), options...)
	}
	for _, failing := range [][2]int64{{5, 0}, {3, 3}} {
		if _, err := run(failing[0], failing[1]); !errors.Is(err, errBoom) {
			t.Fatal(err)
		}
	}
	report, err := run(4, 1) // both are behind their checkpoints
	if c := report.Counts; err != nil || read(t, out) != "id\n1\n2\n3\n4\n5\n6\n" || c.Read != 6 || c.Written != 6 || c.Filtered != 0 {
		t.Fatalf("%+v, %v", c, err)
	}
	wantFiles(t, folder)
}

func TestDamagedSpillFileIsAnError(t *testing.T) {
	folder := t.TempDir()
	options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.SpillTo(storage.Local(), folder)}
	f := ids(9).SortBy(expr.Col("id").Desc())
	if _, err := f.Map(failOn(1)).Run(t.Context(), options...); !errors.Is(err, errBoom) {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(folder, ".rowmill-*", "[A-Z2-7]*"))
	data := []byte(read(t, files[0]))
	data[len(data)/2]++
	if err := os.WriteFile(files[0], data, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := f.Map(failOn(0)).Run(t.Context(), options...)
	wantError(t, err, "is damaged")
}

func TestNoKeyIsTakenForTheSortsOwn(t *testing.T) {
	const document = `{"id":1,"\u0000rowmill\u0000key":2,"rowmill key":3}`
	job := flow.Job(batch.InMemory(), "job", nil) // which sends the rows through a file
	if got := ndjson(t, documents(document).SortBy(expr.Col("id").Asc()), job); got != document+"\n" {
		t.Errorf("got %s", got)
	}
}
