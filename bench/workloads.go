package main

import (
	"slices"

	"github.com/rowmill/rowmill/bench/dataset"
)

// A workload is one job, as each of several programs does it.
type workload struct {
	name       string
	from, to   dataset.Format // from is empty when no file is read
	everyShape bool           // else only orders
	// output returns the columns that are compared, given those of the input.
	output func([]dataset.Column) []dataset.Column
	// The ratio compares the first entrant with the fastest of the rest.
	entrants []entrant
}

func (w workload) String() string { return w.name }

const (
	csv    = dataset.CSV
	ndjson = dataset.NDJSON
)

var workloads = []workload{
	{name: "csv-to-ndjson", from: csv, to: ndjson, everyShape: true, output: withTotal, entrants: againstPeers("convert", convertSQL)},
	{name: "ndjson-to-csv", from: ndjson, to: csv, everyShape: true, output: withTotal, entrants: againstPeers("convert", convertSQL)},
}

func againstPeers(task string, sql query) []entrant {
	return []entrant{duckDB(sql), polars(task)}
}

func withTotal(input []dataset.Column) []dataset.Column {
	return append(slices.Clone(input), dataset.Column{Name: "total", Kind: dataset.Float})
}
