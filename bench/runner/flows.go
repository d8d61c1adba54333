package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

// The tasks here use Rowmill as a user would: the public API, with default options.

func convert(ctx context.Context, j job.Job) error {
	_, err := conversion(j).Run(ctx)
	return err
}

// convertAndSync is what a durable flow is measured against: the output must reach the disk in both.
func convertAndSync(ctx context.Context, j job.Job) error {
	if err := convert(ctx, j); err != nil {
		return err
	}
	file, err := os.OpenFile(j.Output, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func convertDurably(ctx context.Context, j job.Job) error {
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(filepath.Dir(j.Output), "jobs.db"))
	if err != nil {
		return err
	}
	_, err = conversion(j).Run(ctx, flow.Job(repo, "convert", batch.Params{}))
	return errors.Join(err, repo.Close())
}

func copyRows(f flow.Flow) flow.Flow { return f }

func conversion(j job.Job) flow.Flow {
	keep := expr.Col("price").Gt(10)
	if j.Has("status") {
		keep = expr.Col("status").Eq("paid").And(keep)
	}
	return source(j).Filter(keep).With("total", expr.Col("price").Mul(expr.Col("quantity"))).Load(target(j))
}

func mapRows(f flow.Flow) flow.Flow { return f.Map(addTotal) }

func addTotal(row rows.Row) (rows.Row, error) {
	price, priceErr := rows.Value[float64](row, "price")
	quantity, quantityErr := rows.Value[int64](row, "quantity")
	return row.With(entry.Float("total", price*float64(quantity))), errors.Join(priceErr, quantityErr)
}

func readStructs(ctx context.Context, j job.Job) error {
	return summarize(flow.Structs[order](ctx, source(j)), j.Output)
}

func writeStructs(ctx context.Context, j job.Job) error {
	_, err := flow.Extract(extractor.StructSeq(manyOrders(j.Rows))).Load(target(j)).Run(ctx)
	return err
}
