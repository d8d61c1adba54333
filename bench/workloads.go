package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

// A workload is one job, as each of several programs does it.
type workload struct {
	name          string
	from, to      dataset.Format // from is empty when no file is read
	everyShape    bool           // else only one
	shape         string         // that one; orders unless set
	mostRows      int            // if not 0
	withCustomers bool           // as a second input
	anyOrder      bool           // the peers need not keep the order of the rows
	wholeProcess  bool           // each program is timed from its start to its exit
	// output returns the columns that are compared, given those of the input.
	output func([]dataset.Column) []dataset.Column
	// before, if set, readies a server for each run, and after writes what a run loaded to the
	// job's output. Neither is timed.
	before func(context.Context, *arena, *job.Job) error
	after  func(context.Context, *arena, job.Job) error
	// The ratio compares the first entrant with the fastest of the rest.
	entrants []entrant
}

func (w workload) String() string { return w.name }

func (w workload) named(name string) workload {
	w.name = name
	return w
}

func (w workload) onEveryShape() workload {
	w.everyShape = true
	return w
}

// runsOn leaves out the shapes that only store orders in another way, unless it reads them as they are stored.
func (w workload) runsOn(s shape) bool {
	if w.everyShape {
		return w.from == csv || w.from == ndjson || !s.gzip && s.files == 0
	}
	return s.name == cmp.Or(w.shape, orders.name)
}

func (w workload) on(shape string, from dataset.Format) workload {
	w.shape, w.from = shape, from
	return w
}

const (
	csv     = dataset.CSV
	ndjson  = dataset.NDJSON
	parquet = dataset.Parquet
)

var workloads = append([]workload{
	{name: "csv-to-ndjson", from: csv, to: ndjson, everyShape: true, output: withTotal, entrants: againstPeers("convert", convertSQL)},
	{name: "ndjson-to-csv", from: ndjson, to: csv, everyShape: true, output: withTotal, entrants: againstPeers("convert", convertSQL)},
	groupWorkload("group-few", country),
	groupWorkload("group-two-keys", status, country),
	groupWorkload("group-many", customer),
	groupWorkload("group-quantity", integer("quantity")).onEveryShape(),
	statisticsWorkload,
	distinctWorkload,
	describeWorkload.onEveryShape(),
	joinWorkload("join", "customer_id"),
	joinWorkload("join-on-text", "email"),
	sortWorkload("sort", "").onEveryShape(),
	sortWorkload("sort-with-limit", "LIMIT 100"),
	windowWorkload,
	csvToFolders,
	csvToPostgres,
	postgresToCSV,
	csvToSQLite, sqliteToCSV, apiToNDJSON,
	ndjsonToIndex, indexToNDJSON, indexToIndex,
	parquetToNDJSON, csvToParquet, parquetJoin, parquetSort, parquetGroup,
	arrowToArrow, arrowGroup,
	commandWorkload("command", orders.name), commandWorkload("command-start", "100-rows"),
	{name: "map", from: csv, to: ndjson, output: withTotal, entrants: againstLoop("map")},
	{name: "chunk-step", from: csv, to: ndjson, output: withTotal, entrants: []entrant{
		runner("Rowmill", "chunk step"), runner("standard library", "map loop"),
	}},
	{name: "csv-to-rows", from: csv, to: csv, output: summary, entrants: []entrant{
		runner("Rowmill", "read rows"), runner("standard library", "read structs loop"),
	}},
	{name: "csv-to-structs", from: csv, to: csv, output: summary, entrants: againstLoop("read structs")},
	{name: "ndjson-to-structs", from: ndjson, to: csv, output: summary, entrants: againstLoop("read structs")},
	{name: "structs-to-csv", to: csv, output: unchanged, entrants: againstLoop("write structs")},
	{name: "structs-to-ndjson", to: ndjson, output: unchanged, entrants: againstLoop("write structs")},
	{name: "durable", from: csv, to: ndjson, output: withTotal, entrants: []entrant{
		runner("Rowmill with SQLite", "convert durably"), runner("Rowmill, then one sync", "convert and sync"),
	}},
}, slices.Concat(formatWorkloads(), functionWorkloads)...)

func againstPeers(task string, sql query) []entrant {
	return []entrant{runner("Rowmill", task), duckDB(sql), polars(task)}
}

func againstLoop(task string) []entrant {
	return []entrant{runner("Rowmill", task), runner("standard library", task+" loop")}
}

func unchanged(input []dataset.Column) []dataset.Column { return input }

func summary([]dataset.Column) []dataset.Column {
	return []dataset.Column{integer("orders"), integer("checksum")}
}

func withTotal(input []dataset.Column) []dataset.Column {
	return append(slices.Clone(input), float("total"))
}

func integer(name string) dataset.Column { return dataset.Column{Name: name, Kind: dataset.Int} }
func float(name string) dataset.Column   { return dataset.Column{Name: name, Kind: dataset.Float} }
func text(name string) dataset.Column    { return dataset.Column{Name: name, Kind: dataset.Text} }
func moment(name string) dataset.Column  { return dataset.Column{Name: name, Kind: dataset.Time} }
