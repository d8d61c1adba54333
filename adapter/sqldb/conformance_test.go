package sqldb_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/flow/flowtest/loadertest"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestConformance(t *testing.T) {
	for name, open := range map[string]func(*testing.T) database{"SQLite": onSQLite, "PostgreSQL": onPostgres, "MySQL": onMySQL} {
		sample := func(t *testing.T) database {
			db := open(t)
			if db.driver == "mysql" { // an idle connection has a goroutine, which would pass for a leak
				db.SetMaxIdleConns(0)
			}
			db.run("CREATE TABLE sample (id bigint PRIMARY KEY, name text, amount double precision)")
			return db
		}
		for mode, byKey := range map[string]bool{"Read": false, "ByKey": true} {
			t.Run(name+"/"+mode, extractortest.Suite{Unordered: !byKey, Live: byKey, New: func(t *testing.T) extractortest.Put {
				db := sample(t)
				return func(chunk rows.Rows) extractor.Extractor {
					testformat.Load(t, chunk, sqldb.Write(db.DB, "sample").Replace())
					if byKey {
						return sqldb.Read(db.DB, "sample").ByKey("id")
					}
					return sqldb.Read(db.DB, "sample")
				}
			}}.Run)
		}
		for mode, how := range map[string]func(sqldb.Loader) sqldb.Loader{
			"Append":  func(l sqldb.Loader) sqldb.Loader { return l },
			"Replace": sqldb.Loader.Replace,
			"Upsert":  func(l sqldb.Loader) sqldb.Loader { return l.Upsert("id") },
		} {
			t.Run(name+"/"+mode, loadertest.Suite{Unordered: true, New: func(t *testing.T) (loader.Loader, loadertest.Read) {
				db := sample(t)
				return how(sqldb.Write(db.DB, "sample")), testformat.Fetch(t, flow.Extract(sqldb.Read(db.DB, "sample")))
			}}.Run)
		}
	}
}
