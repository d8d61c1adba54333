package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// The formats that DuckDB cannot read. Each has a peer, which also makes Rowmill's input from CSV,
// and turns every output into CSV to be checked.
var formatPeers = map[dataset.Format]entrant{
	dataset.Arrow:      polars("copy"),
	dataset.Avro:       polars("copy"),
	dataset.Excel:      {"Polars", polarsWithWorkbooks},
	dataset.XML:        runner("standard library", "copy loop"),
	dataset.FixedWidth: runner("standard library", "copy loop"),
}

const workbookRows = 200_000 // a sheet holds about a million, and the peer writes them slowly

func formatWorkloads() (list []workload) {
	for _, format := range []dataset.Format{dataset.Avro, dataset.Excel, dataset.XML, dataset.FixedWidth} {
		w := workload{output: unchanged, entrants: []entrant{runner("Rowmill", "copy"), formatPeers[format]}}
		if format == dataset.Excel {
			w.mostRows = workbookRows
		}
		read, write := w.named(string(format)+"-to-csv"), w.named("csv-to-"+string(format))
		read.from, read.to = format, csv
		write.from, write.to, write.after = csv, format, replaceWithCSV
		list = append(list, read, write)
	}
	return append(list, workload{name: "text", from: csv, to: csv, output: unchanged, entrants: againstLoop("filter lines")})
}

var workbooksEnv = conda.Env{Name: "workbooks", Packages: []string{"polars", "fastexcel", "xlsxwriter"}, Files: []string{"bin/python", "bin/vba_extract.py"}}

func polarsWithWorkbooks(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
	prefix, err := workbooksEnv.Install(ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	other := *a
	other.python = filepath.Join(prefix, "bin", "python")
	return polars("copy").command(ctx, &other, j)
}

// copyBy does a job that is not timed, and then moves its output to path.
func (a *arena) copyBy(ctx context.Context, peer entrant, j job.Job, path string) error {
	j.Output = filepath.Join(a.scratch, "copy."+string(j.To))
	if err := a.untimed(ctx, peer, j); err != nil {
		return err
	}
	return os.Rename(j.Output, path)
}

func replaceWithCSV(ctx context.Context, a *arena, j job.Job) error {
	return a.copyBy(ctx, formatPeers[j.To], job.Job{From: j.To, To: csv, Input: j.Output, Columns: j.Columns}, j.Output)
}
