package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/rowmill/rowmill/bench/job"
)

var csvToFolders = workload{
	name: "csv-to-folders", from: csv, to: parquet, output: unchanged, anyOrder: true, after: uniteFolders,
	entrants: []entrant{runner("Rowmill", "folders"), {"DuckDB", func(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
		return a.sql(ctx, fmt.Sprintf(".timer on\nCOPY (FROM %s) TO %s (FORMAT parquet, PARTITION_BY country);", scanSQL(j), quote(j.Output))), nil
	}}},
}

// uniteFolders puts one file with the same rows in the place of the job's folder.
func uniteFolders(ctx context.Context, a *arena, j job.Job) error {
	folder := j.Output + ".folder"
	if err := os.Rename(j.Output, folder); err != nil {
		return err
	}
	_, err := output(a.sql(ctx, copySQL("FROM read_parquet("+quote(folder+"/*/*.parquet")+")", j)))
	return err
}
