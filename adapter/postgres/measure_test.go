package postgres_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testmeasure"
)

func TestMeasureGoesByThePlanner(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 20000); ANALYZE t")
	for _, c := range []struct {
		source extractor.Extractor
		want   string
	}{
		{postgres.Read(db.Pool, "t"), "0/20000 8192/20000 16384/20000 20000/20000"},
		{postgres.Read(db.Pool, "t").ByKey(), "0/20000 8192/20000 16384/20000 20000/20000"},
		{postgres.Query(db.Pool, "SELECT * FROM t LIMIT $1", 9000), "0/9000 8192/9000 9000/9000"},
	} {
		if got := testmeasure.Scan(t, c.source); got != c.want {
			t.Errorf("%s: got %s", c.source, got)
		}
	}
}

func TestLeftoversNameTheStages(t *testing.T) {
	db := open(t, "CREATE TABLE t (id bigint)")
	repo, err := sqlite.OpenRepository(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = repo.Close() }()
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n0\n"))).With("id", expr.Lit(1).Mod(expr.Col("id")))
	_, failure := f.Load(postgres.Write(db.Pool, "t").Replace()).Run(t.Context(), flow.Job(repo, "job", nil), flow.ChunkSize(1))
	latest, err := batch.Latest(t.Context(), repo, "job")
	if failure == nil || err != nil || len(latest[0].Leftovers) != 1 {
		t.Fatal(failure, latest, err)
	}
	prefix := latest[0].Leftovers[0].TablePrefix
	db.gives("SELECT count(*) FROM pg_tables WHERE starts_with(tablename, '"+prefix+"')", "(1)")
	if err := f.Load(postgres.Write(db.Pool, "t").Replace()).Abandon(t.Context(), flow.Job(repo, "job", nil)); err != nil {
		t.Fatal(err)
	}
	db.gives("SELECT count(*) FROM pg_tables WHERE starts_with(tablename, '"+prefix+"')", "(0)")
}
