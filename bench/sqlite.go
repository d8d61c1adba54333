package main

import (
	"context"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/job"
)

var csvToSQLite = workload{
	name: "csv-to-sqlite", from: csv, to: csv, output: unchanged,
	before: func(_ context.Context, _ *arena, j *job.Job) error {
		j.Database = filepath.Join(filepath.Dir(j.Output), "orders.db") // each run empties that folder
		return nil
	},
	after: func(ctx context.Context, a *arena, j job.Job) error {
		return a.untimed(ctx, runner("", "export sqlite loop"), j)
	},
	entrants: againstLoop("load sqlite"),
}

var sqliteToCSV = workload{
	name: "sqlite-to-csv", from: csv, to: csv, output: unchanged,
	before: func(ctx context.Context, a *arena, j *job.Job) error {
		if j.Database != "" { // it is there from the run before
			return nil
		}
		j.Database = filepath.Join(a.scratch, "orders.db")
		return a.untimed(ctx, runner("", "load sqlite loop"), *j)
	},
	entrants: againstLoop("export sqlite"),
}
