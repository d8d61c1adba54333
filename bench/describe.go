package main

import "github.com/rowmill/rowmill/bench/dataset"

// Each program sums up every column. They estimate in different ways, so only exact measures are compared.
var describeWorkload = grouping("describe", "describe",
	`SELECT column_name AS name, round(avg::DOUBLE, 4) AS mean, max::DOUBLE AS highest
		FROM (SUMMARIZE SELECT * FROM %s) WHERE column_type IN ('BIGINT', 'DOUBLE')`,
	dataset.Column{Name: "name", Kind: dataset.Text},
	dataset.Column{Name: "mean", Kind: dataset.Float}, dataset.Column{Name: "highest", Kind: dataset.Float})
