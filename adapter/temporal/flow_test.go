package temporal_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/blob"
	"github.com/rowmill/rowmill/adapter/blob/blobtest"
	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

const orderCount = 2400

func writeOrders(t *testing.T, dir string) flow.Flow {
	t.Helper()
	text := []byte("id,customer,total\n")
	for i := range orderCount {
		text = fmt.Appendf(text, "%d,%d,%d\n", i, i*7919%211, i%97)
	}
	expect.Is(t, os.WriteFile(filepath.Join(dir, "orders.csv"), text, 0o600), nil)
	return ordersIn(dir)
}

func ordersIn(dir string) flow.Flow {
	return flow.Extract(extractor.CSV(filepath.Join(dir, "orders.csv")))
}

func revenue(orders flow.Flow) flow.Flow {
	return orders.GroupBy("customer").Aggregate(expr.Col("total").Sum().As("revenue"), expr.Count().As("orders"))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	expect.Is(t, err, nil)
	return string(text)
}

func rowCounts(c batch.Counts) batch.Counts {
	c.Commits, c.Rollbacks = 0, 0
	return c
}

func (c *cluster) options(more ...flow.Option) []flow.Option {
	return append([]flow.Option{
		flow.Job(c.repo, "job", nil), flow.Partitions(3), flow.Handler(c.handler()), flow.SpillTo(storage.Local(), c.t.TempDir()),
	}, more...)
}

// launch runs f, with two workers that were built from served.
func (c *cluster) launch(f, served flow.Flow, more ...flow.Option) (flow.Report, error) {
	options := c.options(more...)
	job, err := served.Job(options...)
	expect.Is(c.t, err, nil)
	c.serve(c.repo, 1, job)
	c.serve(c.repo, 1, job)
	return f.Run(c.t.Context(), options...)
}

// matchesLocal checks that f gives the same rows and counts on the cluster as here,
// and returns how many partitions its first step had.
func (c *cluster) matchesLocal(f flow.Flow) (partitions int) {
	t := c.t
	t.Helper()
	out := filepath.Join(t.TempDir(), "out.csv")
	f = f.Load(loader.CSV(out))
	local, err := f.Run(t.Context())
	expect.Is(t, err, nil)
	want := read(t, out)
	expect.Is(t, os.Remove(out), nil)
	spread, err := c.launch(f, f)
	expect.Is(t, err, nil)
	expect.Equal(t, read(t, out), want)
	expect.Equal(t, rowCounts(spread.Counts), rowCounts(local.Counts))
	return c.firstPartitions()
}

func (c *cluster) firstPartitions() int {
	runs, err := batch.History(c.t.Context(), c.repo, "job")
	expect.Is(c.t, err, nil)
	return len(runs[0].Step("flow").Step("step1").Steps)
}

func TestBarriersExchangeThroughASharedFolder(t *testing.T) {
	c := newCluster(t)
	orders := writeOrders(t, t.TempDir())
	f := orders.Distinct("customer", "total").Join(revenue(orders), flow.On("customer")).SortBy(expr.Col("revenue").Desc())
	expect.Equal(t, c.matchesLocal(f), 3)
}

func TestLimitHoldsAcrossWorkers(t *testing.T) {
	c := newCluster(t)
	c.matchesLocal(writeOrders(t, t.TempDir()).Filter(expr.Col("total").Gt(50)).Limit(700))
}

const makeOrders = `CREATE TABLE orders (id bigint PRIMARY KEY, customer bigint, total bigint);
	INSERT INTO orders SELECT i, i % 211, i % 97 FROM generate_series(1, 2400) AS i; ANALYZE orders`

func TestPostgresRangesSpread(t *testing.T) {
	for name, read := range map[string]func(postgres.Extractor) postgres.Extractor{
		"of pages": func(r postgres.Extractor) postgres.Extractor { return r },
		"of keys":  postgres.Extractor.ByKey,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.do(t, makeOrders)
			expect.Equal(t, c.matchesLocal(revenue(flow.Extract(read(postgres.Read(c.pool, "orders"))))), 3)
		})
	}
}

func TestElasticsearchSlicesSpread(t *testing.T) {
	c := newCluster(t)
	es, err := elastic.Connect(t.Context(), testservice.Elastic(t))
	expect.Is(t, err, nil)
	t.Cleanup(es.Close)
	index := "rowmill-test-" + strings.ToLower(c.queue)
	t.Cleanup(func() {
		drop, err := http.NewRequestWithContext(context.Background(), http.MethodDelete, "/"+index, nil)
		expect.Is(t, err, nil)
		reply, err := es.Perform(drop)
		expect.Is(t, err, nil)
		expect.Is(t, reply.Body.Close(), nil)
	})
	_, err = writeOrders(t, t.TempDir()).Load(elastic.BulkIndex(es, index)).Run(t.Context())
	expect.Is(t, err, nil)
	hits := flow.Extract(elastic.Search(es, index).Size(300)).Rows(elastic.HitsToRows())
	expect.Equal(t, c.matchesLocal(hits.SortBy(expr.Col("id").Asc())), 3)
}

func TestFilesAndBarriersOnObjectStorage(t *testing.T) {
	c := newCluster(t)
	bucket, local := blob.Store(blobtest.Bucket(t, nil)), writeOrders(t, t.TempDir())
	_, err := local.Load(loader.CSV("in/orders.csv").Store(bucket)).Run(t.Context())
	expect.Is(t, err, nil)
	orders := flow.Extract(extractor.CSV("in/orders.csv").Store(bucket))
	f := revenue(orders).SortBy(expr.Col("revenue").Desc()).Load(loader.CSV("out/revenue.csv").Store(bucket))
	_, err = c.launch(f, f, flow.SpillTo(bucket, "spill"))
	expect.Is(t, err, nil)
	want, err := revenue(local).SortBy(expr.Col("revenue").Desc()).Fetch(t.Context())
	expect.Is(t, err, nil)
	flowtest.EqualRows(t, flow.Extract(extractor.CSV("out/revenue.csv").Store(bucket)), want)
	expect.Equal(t, c.firstPartitions(), 3)
}

func TestFailedPartitionLeavesTheOldOutput(t *testing.T) {
	c, dir := newCluster(t), t.TempDir()
	out := filepath.Join(dir, "out.csv")
	expect.Is(t, os.WriteFile(out, []byte("old\n"), 0o600), nil)
	f := writeOrders(t, dir).With("ratio", expr.Col("total").Div(expr.Col("id").Sub(2000))).Load(loader.CSV(out))
	_, err := c.launch(f, f)
	expect.Says(t, err, "orders.csv:2002")
	expect.Equal(t, read(t, out), "old\n")
}

func TestWorkerBuiltFromADifferentFlow(t *testing.T) {
	c, dir := newCluster(t), t.TempDir()
	orders, out := writeOrders(t, dir), loader.CSV(filepath.Join(dir, "out.csv"))
	_, err := c.launch(orders.Load(out), orders.Select("id").Load(out))
	expect.Says(t, err, "this worker was built from a different flow than the launcher's")
}

// elsewhere is a store on another machine: its names are the launcher's, and its files are not.
type elsewhere struct {
	storage.Store
	root string
}

func (s elsewhere) Workspace(ctx context.Context, target, id string, durable bool) (string, error) {
	return s.Store.Workspace(ctx, filepath.Join(s.root, filepath.Base(target)), id, durable)
}

func TestUnsharedTargetFolderFailsBeforeARowIsRead(t *testing.T) {
	for name, target := range map[string]string{"a file": "out.csv", "a folder": "out/"} {
		t.Run(name, func(t *testing.T) {
			c, dir := newCluster(t), t.TempDir()
			orders, out := writeOrders(t, dir), loader.CSV(dir+"/"+target)
			report, err := c.launch(orders.Load(out), orders.Load(out.Store(elsewhere{storage.Local(), t.TempDir()})))
			expect.Says(t, err, "a folder that is not the launcher's")
			expect.Equal(t, report.Counts.Read, 0)
		})
	}
}

func TestStreamIsTheLaunchers(t *testing.T) {
	c := newCluster(t)
	var launchers, workers strings.Builder
	first := writeOrders(t, t.TempDir()).Select("id").Limit(2)
	_, err := c.launch(first.Load(loader.CSVTo(&launchers)), first.Load(loader.CSVTo(&workers)), flow.Partitions(1))
	expect.Is(t, err, nil)
	expect.Equal(t, []string{launchers.String(), workers.String()}, []string{"id\n0\n1\n", ""})
}
