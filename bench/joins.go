package main

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

var customers = shape{name: "customers", table: dataset.Customers}

// joinWorkload joins orders with customers on one of their two common columns.
func joinWorkload(name, key string) workload {
	const added = 2 // the first column of customers that orders lacks
	sql := func(j job.Job) string {
		columns := mapJoin(j.Other.Columns[added:], func(c dataset.Column) string { return c.Name })
		return fmt.Sprintf("SELECT o.*, %s FROM %s o JOIN %s c USING (%s)", columns, scanSQL(j), scanSQL(*j.Other), key)
	}
	return workload{
		name: name, from: csv, to: csv, withCustomers: true, anyOrder: true, entrants: againstPeers("join on "+key, sql),
		output: func(input []dataset.Column) []dataset.Column {
			return slices.Concat(input, dataset.Customers.Columns[added:])
		},
	}
}
