package main

import (
	"context"
	"errors"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

// The tasks here take one item or row at a time.

type totalled struct {
	order
	Total float64 `json:"total"`
}

func chunkStep(ctx context.Context, j job.Job) error {
	total := batch.ProcessorFunc[order, totalled](func(_ context.Context, o order) (totalled, error) {
		return totalled{o, o.Price * float64(o.Quantity)}, nil
	})
	step := batch.ChunkStep("total", 500, flow.Reader[order](extractor.CSV(j.Input)), total, flow.Writer[totalled](target(j)))
	_, err := batch.NewJob("total", step).Run(ctx, batch.InMemory(), nil)
	return err
}

func readRows(ctx context.Context, j job.Job) error {
	return summarize(func(yield func(order, error) bool) {
		for row, err := range source(j).All(ctx) {
			var o order
			if err == nil {
				o, err = orderOf(row)
			}
			if !yield(o, err) {
				return
			}
		}
	}, j.Output)
}

func orderOf(row rows.Row) (o order, _ error) {
	var errs [10]error
	o.OrderID, errs[0] = rows.Value[int64](row, "order_id")
	o.CustomerID, errs[1] = rows.Value[int64](row, "customer_id")
	o.CreatedAt, errs[2] = rows.Value[time.Time](row, "created_at")
	o.Status, errs[3] = rows.Value[string](row, "status")
	o.Country, errs[4] = rows.Value[string](row, "country")
	o.Email, errs[5] = rows.Value[string](row, "email")
	o.Price, errs[6] = rows.Value[float64](row, "price")
	o.Quantity, errs[7] = rows.Value[int64](row, "quantity")
	o.Gift, errs[8] = rows.Value[bool](row, "gift")
	o.Note, errs[9] = rows.Value[*string](row, "note")
	return o, errors.Join(errs[:]...)
}
