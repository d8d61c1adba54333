package main

// Each program sums up every column. They estimate in different ways, so only exact measures are compared.
// A little is added to a mean, which may otherwise lie just half way and be rounded either way.
var describeWorkload = grouping("describe", "describe",
	`SELECT column_name AS name, round(avg::DOUBLE + 1e-5 / 3, 4) AS mean, max::DOUBLE AS highest
		FROM (SUMMARIZE SELECT * FROM %s) WHERE column_type IN ('BIGINT', 'DOUBLE')`,
	text("name"),
	float("mean"), float("highest"))
