package spread_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// remote runs each partition as a worker would: from its address and the repository alone.
type remote struct {
	repo batch.Repository
	job  batch.Job
	last int // how many partitions the latest step had
}

func (r *remote) Handle(ctx context.Context, tasks []*batch.Task) error {
	r.last = len(tasks)
	for _, task := range tasks {
		if err := batch.RunPartition(ctx, r.repo, r.job, task.Address); err != nil {
			task.Fail(err)
		}
	}
	return nil
}

// newRemote returns a handler for f, and the options of a job that spills to dir.
func newRemote(t *testing.T, f flow.Flow, dir string, more ...flow.Option) (*remote, []flow.Option) {
	t.Helper()
	repo, err := sqlite.OpenRepository(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	expect.Is(t, err, nil)
	t.Cleanup(func() { _ = repo.Close() })
	options := append([]flow.Option{
		flow.Job(repo, "job", nil), flow.Partitions(4), flow.MemoryLimit(4 << 20), flow.SpillTo(storage.Local(), dir),
	}, more...)
	job, err := f.Job(options...)
	expect.Is(t, err, nil)
	return &remote{repo: repo, job: job}, options
}

func generate(t *testing.T, name, header string, n int, line func(i int) string) string {
	t.Helper()
	text := []byte(header)
	for i := range n {
		text = append(text, line(i)+"\n"...)
	}
	path := filepath.Join(t.TempDir(), name)
	expect.Is(t, os.WriteFile(path, text, 0o600), nil)
	return path
}

func orders(t *testing.T) flow.Flow {
	return flow.Extract(extractor.CSV(generate(t, "orders.csv", "id,customer,total\n", 20_000, func(i int) string {
		return fmt.Sprintf("%d,%d,%d", i, i*7919%3001, i%97)
	})))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	expect.Is(t, err, nil)
	return string(text)
}

func rowCounts(c batch.Counts) batch.Counts {
	c.Commits = 0
	return c
}

func TestResultsAreThoseOfOneMachine(t *testing.T) {
	orders := orders(t)
	customers := flow.Extract(extractor.CSV(generate(t, "customers.csv", "customer,name\n", 4000, func(i int) string {
		return fmt.Sprintf("%d,name %d", 500+i%3500, i)
	})))
	documents := flow.Extract(extractor.JSON(generate(t, "documents.ndjson", "", 1500, func(i int) string {
		return fmt.Sprintf(`{"rank":%d,"key%d":%s}`, i*31%101, i, []string{"null", "1", `"a"`}[i%3])
	})))
	on, total := flow.On("customer"), expr.Col("total")
	for _, c := range []struct {
		name  string
		flow  flow.Flow
		parts int // at least, in the last step; 1 means exactly
	}{
		{"sort", orders.SortBy(total.Desc()), 4},
		{"group", orders.GroupBy("customer").Aggregate(total.Sum().As("sum")), 4},
		{"one group", orders.Aggregate(total.Sum().As("sum")), 1},
		{"no rows", orders.Filter(total.Lt(0)).SortBy(total.Asc()), 1},
		{"count of groups", orders.Distinct("customer").Aggregate(expr.Count().As("n")), 1},
		{"distinct", orders.Distinct("customer", "total"), 4},
		{"window", orders.Window(flow.Over("customer"), total.Max().As("most")), 4},
		{"join", orders.Join(customers, on), 2},
		{"left join", orders.LeftJoin(customers, on), 2},
		{"anti join", orders.AntiJoin(customers, on), 2},
		{"full join", orders.FullJoin(customers, on), 4},
		{"join to a larger side", customers.Join(orders, on), 4},
		{"union", orders.Union(customers), 4},
		{"sparse documents", documents.SortBy(expr.Col("rank").Asc()), 4},
		{"limit", orders.SortBy(total.Desc()).Limit(7000), 1},
		{"batches", orders.Rebatch(300), 1},
		{"unique", orders.Unique("id"), 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			out := filepath.Join(dir, "out.ndjson")
			f := c.flow.Load(loader.NDJSON(out))
			alone, err := f.Run(t.Context())
			expect.Is(t, err, nil)
			want := read(t, out)
			expect.Is(t, os.Remove(out), nil)

			handler, options := newRemote(t, f, dir)
			spread, err := f.Run(t.Context(), append(options, flow.Handler(handler))...)
			expect.Is(t, err, nil)
			if read(t, out) != want {
				t.Error("the results differ")
			}
			expect.Equal(t, rowCounts(spread.Counts), rowCounts(alone.Counts))
			if handler.last < c.parts || c.parts == 1 && handler.last > 1 {
				t.Errorf("the last step had %d partitions, want %d", handler.last, c.parts)
			}
			left, err := os.ReadDir(dir)
			expect.Is(t, err, nil)
			expect.Equal(t, len(left), 1)
		})
	}
}

func TestPartsResumeWithoutTheHandlerAndKeepTheirPlaces(t *testing.T) {
	dir, broken := t.TempDir(), true
	out, rejects := filepath.Join(dir, "out.csv"), filepath.Join(dir, "rejects.csv")
	f := orders(t).SortBy(expr.Col("id").Desc()).Map(func(r rows.Row) (rows.Row, error) {
		switch id, _ := rows.Value[int64](r, "id"); {
		case id == 123:
			return r, fmt.Errorf("bad row %d", id)
		case id == 5100 && broken:
			return r, os.ErrClosed
		}
		return r, nil
	}).Load(loader.CSV(out))
	skip := []flow.Option{flow.Skip(1, loader.CSV(rejects)), flow.SkipIf(func(err error) bool { return strings.Contains(err.Error(), "bad row") })}
	handler, options := newRemote(t, f, dir, append(skip, flow.ChunkSize(700))...)
	_, err := f.Run(t.Context(), append(options, flow.Handler(handler))...)
	expect.Says(t, err, "partition2")

	broken = false
	_, err = f.Run(t.Context(), options...)
	expect.Is(t, err, nil)
	got := read(t, out) + read(t, rejects)
	_, err = f.Run(t.Context(), skip...)
	expect.Is(t, err, nil)
	if got != read(t, out)+read(t, rejects) {
		t.Error("the results or the rejects differ")
	}
}

func TestWorkerWithAnotherSpillFolderIsRefused(t *testing.T) {
	f := orders(t).Distinct("total").Load(loader.CSV(filepath.Join(t.TempDir(), "out.csv")))
	handler, options := newRemote(t, f, t.TempDir())
	_, err := f.Run(t.Context(), append(options, flow.Handler(handler), flow.SpillTo(storage.Local(), t.TempDir()))...)
	expect.Says(t, err, "is not the launcher's; give both the same shared or object storage with flow.SpillTo")
}
