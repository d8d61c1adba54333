package sqldb_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func decimal(name, text string) entry.Entry {
	d, _ := entry.ParseDec(text)
	return entry.Decimal(name, d)
}

var moment = time.Date(2027, 1, 2, 3, 4, 5, 6000, time.UTC)

var everyType = rows.NewRow(entry.Bool("bool", true), entry.Int("int", int64(math.MinInt64)), entry.Float("float", 0.1+1e-17*3),
	decimal("decimal", "12345678901234567890.1230"), entry.String("a `\"; --?", "007"), entry.String("empty", ""), entry.Bytes("bytes", []byte{0, 255}),
	entry.Bytes("none", []byte{}), entry.Date("date", moment), entry.Time("time", time.Hour+time.Microsecond), entry.Timestamp("at", moment),
	entry.DateTime("local", moment), entry.UUID("uuid", [16]byte{1}), entry.JSON("json", `{"a":1.0}`))

func TestEveryTypeComesBack(t *testing.T) {
	var nulls rows.Row
	for _, e := range everyType.Entries() {
		nulls = nulls.With(entry.Null(e.Name))
	}
	want, _ := rows.Of(everyType, nulls)
	onBoth(t, func(t *testing.T, db database) {
		for range 2 { // into a new table, and into one that is there
			mustRun(t, flow.Extract(extractor.Rows(everyType, nulls)).Load(sqldb.Write(db.DB, "t").Replace()))
			flowtest.EqualRows(t, flow.Extract(sqldb.Read(db.DB, "t")), want)
		}
	})
}

func TestDocumentsGetEveryColumn(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		mustRun(t, documents(`{"n":9007199254740993,"m":"007"} {"n":0.5,"m":1,"late":[1]}`).Load(sqldb.Write(db.DB, "t")), flow.ChunkSize(1))
		db.want("SELECT n || '/' || m || '/' || coalesce(CAST(late AS text), '-') FROM t", "9007199254740993/007/- 0.5/1/[1]")
	})
}

func TestModes(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		write, all := sqldb.Write(db.DB, "t"), "SELECT id || v || d FROM t ORDER BY id"
		db.run("CREATE TABLE t (d text DEFAULT '.', v text, id bigint PRIMARY KEY)")
		mustRun(t, documents(`{"id":1,"V":"a"}`).Load(write))
		mustRun(t, documents(`{"id":2,"v":"b"} {"id":1,"v":"c"} {"id":2,"v":"d"}`).Load(write.Upsert("id")))
		mustRun(t, documents(`{"id":2,"v":"e"} {"id":3,"v":"f"} {"id":3,"v":"g"}`).Load(write.InsertIfAbsent("id")))
		wantError(t, documents(`{"id":4,"w":1}`).Load(write), `"w"`)
		wantError(t, documents(`{"v":"h"}`).Load(write.Upsert("id")), "key cannot be null")
		wantError(t, documents("{\"id\":4}\n{\"id\":5}\n{\"id\":4}\n").Load(write.Replace()), "<reader>:3: ")
		wantError(t, documents(`{"id":4}`).Load(write).Load(write.Replace()), "SQL table t")
		db.want(all, "1c. 2d. 3f.")
		mustRun(t, documents(`{"id":9,"v":"z"}`).Load(write.Replace()))
		db.want(all, "9z.")
		db.run("CREATE TABLE child (id bigint REFERENCES t (id) ON DELETE CASCADE)")
		wantError(t, documents(`{"id":9}`).Load(write.Replace()), "also change table child")
		mustRun(t, documents(`{"k":"a","v":1} {"k":"a","v":2}`).Load(sqldb.Write(db.DB, "fresh").Upsert("k")))
		db.want("SELECT v FROM fresh", "2")
	})
}

func TestValuesThatWouldChangeAreRefused(t *testing.T) {
	type refusal struct {
		column string
		value  entry.Entry
	}
	cases := map[string][]refusal{
		"sqlite": {
			{"INTEGER", entry.String("v", "007")}, {"NUMERIC", entry.String("v", " 1")}, {"STRING", entry.String("v", "1e3")},
			{"INTEGER", entry.String("v", ".5")}, {"INTEGER", entry.String("v", "5.")}, {"INTEGER", entry.String("v", "+5")},
			{"INTEGER", entry.String("v", strings.Repeat("9", 50))}, {"JSON", entry.JSON("v", "1.10")},
			{"DECIMAL(30,2)", decimal("v", "12345678901234567890.12")}, {"REAL", entry.Int("v", int64(1<<53+1))},
			{"REAL", entry.Float("v", math.NaN())}, {"BIGINT", entry.Uint("v", uint64(math.MaxUint64))},
		},
		"pgx": {
			{"numeric(5,2)", decimal("v", "1.005")}, {"numeric(50,2)", decimal("v", "1.005")}, {"integer", entry.Float("v", 1.5)},
			{"real", entry.Int("v", 1<<24+1)}, {"varchar(2)", entry.String("v", "ab ")}, {"timestamp", entry.Timestamp("v", moment)},
			{"timestamptz", entry.DateTime("v", moment)}, {"timestamp(3)", entry.DateTime("v", moment)}, {"date", entry.DateTime("v", moment)},
			{"timestamptz", entry.Timestamp("v", moment.Add(1))}, {"time(0)", entry.Time("v", time.Millisecond)},
		},
	}
	onBoth(t, func(t *testing.T, db database) {
		for i, c := range cases[db.driver] {
			table := fmt.Sprint("t", i)
			db.run("CREATE TABLE " + table + " (v " + c.column + ")")
			t.Run(fmt.Sprint(c), func(t *testing.T) {
				wantError(t, flow.Extract(extractor.Rows(rows.NewRow(c.value))).Load(sqldb.Write(db.DB, table)), `column "v"`)
			})
		}
		db.run("CREATE TABLE texts (v text)")
		mustRun(t, documents(`{"v":0.30000000000000004}`).Load(sqldb.Write(db.DB, "texts")))
		db.want("SELECT v FROM texts", "0.30000000000000004")
	})
}

func TestRefusedRowsAreSkipped(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		db.SetMaxOpenConns(1)
		db.run("CREATE TABLE t (id bigint PRIMARY KEY, v bigint NOT NULL CHECK (v > 0))")
		const in = "id,v\n1,1\n2,0\n3,3\n1,4\n5,\n6,6\n"
		for _, options := range [][]flow.Option{{flow.ChunkSize(1)}, {flow.Job(batch.InMemory(), "load", nil)}} {
			db.run("DELETE FROM t")
			load := func() flow.Flow {
				return flow.Extract(extractor.CSVFrom(strings.NewReader(in))).Load(sqldb.Write(db.DB, "t"))
			}
			wantError(t, load(), batch.ErrSkipLimit.Error(), flow.Skip(2, loader.NDJSONTo(new(strings.Builder))))
			db.want("SELECT id FROM t", "")
			counts := mustRun(t, load(), append(options, flow.Skip(3, sqldb.Write(db.DB, "rejects").Replace()))...).Counts
			if counts.Written != 3 || counts.Skipped != 3 {
				t.Errorf("got %+v", counts)
			}
			db.want("SELECT v FROM t ORDER BY id", "1 3 6")
			db.want("SELECT line || ':' || raw FROM rejects ORDER BY line", "3:2,0 5:1,4 6:5,")
		}
	})
}

func TestOneDatabaseIsSourceAndTarget(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		db.fill(12_000) // more pieces than the engine reads ahead
		for i, connections := range []int{0, 1} {
			db.SetMaxOpenConns(connections)
			f := flow.Extract(sqldb.Read(db.DB, "t")).Load(sqldb.Write(db.DB, "a").Replace()).Select("id").Load(sqldb.Write(db.DB, "b").Upsert("id"))
			mustRun(t, f, flow.Workers(1), flow.Job(batch.InMemory(), "copy", nil))
			mustRun(t, f, flow.MemoryLimit(1<<20<<i))
			db.want("SELECT count(*) || '/' || sum(id) FROM a JOIN b USING (id) WHERE name = 'n' || id", "12000/72006000")
			db.want("SELECT count(*) FROM rowmill_chunks", "0")
		}
	})
}

func TestStandardReplacesOnlyIfNothingCascades(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		db.run("CREATE TABLE t (id bigint)")
		db.run("INSERT INTO t VALUES (1)")
		dialect := sqldb.Standard
		if db.driver != "sqlite" {
			dialect.Placeholder, dialect.Numbered = "$", true
		}
		replace := sqldb.Write(db.DB, "t").Replace()
		wantError(t, documents(`{"id":2}`).Load(replace.Dialect(dialect)), "set NoCascades")
		db.want("SELECT id FROM t", "1")
		dialect.NoCascades = true
		mustRun(t, documents(`{"id":2}`).Load(replace.Dialect(dialect)))
		db.want("SELECT id FROM t", "2")
	})
}

func TestAColumnOfNullsDoesNotTurnLaterNumbersToText(t *testing.T) {
	loose, strict := onSQLite(t), onPostgres(t)
	for _, night := range []string{`{"id":1,"n":null}`, `{"id":2,"n":7}`} {
		mustRun(t, documents(night).Load(sqldb.Write(loose.DB, "t")))
	}
	loose.want("SELECT typeof(n) FROM t WHERE id = 2", "integer")
	wantError(t, documents(`{"id":1,"n":null}`).Load(sqldb.Write(strict.DB, "t")), `column "n" has only nulls`)
	mustRun(t, documents("").Load(sqldb.Write(strict.DB, "t").Upsert("id")))
	mustRun(t, documents(`{"id":2,"n":7}`).Load(sqldb.Write(strict.DB, "t").Upsert("id")))
	strict.want("SELECT pg_typeof(id)::text || pg_typeof(n) FROM t", "bigintbigint")
}

func TestARepeatedKeyIsRefusedForJSONB(t *testing.T) {
	db := onPostgres(t)
	db.run("CREATE TABLE t (kept json, parsed jsonb)")
	mustRun(t, documents(`{"kept":{"a":1,"a":2},"parsed":{"a":1,"b":{"a":2}}}`).Load(sqldb.Write(db.DB, "t")))
	wantError(t, documents(`{"parsed":{"a":1,"a":2}}`).Load(sqldb.Write(db.DB, "t")), "a key twice")
}
