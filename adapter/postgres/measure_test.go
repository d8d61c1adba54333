package postgres_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/extractor"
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
