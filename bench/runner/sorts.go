package main

import (
	"context"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

func byPrice(j job.Job) flow.Flow {
	return source(j).SortBy(expr.Col("price").Desc(), expr.Col("order_id").Asc())
}

func sortAll(ctx context.Context, j job.Job) error {
	_, err := byPrice(j).Load(target(j)).Run(ctx)
	return err
}

func sortWithLimit(ctx context.Context, j job.Job) error {
	_, err := byPrice(j).Limit(100).Load(target(j)).Run(ctx)
	return err
}

func window(ctx context.Context, j job.Job) error {
	over := flow.Over("customer_id").OrderBy(expr.Col("order_id").Desc()).Rows(flow.Unbounded, 0)
	_, err := source(j).
		Window(over, expr.RowNumber().As("n"), expr.Col("quantity").Sum().As("running"), expr.Col("price").Lag(1).As("previous")).
		Load(target(j)).Run(ctx)
	return err
}
