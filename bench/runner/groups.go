package main

import (
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

// Float sums are rounded, so that every program writes the same.

func groupBy(key ...string) task {
	return between(func(f flow.Flow) flow.Flow {
		return f.GroupBy(key...).Aggregate(expr.Count().As("orders"), price.Sum().As("revenue")).With("revenue", expr.Col("revenue").Round(2))
	})
}

func statistics(f flow.Flow) flow.Flow {
	return f.GroupBy("country").
		Aggregate(customerID.CountDistinct().As("customers"), price.Median().As("median"), price.StdDev().As("deviation"), price.Max().As("highest")).
		With("median", expr.Col("median").Round(4)).With("deviation", expr.Col("deviation").Round(4))
}

func distinct(f flow.Flow) flow.Flow { return f.Select("customer_id", "status").Distinct() }
