package join_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

func csvFile(t *testing.T, header string, n int, line func(i int) string) flow.Flow {
	t.Helper()
	lines := []string{header}
	for i := range n {
		lines = append(lines, line(i))
	}
	path := filepath.Join(t.TempDir(), "in.csv")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return flow.Extract(extractor.CSV(path))
}

func TestAWrongGuessOnEitherSideStartsOver(t *testing.T) {
	const n = 400_000
	late := csvFile(t, "k", n, func(i int) string { return []string{fmt.Sprint(1000 + i), "2.5"}[i/(n-1)] })
	few := csvFile(t, "k,name", 2, func(i int) string { return []string{"1001,whole", "2.5,fraction"}[i] })
	for _, f := range []flow.Flow{late.Join(few, flow.On("k")), few.Join(late, flow.On("k"))} {
		if got := strings.Join(fetch(t, f), ", "); got != "k=1001 name=whole, k=2.5 name=fraction" {
			t.Errorf("got %s", got)
		}
	}
}

// The flow has all that shares a step with a join: loads on both sides and after it,
// rows that fail on both sides and after it, a fan-out, and a second join.
func TestFailingEachCallAroundAJoin(t *testing.T) {
	own := csvFile(t, "k,l", 12, func(i int) string { return fmt.Sprint(i%5, ",", i) })
	other := csvFile(t, "k,r", 9, func(i int) string { return fmt.Sprint(1+i%3, ",", i) })
	failsAt := func(name string, value int) expr.Expr { return expr.Lit(1).Div(expr.Col(name).Sub(value)).IsNotNull() }
	names := []string{"left.csv", "right.csv", "joined.csv", "rejects.csv"}
	run := func(dir string, repo batch.Repository, n int64, memory flow.Option) (flow.Report, string, error) {
		hook := failing(n, new(atomic.Int64))
		store := hook.Store(storage.Local())
		to := func(i int) loader.Loader { return loader.CSV(filepath.Join(dir, names[i])).Store(store) }
		report, err := own.Filter(failsAt("l", 1)).Load(to(0)).
			LeftJoin(other.Filter(failsAt("r", 4)).Load(to(1)), flow.On("k")).
			SemiJoin(own.Limit(4), flow.On("k")).Filter(failsAt("r", 8)).Load(to(2)).
			Run(t.Context(), flow.Job(hook.Repository(repo), "job", nil), flow.ChunkSize(5), flow.Workers(1),
				flow.Skip(100, to(3)), flow.SpillTo(store, dir), memory)
		var text []byte
		for _, name := range names[:3] {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			text = append(text, content...)
		}
		report.Counts.Commits, report.Counts.Rollbacks = 0, 0
		return report, string(text), err
	}
	want, wantText, err := run(t.TempDir(), batch.InMemory(), 0, memories[0])
	// 11 and 8 rows come in. Keys 0 to 3 stay, and give 3, 2*3, 2*2 and 2*3 rows, of which 3 and 2 go.
	if c := want.Counts; err != nil || c.Read != 12+9+4 || c.Skipped != 1+1+2 || c.Written != 11+8+14 {
		t.Fatalf("the counts are %+v: %v\n%s", c, err, wantText)
	}
	for n := int64(1); ; n++ {
		dir, repo := t.TempDir(), batch.InMemory()
		if _, _, err := run(dir, repo, n, memories[n/2%2]); err == nil {
			break
		} else if !errors.Is(err, errInjected) {
			t.Fatalf("call %d: %v", n, err)
		}
		got, text, err := run(dir, repo, 0, memories[n%2])
		if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) || text != wantText || got.Counts != want.Counts {
			t.Fatalf("call %d: %v\n got %+v\n%s\nwant %+v\n%s", n, err, got.Counts, text, want.Counts, wantText)
		}
		if files := filesIn(t, dir); len(files) != len(names) {
			t.Fatalf("call %d: the files are %q", n, files)
		}
	}
}
