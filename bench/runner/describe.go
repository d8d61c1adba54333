package main

import (
	"context"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

func describe(ctx context.Context, j job.Job) error {
	description, err := source(j).Describe(ctx)
	if err != nil {
		return err
	}
	var numbers []rows.Row
	for _, c := range description.Columns {
		if c.Type.Kind.IsNumber() {
			numbers = append(numbers, rows.NewRow(
				entry.String("name", c.Name), entry.Entry{Name: "mean", Value: c.Spread.Mean}, entry.Entry{Name: "highest", Value: c.Max}))
		}
	}
	_, err = flow.Extract(extractor.Rows(numbers...)).With("mean", expr.Col("mean").Add(1e-5/3).Round(4)).Load(target(j)).Run(ctx)
	return err
}
