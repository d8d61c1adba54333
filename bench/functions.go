package main

import (
	"fmt"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

// Each of these applies a few functions of one family and writes one row of sums and maxima, so
// that writing takes no time. runner/functions.go and polars_functions.py have the same measures.
var functionWorkloads = []workload{
	family("conditionals", `SELECT
		sum(CASE WHEN price < 20 THEN 1 WHEN price < 100 THEN quantity ELSE 0 END) AS points,
		max(CASE WHEN gift THEN 'gift' ELSE status END) AS label,
		count(nullif(status, 'paid')) AS unpaid,
		sum(greatest(quantity, 6)) AS billed,
		max(coalesce(note, country)) AS remark FROM %s`,
		integer("points"), text("label"), integer("unpaid"), integer("billed"), text("remark")),
	family("integers", `SELECT
		sum((order_id * 31 + customer_id) %% 97) AS checks, sum(customer_id // quantity) AS shares,
		sum(abs(customer_id - order_id)) AS gaps FROM %s`,
		integer("checks"), integer("shares"), integer("gaps")),
	family("floats", `SELECT
		round(sum(round(price * quantity / 1.19, 2))) AS net, round(sum(sqrt(price))) AS roots,
		round(sum(ln(price))) AS logs, sum(floor(price)) AS whole FROM %s`,
		float("net"), float("roots"), float("logs"), float("whole")),
	family("decimals", `SELECT
		sum(price * quantity::DECIMAL(4, 0) + 4.95) AS gross, sum(round(price * 0.19, 2)) AS tax FROM %s`,
		float("gross"), float("tax")),
	family("strings", `SELECT
		max(upper(email)) AS upper, sum(length(replace(note, 'door', 'gate house'))) AS replaced,
		max(country || '-' || status) AS joined, max(substring(email, 5, 4)) AS part,
		sum(contains(note, 'gift')::INT) AS gifts, max(trim(note)) AS trimmed FROM %s`,
		text("upper"), integer("replaced"), text("joined"), text("part"), integer("gifts"), text("trimmed")),
	family("regexps", `SELECT
		sum(regexp_matches(note, '(front|back) (door|gate)')::INT) AS entrances,
		sum(regexp_matches(email, '^[a-z0-9.]+@[a-z]+\.[a-z]{2,}$')::INT) AS valid,
		max(regexp_extract(email, '([0-9]+)@', 1)) AS number,
		sum(length(regexp_replace(note, '[,"]+', '', 'g'))) AS cleaned FROM %s`,
		integer("entrances"), integer("valid"), text("number"), integer("cleaned")),
	family("dates", `SELECT
		sum(year(t) + month(t) + isodow(t)) AS parts, max(date_trunc('month', t)) AS month,
		max(t + INTERVAL 1 MONTH) AS due, max(strftime(t, '%%d.%%m.%%Y')) AS written,
		sum(hour(timezone('Europe/Oslo', timezone('UTC', t)))) AS hours
		FROM (SELECT created_at AS t FROM %s)`,
		integer("parts"), moment("month"), moment("due"), text("written"), integer("hours")),
	family("casts", `SELECT
		sum(customer_id::VARCHAR::BIGINT) AS ids, max(price::VARCHAR::DOUBLE) AS highest,
		sum(quantity::SMALLINT) AS items, count(try_cast(note AS BIGINT)) AS numeric FROM %s`,
		integer("ids"), float("highest"), integer("items"), integer("numeric")),
	family("json-paths", `SELECT
		max(c.email) AS email, max(c.address.country) AS country, sum(p.grams) AS grams, max(p.tags[1]) AS tag
		FROM (SELECT from_json(customer, '{"email": "VARCHAR", "address": {"country": "VARCHAR"}}') AS c,
			from_json(parcel, '{"grams": "BIGINT", "tags": ["VARCHAR"]}') AS p FROM %s)`,
		text("email"), text("country"), integer("grams"), text("tag")).on("nested", csv),
	family("lists", `SELECT
		sum(list_contains(words, 'gift')::INT) AS gifts, sum(list_unique(words)) AS different,
		max(list_sort(words)[1]) AS least, max(array_to_string(words[1:2], '-')) AS opening
		FROM (SELECT string_split(note, ' ') AS words FROM %s)`,
		integer("gifts"), integer("different"), text("least"), text("opening")),
	family("hashes", `SELECT max(md5(email)) AS md5, max(sha1(email)) AS sha1, max(sha256(email)) AS sha256 FROM %s`,
		text("md5"), text("sha1"), text("sha256")).withoutPolars(),
	family("explode", `SELECT count(*) AS tags, sum(quantity) AS items, max(tag) AS last
		FROM (SELECT quantity, unnest(parcel.tags) AS tag FROM %s)`,
		integer("tags"), integer("items"), text("last")).on("nested", ndjson),
}

// typedInput has the columns that DuckDB reads faster in a family's type than it converts them.
var typedInput = map[string]map[string]string{
	"decimals": {"price": "DECIMAL(10, 2)"},
	"dates":    {"created_at": "TIMESTAMP"},
	"explode":  {"parcel": "STRUCT(tags VARCHAR[])"},
}

// family takes a query with a place for the input.
func family(name, sql string, output ...dataset.Column) workload {
	return workload{
		name: name, from: csv, to: csv,
		entrants: againstPeers(name, func(j job.Job) string { return fmt.Sprintf(sql, scanAsSQL(j, typedInput[name])) }),
		output:   func([]dataset.Column) []dataset.Column { return output },
	}
}

func (w workload) withoutPolars() workload {
	w.entrants = w.entrants[:2]
	return w
}
