package postgres_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestRevenueFromCSVAndParquet(t *testing.T) {
	ctx, pool, dir := t.Context(), open(t, "").Pool, t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	const orders = "order_id,customer_id,country,status,price,quantity\n1,7,NO,paid,10.5,2\n2,8,JP,paid,20,2\n3,7,NO,paid,11,1\n4,9,PE,paid,99,1\n5,7,NO,open,50,1\n"
	expect.Is(t, os.WriteFile(in("orders.csv"), []byte(orders), 0o600), nil)
	_, err := flow.Extract(flowtest.Extractor(t, "customer_id | name \n 7 | a \n 8 | b")).Load(parquet.Write(in("customers.parquet"))).Run(ctx)
	expect.Is(t, err, nil)

	paid := flow.Extract(extractor.CSV(in("orders.csv"))).
		Filter(expr.Col("status").Eq("paid").And(expr.Col("price").Gt(10))).
		With("total", expr.Col("price").Mul(expr.Col("quantity"))).
		Select("order_id", "customer_id", "country", "total").
		Map(func(r rows.Row) (rows.Row, error) { return r.With(entry.String("by", "go")), nil })
	for range 2 {
		report, err := paid.
			Load(loader.NDJSON(in("paid.ndjson"))).
			Join(flow.Extract(parquet.Read(in("customers.parquet"))), flow.On("customer_id")).
			GroupBy("country").Aggregate(expr.Col("total").Sum().As("revenue"), expr.Count().As("orders")).
			SortBy(expr.Col("revenue").Desc(), expr.Col("country").Asc()).
			Load(postgres.Write(pool, "revenue").Upsert("country")).
			Run(ctx, flow.Workers(4), flow.MemoryLimit(256<<20))
		if c := report.Counts; err != nil || c.Read != 7 || c.Written != 6 || c.Skipped != 0 {
			t.Fatalf("%+v, %v", c, err)
		}
		flowtest.Equal(t, flow.Extract(postgres.Read(pool, "revenue").ByKey()), "country | revenue | orders \n JP | 40.0 | 1 \n NO | 32.0 | 2")
	}

	repo, err := openRepository(ctx, pool)
	expect.Is(t, err, nil)
	defer func() { expect.Is(t, repo.Close(), nil) }()
	for _, want := range []error{nil, batch.ErrAlreadyComplete} {
		report, err := paid.Load(loader.CSV(in("paid.csv"))).
			Run(ctx, flow.Job(repo, "paid", batch.Params{"day": "2027-01-02"}), flow.Partitions(8))
		if !errors.Is(err, want) || report.Counts.Written != 4 {
			t.Errorf("%+v, %v; want %v", report.Counts, err, want)
		}
	}
}
