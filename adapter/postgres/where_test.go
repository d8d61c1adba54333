package postgres_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

func ids(chunk rows.Rows) (list []int64) {
	column := chunk.ColumnOrNull("id")
	for i := range chunk.Len() {
		list = append(list, column.Value(i).Int())
	}
	return list
}

// scanned returns the ids of the rows that a source gives.
func scanned(t *testing.T, source extractor.Source, scan extractor.Scan) (list []int64) {
	t.Helper()
	cutter, err := source.Scan(t.Context(), scan)
	expect.Is(t, err, nil)
	defer func() { expect.Is(t, cutter.Close(), nil) }()
	for {
		piece, err := cutter.Cut(t.Context(), extractor.Memory{})
		if err != nil {
			expect.Is(t, err, io.EOF)
			return list
		}
		decoded, err := piece.Decode()
		expect.Is(t, err, nil)
		list = append(list, ids(decoded.Chunks[0])...)
	}
}

func TestServerKeepsTheRowsThatTheFlowWould(t *testing.T) {
	t.Parallel()
	const words = "a|A|a |B|b|é|z|𝒳|ｚ||it's \\"
	db := open(t, `CREATE TYPE mood AS ENUM ('sad', 'glad', 'Mad'); CREATE DOMAIN humour AS mood; CREATE TYPE pair AS (n int, s text);
		CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)`)
	for _, c := range [][2]string{
		{"boolean", "t|f"}, {"smallint", "-32768|0|7"}, {"bigint", "9223372036854775807|9223372036854775806"},
		{"real", "NaN|Infinity|-0|0|0.1"}, {"float8", "NaN|-Infinity|-0|0|0.1"}, {"numeric(38,2)", "-1.5|1e35|0"},
		{"bytea", `|\x00|\xff`}, {"uuid", "00000000-0000-0000-0000-0000000000ff|ff000000-0000-0000-0000-000000000000"},
		{"date", "4713-01-01 BC|5874897-12-31|2020-01-01"}, {"time", "00:00|24:00"}, {"timestamp(0)", "2020-01-01|100-01-01 BC"},
		{"timestamptz", "2020-01-01 00:00:00.000001+02|2020-01-01 00:00+02"},
		{"text", words}, {`varchar(9) COLLATE "en-x-icu"`, words}, {"text COLLATE loose", words}, {"char(2)", "a|A|a\t||ab"}, {"name", "a|B"},
		{"mood", "sad|glad|Mad"}, {"humour", "sad|glad"}, {"interval", "1 day|24:00|10 days"}, {"inet", "10.0.0.1|9.0.0.1/8"}, {"pair", "(,)|(1,)|(1,a)"},
	} {
		db.do(fmt.Sprintf(`DROP TABLE IF EXISTS t; CREATE TABLE t (id serial PRIMARY KEY, v %s);
			INSERT INTO t (v) SELECT CAST(v AS %s) FROM unnest(string_to_array($v$%s$v$, '|') || NULL::text) v`, c[0], uncollated(c[0]), c[1]))
		all, err := flow.Extract(postgres.Read(db.Pool, "t")).Fetch(t.Context())
		expect.Is(t, err, nil)
		source, err := postgres.Read(db.Pool, "t").ByKey().Open(t.Context(), nil)
		expect.Is(t, err, nil)
		check := func(filter expr.Expr, test rows.Test, values ...entry.Value) {
			want, err := flow.Extract(extractor.Rows(slices.Collect(all.All())...)).Filter(filter).Fetch(t.Context())
			expect.Is(t, err, nil)
			got := scanned(t, source, extractor.Scan{Where: []rows.Condition{{Column: "v", Test: test, Values: values}}})
			if !slices.Equal(got, ids(want)) {
				t.Errorf("%s, %v: the server keeps %v, and the flow %v", c[0], filter, got, ids(want))
			}
		}
		v, first, second := expr.Col("v"), all.Column(1).Value(0), all.Column(1).Value(1)
		check(v.IsNull(), rows.IsNull)
		check(v.IsNotNull(), rows.NotNull)
		check(v.Eq(first).Or(v.Eq(second)), rows.OneOf, first, second)
		check(v.Eq(first), rows.OneOf, first)
		check(v.Lt(first), rows.Below, first)
		check(v.Le(second), rows.AtMost, second)
		check(v.Ge(first), rows.AtLeast, first)
		check(v.Gt(second), rows.Above, second)
		expect.Is(t, source.Close(t.Context()), nil)
	}
}

func uncollated(definition string) string {
	var name string
	_, _ = fmt.Sscan(definition, &name)
	return name
}

func TestFiltersOnValuesThatOneSideCannotHold(t *testing.T) {
	db := open(t, `CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int, s text, m mood, day date, at timestamptz, f float8, until date);
		INSERT INTO t VALUES (1, 'a', 'sad', '2020-01-01', '2020-01-01Z', 'NaN', '2020-01-01'), (2, 'b', 'sad', '2021-01-01', '2021-01-01Z', 1, '-infinity')`)
	moment := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, filter := range []expr.Expr{
		expr.Col("s").Lt("a\x00"), expr.Col("m").Eq("no such label"), expr.Col("id").Lt(1.5), expr.Col("id").Lt(math.MaxInt64),
		expr.Col("at").Lt(moment.Add(1)), expr.Col("at").Gt(entry.Timestamp("", moment.AddDate(-9000, 0, 0)).Value),
		expr.Col("day").Gt(entry.Date("", moment.AddDate(-9000, 0, 0)).Value), expr.Col("f").Gt(math.Inf(1)),
		expr.Col("until").Ge(entry.Date("", moment).Value), expr.Col("s").Eq("'; DROP TABLE t; --"),
	} {
		outcome := func(f flow.Flow) string {
			got, err := f.Filter(filter).Fetch(t.Context())
			return fmt.Sprint(ids(got), err == nil)
		}
		source := flow.Extract(postgres.Read(db.Pool, "t"))
		if got, want := outcome(source), outcome(source.Limit(9)); got != want {
			t.Errorf("%v: got %s, and %s where the server does not filter", filter, got, want)
		}
	}
}

func TestFilteredReads(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY, n int, day date); INSERT INTO t SELECT n, n % 10, CASE n WHEN 1 THEN 'infinity'::date END FROM generate_series(1, 20000) n")
	for _, source := range []extractor.Extractor{
		postgres.Read(db.Pool, "t"), postgres.Read(db.Pool, "t").ByKey(), postgres.Query(db.Pool, "SELECT * FROM t WHERE id > $1", 0),
	} {
		for _, partitions := range []int{1, 3} {
			db.do("DROP TABLE IF EXISTS kept")
			target := postgres.Write(db.Pool, "kept")
			report, err := flow.Extract(source).Filter(expr.Col("n").Eq(3).And(expr.Col("id").Gt(100))).Load(target).Run(t.Context(), flow.Partitions(partitions))
			expect.Is(t, err, nil)
			expect.Equal(t, report.Counts.Read, 1990)
			db.gives("SELECT count(DISTINCT id), min(id), pg_typeof(min(day)) FROM kept WHERE n = 3", "(1990,103,date)")
		}
	}
	_, err := flow.Extract(postgres.Query(db.Pool, "SELECT * FROM t WHERE id > $1")).Filter(expr.Col("n").Eq(3)).Fetch(t.Context())
	expect.Says(t, err, "takes 1 arguments, and was given 0")
}

func TestFiltersUseIndexes(t *testing.T) {
	t.Parallel()
	db := openAt(t, testservice.OwnPostgres(t).Address, `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE EXTENSION citext;
		CREATE TABLE t AS SELECT n AS id, n::numeric(9,2) AS price, date '2020-01-01' + n AS day, to_timestamp(n) AS at, n::text AS s,
			n::text::varchar(9) COLLATE "en-x-icu" AS word, n::text::char(5) AS code, ('a' || n)::citext AS mail,
			(CASE n WHEN 1 THEN 'glad' ELSE 'sad' END)::mood AS mood, nullif(n, 5) AS gap FROM generate_series(1, 5000) n`)
	source := flow.Extract(postgres.Query(db.otherPool(nil), "SELECT *, pg_stat_get_xact_numscans('t'::regclass) AS whole_scans FROM t"))
	for column, filter := range map[string]expr.Expr{
		"id": expr.Col("id").Eq(7), "price": expr.Col("price").Gt(4999), "day": expr.Col("day").Le(entry.Date("", time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)).Value),
		"at": expr.Col("at").Gt(time.Unix(4999, 0)), "s": expr.Col("s").Gt("998"), "word": expr.Col("word").Eq("7"), "code": expr.Col("code").Eq("7    "),
		"mail": expr.Col("mail").In("a7", "A8"), "mood": expr.Col("mood").Eq("glad"), "gap": expr.Col("gap").IsNull(),
	} {
		db.do(fmt.Sprintf("CREATE INDEX ON t (%s); ANALYZE t (%[1]s)", column))
		got, err := source.Filter(filter).Select("whole_scans").Fetch(t.Context())
		expect.Is(t, err, nil)
		if expect.Equal(t, got.Len(), 1); got.Column(0).Value(0).Int() != 0 {
			t.Errorf("%v does not use the index", filter)
		}
	}
	got, err := source.Filter(expr.Col("word").Gt("998")).Select("whole_scans").Fetch(t.Context())
	expect.Is(t, err, nil)
	expect.Equal(t, got.Column(0).Value(0).Int(), 1) // this index is not in the order of bytes
}

func TestJoinedSourceSeesTheSameSnapshot(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY, day date)")
	for _, reader := range []extractor.Extractor{postgres.Read(db.Pool, "t"), postgres.Read(db.Pool, "t").ByKey(), postgres.Query(db.Pool, "TABLE t")} {
		db.do("TRUNCATE t; INSERT INTO t VALUES (1, 'infinity')")
		launcher, err := reader.Open(t.Context(), nil)
		expect.Is(t, err, nil)
		expect.Is(t, launcher.(extractor.Guesser).Survey(t.Context(), extractor.Scan{}, 1), nil)
		shared, err := launcher.(extractor.Sharer).Share()
		expect.Is(t, err, nil)
		db.do("UPDATE t SET id = 2")
		worker, err := reader.Open(t.Context(), shared)
		expect.Is(t, err, nil)
		expect.Equal(t, fmt.Sprint(scanned(t, worker, extractor.Scan{})), "[1]")
		expect.Is(t, errors.Join(worker.Close(t.Context()), launcher.Close(t.Context())), nil)
	}
}
