package main

import (
	"fmt"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

// groupWorkload counts and sums orders by some of their columns.
func groupWorkload(name string, key ...dataset.Column) workload {
	list := mapJoin(key, func(c dataset.Column) string { return c.Name })
	return grouping(name, "group by "+list,
		"SELECT "+list+", count(*) AS orders, round(sum(price), 2) AS revenue FROM %s GROUP BY ALL",
		append(key, integer("orders"), float("revenue"))...)
}

var (
	country  = text("country")
	status   = text("status")
	customer = integer("customer_id")

	statisticsWorkload = grouping("group-statistics", "statistics",
		`SELECT country, count(DISTINCT customer_id) AS customers, round(median(price), 4) AS median,
			round(stddev(price), 4) AS deviation, max(price) AS highest FROM %s GROUP BY ALL`,
		country, integer("customers"), float("median"),
		float("deviation"), float("highest"))

	distinctWorkload = grouping("distinct", "distinct", "SELECT DISTINCT customer_id, status FROM %s", customer, status)
)

// grouping takes a query with a place for the input.
func grouping(name, task, sql string, output ...dataset.Column) workload {
	return workload{
		name: name, from: csv, to: csv, anyOrder: true,
		entrants: againstPeers(task, func(j job.Job) string { return fmt.Sprintf(sql, scanSQL(j)) }),
		output:   func([]dataset.Column) []dataset.Column { return output },
	}
}
