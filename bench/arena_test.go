package main

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/internal/testservice/conda"
)

func TestContestFailsOnDifferentRows(t *testing.T) {
	t.Setenv("PATH", "") // use DuckDB where the benchmark has installed it, and install nothing
	peers, err := peersEnv.Install(t.Context(), t.Output())
	if errors.Is(err, conda.ErrNoInstaller) {
		testservice.Skip(t, `needs DuckDB: run "make bench" once`)
	} else if err != nil {
		t.Fatal(err)
	}
	a := &arena{data: t.TempDir(), scratch: t.TempDir(), duckDB: filepath.Join(peers, "bin", "duckdb")}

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
