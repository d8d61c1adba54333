package main

import (
	"context"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/bench/job"
)

func writeFolders(ctx context.Context, j job.Job) error {
	_, err := source(j).Load(parquet.Write(j.Output).PartitionBy("country")).Run(ctx)
	return err
}
