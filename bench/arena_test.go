package main

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/internal/testservice"
)

func TestContestFailsOnDifferentRows(t *testing.T) {
	a := &arena{data: t.TempDir(), scratch: t.TempDir(), duckDB: testservice.Peers(t).DuckDB}

	for _, c := range []struct{ name, sql, want string }{
		{"the same", "SELECT * FROM (%)", ""},
		{"another spelling", "SELECT * REPLACE (price::DECIMAL(9, 4) AS price) FROM (%)", ""},
		{"a lost row", "SELECT * FROM (%) OFFSET 1", "outputs differ"},
		{"another order", "SELECT * FROM (%) ORDER BY order_id DESC", "outputs differ"},
		{"a changed value", "SELECT * REPLACE (total + 1e-9 AS total) FROM (%)", "outputs differ"},
		{"empty for null", "SELECT * REPLACE (coalesce(note, '') AS note) FROM (%)", "outputs differ"},
		{"no rows", "SELECT * FROM (%) WHERE false", "no rows"},
	} {
		for _, w := range workloads[:2] {
			t.Run(c.name+"/"+w.name, func(t *testing.T) {
				w.entrants = []entrant{duckDB(convertSQL), duckDB(func(j job.Job) string {
					return strings.Replace(c.sql, "%", convertSQL(j), 1)
				})}
				_, err := a.hold(t.Context(), contest{workload: w, shape: orders, rows: 200}, 1)
				if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
					t.Errorf("got error %v, want %q", err, c.want)
				}
			})
		}
	}
}
