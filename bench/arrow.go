package main

import "github.com/rowmill/rowmill/bench/dataset"

var (
	arrowToArrow = inArrow(workload{name: "arrow-to-arrow", output: withTotal}, "convert")
	arrowGroup   = inArrow(groupWorkload("arrow-group", country), "group by country")
)

// inArrow leaves out DuckDB, which reads Arrow files only with an extension.
func inArrow(w workload, task string) workload {
	w.from, w.to, w.after = dataset.Arrow, dataset.Arrow, replaceWithCSV
	w.entrants = []entrant{runner("Rowmill", task), polars(task)}
	return w
}
