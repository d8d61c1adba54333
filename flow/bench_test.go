package flow_test

import (
	"bytes"
	"testing"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

// BenchmarkSmallFlow is a flow as a unit test would run it.
func BenchmarkSmallFlow(b *testing.B) {
	for name, source := range map[string]extractor.Extractor{
		"csv":    extractor.CSVFrom(bytes.NewReader(dataset.Orders.Bytes(dataset.CSV, 100))),
		"ndjson": extractor.JSONFrom(bytes.NewReader(dataset.Orders.Bytes(dataset.NDJSON, 100))),
	} {
		paid := flow.Extract(source).Filter(expr.Col("status").Eq("paid")).With("total", expr.Col("price").Mul(expr.Col("quantity")))
		grouped := paid.GroupBy("country").Aggregate(expr.Col("total").Sum().As("revenue")).SortBy(expr.Col("revenue").Desc())
		for kind, f := range map[string]flow.Flow{"filtered": paid, "grouped": grouped} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, err := f.Fetch(b.Context()); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
