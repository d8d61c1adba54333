package postgres_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/flow/flowtest/loadertest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// samplePool has a table for the suites' sample, and connections for two runs at once.
func samplePool(t *testing.T) *pgxpool.Pool {
	db := open(t, "CREATE TABLE sample (id bigint PRIMARY KEY, name text, amount float8)")
	return db.otherPool(func(c *pgxpool.Config) { c.MaxConns = 6 })
}

func TestExtractorConformance(t *testing.T) {
	pool := samplePool(t)
	for name, read := range map[string]func(*pgxpool.Pool) extractor.Extractor{
		"Read":  func(p *pgxpool.Pool) extractor.Extractor { return postgres.Read(p, "sample") },
		"ByKey": func(p *pgxpool.Pool) extractor.Extractor { return postgres.Read(p, "sample").ByKey() },
		"Query": func(p *pgxpool.Pool) extractor.Extractor {
			return postgres.Query(p, "SELECT * FROM sample ORDER BY id")
		},
	} {
		t.Run(name, extractortest.Suite{Unordered: name == "Read", Live: name == "ByKey", Records: 12, New: func(t *testing.T) extractortest.Put {
			return func(chunk rows.Rows) extractor.Extractor {
				testformat.Load(t, chunk, postgres.Write(pool, "sample").Replace())
				return read(pool)
			}
		}}.Run)
	}
}

func TestLoaderConformance(t *testing.T) {
	pool := samplePool(t)
	for name, how := range map[string]func(postgres.Loader) postgres.Loader{
		"Append":  func(l postgres.Loader) postgres.Loader { return l },
		"Replace": postgres.Loader.Replace,
		"Upsert":  func(l postgres.Loader) postgres.Loader { return l.Upsert("id") },
	} {
		t.Run(name, loadertest.Suite{Unordered: true, New: func(t *testing.T) (loader.Loader, loadertest.Read) {
			_, err := pool.Exec(t.Context(), "DELETE FROM sample")
			expect.Is(t, err, nil)
			return how(postgres.Write(pool, "sample")), testformat.Fetch(t, flow.Extract(postgres.Read(pool, "sample")))
		}}.Run)
	}
}

func TestALoadSurvivesEveryCrash(t *testing.T) {
	pool := samplePool(t)
	flowtest.Crash(t, func() flowtest.Trial {
		before := flowtest.Table(t, "id\n1")
		testformat.Load(t, before, postgres.Write(pool, "sample").Replace())
		return flowtest.Trial{
			Flow:    flow.Extract(flowtest.Extractor(t, "id\n2\n3\n4")).Load(postgres.Write(pool, "sample")),
			Options: []flow.Option{flow.ChunkSize(2)},
			Results: []flow.Flow{flow.Extract(postgres.Read(pool, "sample"))},
		}
	}, flowtest.Unordered())
}
