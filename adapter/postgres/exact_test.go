package postgres_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/rows"
)

func TestLoadThatCouldDeleteAnothersRowsIsRefused(t *testing.T) {
	db := open(t, `CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF t DEFAULT;
		CREATE VIEW shown AS TABLE t; INSERT INTO t VALUES (9)`)
	to := func(table string) postgres.Loader { return postgres.Write(db.Pool, table) }
	w := to("t")
	for _, pair := range [][2]postgres.Loader{
		{w.Replace(), w.Replace()}, {w, w.Replace()}, {w.Upsert("id").DeleteMissing(), to(db.schema + ".t")},
		{w.Replace(), postgres.Write(db.otherPool(nil), "t").Upsert("id")}, {to("part"), w.Replace()}, {w, to("part").Replace()},
		{to("shown"), w.Replace()}, {to("fresh"), to(db.schema + ".fresh").Replace()},
	} {
		for _, partitions := range []int{1, 2} {
			_, err := csv(t, "id 1").Load(pair[0]).Load(pair[1]).Run(t.Context(), flow.Partitions(partitions))
			expect.Says(t, err, "a target of its own")
			db.gives("SELECT id, to_regclass('fresh') FROM t", "(9,)")
		}
	}
	elsewhere := open(t, "")
	_, err := csv(t, "id 1").Load(w.Replace()).Load(postgres.Write(elsewhere.Pool, "t").Replace()).Run(t.Context())
	expect.Is(t, err, nil)
	db.gives("TABLE t", "(1)")
	elsewhere.gives("TABLE t", "(1)")
}

func TestTimestampsOfTwoScalesMakeOneColumn(t *testing.T) {
	db := open(t, "")
	moment := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	inNanos := entry.Fixed(new(entry.TimestampType(entry.Nanos, "UTC")), uint64(moment.UnixNano()+1000), 0)
	load := func(size int, values ...entry.Value) error {
		db.do("DROP TABLE IF EXISTS t")
		_, err := csv(t, "i 0 1").Map(func(r rows.Row) (rows.Row, error) {
			i, _ := r.Get("i")
			return r.With(entry.Entry{Name: "v", Value: values[i.Int()]}), nil
		}).Load(postgres.Write(db.Pool, "t")).Run(t.Context(), flow.ChunkSize(size))
		return err
	}
	for _, size := range []int{1, 100} {
		expect.Is(t, load(size, entry.Timestamp("", moment).Value, inNanos), nil)
		db.hasColumns("i bigint, v timestamp with time zone")
		db.gives("SELECT extract(epoch FROM v) FROM t ORDER BY i", "(1577836800.000000) (1577836800.000001)")
		expect.Says(t, load(size, inNanos, entry.Timestamp("", moment.Add(1)).Value), `"v"`)
	}
}

func TestWhatTheServerReadsFromTextIsNotRounded(t *testing.T) {
	db := open(t, "CREATE DOMAIN price AS numeric(5,2); CREATE DOMAIN code AS varchar(2); CREATE DOMAIN cost AS price; CREATE DOMAIN moment AS timestamptz")
	text := func(s string) entry.Entry { return entry.String("v", s) }
	list := func(s string) entry.Entry { return entry.List("v", text(s).Value) }
	for _, c := range []struct {
		definition string
		bad, good  entry.Entry
		want       string
	}{
		{"interval", text("00:00:01.123456789"), text("00:00:01.123456000"), "(00:00:01.123456)"},
		{"interval", text("1.0005ms"), text("1.005 ms"), "(00:00:00.001005)"},
		{"interval", text("1.5 microseconds"), text("1.0 us"), "(00:00:00.000001)"},
		{"interval[]", list("PT0.0000001S"), list("PT0.000001S"), "({00:00:00.000001})"},
		{"timetz", text("12:00:00.0000001+02"), text("12:00:00.000001+02"), "(12:00:00.000001+02)"},
		{"name[]", list(strings.Repeat("n", 64)), list("n"), "({n})"},
		{`"char"[]`, list("ab"), list("a"), "({a})"},
		{"price[]", entry.JSON("v", "[1.005]"), entry.JSON("v", "[1.5]"), "({1.50})"},
		{"cost[]", text("{1.005}"), text("{1.5}"), "({1.50})"},
		{"moment[]", list("2020-01-01T00:00:00.000000001Z"), entry.List("v", entry.Value{}), "({NULL})"},
		{"money", text("$1,001.005"), text("$1.01"), "($1.01)"},
		{"money[]", entry.JSON("v", "[null,1.005]"), entry.JSON("v", "[1.5]"), "({$1.50})"},
		{"code[]", list("ab "), list("ab"), "({ab})"},
		{"text", text("a\x00b"), text("ab"), "(ab)"},
		{"text[]", list("a\x00b"), list("ab"), "({ab})"},
	} {
		db.do("DROP TABLE IF EXISTS t; CREATE TABLE t (v " + c.definition + ")")
		_, err := flow.Extract(extractor.Rows(rows.NewRow(c.bad))).Load(postgres.Write(db.Pool, "t")).Run(t.Context())
		if _, refused := errors.AsType[*rows.ValueError](err); !refused {
			t.Errorf("%v into %s: got the error %v, want the row refused", c.bad, c.definition, err)
			continue
		}
		db.load(postgres.Write(db.Pool, "t"), rows.NewRow(c.good))
		db.gives("TABLE t", c.want)
	}
}
