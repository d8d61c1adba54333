package main

import (
	"context"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/expr"
)

// Float sums are rounded, so that every program writes the same.

func groupBy(key ...string) func(context.Context, job.Job) error {
	return func(ctx context.Context, j job.Job) error {
		_, err := source(j).GroupBy(key...).Aggregate(expr.Count().As("orders"), expr.Col("price").Sum().As("revenue")).
			With("revenue", expr.Col("revenue").Round(2)).Load(target(j)).Run(ctx)
		return err
	}
}

func statistics(ctx context.Context, j job.Job) error {
	_, err := source(j).GroupBy("country").
		Aggregate(expr.Col("customer_id").CountDistinct().As("customers"), price.Median().As("median"), price.StdDev().As("deviation"), price.Max().As("highest")).
		With("median", expr.Col("median").Round(4)).With("deviation", expr.Col("deviation").Round(4)).Load(target(j)).Run(ctx)
	return err
}

func distinct(ctx context.Context, j job.Job) error {
	_, err := source(j).Select("customer_id", "status").Distinct().Load(target(j)).Run(ctx)
	return err
}
