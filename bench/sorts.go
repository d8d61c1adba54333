package main

import (
	"slices"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

// sortWorkload sorts by a key that leaves no ties, since the peers' sorts are not stable.
func sortWorkload(name, limit string) workload {
	sql := func(j job.Job) string {
		return "SELECT * FROM " + scanSQL(j) + " ORDER BY price DESC, " + j.TieBreaker() + " " + limit
	}
	return workload{name: name, from: csv, to: csv, output: unchanged, entrants: againstPeers(name, sql)}
}

var windowWorkload = workload{
	name: "window", from: csv, to: csv, anyOrder: true, entrants: againstPeers("window", windowSQL),
	output: func(input []dataset.Column) []dataset.Column {
		return slices.Concat(input, []dataset.Column{
			integer("n"), integer("running"), float("previous"),
		})
	},
}

func windowSQL(j job.Job) string {
	return `SELECT *, row_number() OVER w AS n, sum(quantity) OVER w AS running, lag(price) OVER w AS previous FROM ` + scanSQL(j) +
		` WINDOW w AS (PARTITION BY customer_id ORDER BY order_id DESC ROWS UNBOUNDED PRECEDING)`
}
