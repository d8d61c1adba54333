package main

import (
	"context"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

func sortAll(ctx context.Context, j job.Job) error {
	_, err := sorted(j).Load(target(j)).Run(ctx)
	return err
}

func sortWithLimit(ctx context.Context, j job.Job) error {
	_, err := sorted(j).Limit(100).Load(target(j)).Run(ctx)
	return err
}

func sorted(j job.Job) flow.Flow {
	return source(j).SortBy(price.Desc(), expr.Col(j.TieBreaker()).Asc())
}

func window(f flow.Flow) flow.Flow {
	over := flow.Over("customer_id").OrderBy(orderID.Desc()).Rows(flow.Unbounded, 0)
	return f.Window(over, expr.RowNumber().As("n"), quantity.Sum().As("running"), price.Lag(1).As("previous"))
}
