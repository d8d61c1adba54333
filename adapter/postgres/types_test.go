package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// edges gives each type with its edge values, which "|" separates.
var edges = [][2]string{
	{"boolean", "t|f"},
	{"smallint", "-32768|32767"}, {"integer", "-2147483648|2147483647"}, {"bigint", "-9223372036854775808|9223372036854775807"},
	{"real", "NaN|Infinity|-0|1e-45|0.1"}, {"double precision", "NaN|-Infinity|-0|5e-324|0.30000000000000004"},
	{"numeric", "NaN|Infinity|-Infinity|0|0.000|1.50|-0.00001|1e100|1e-100|10000|12345678901234567890.123456789|99999999999999999999999999999999999999"},
	{"numeric(10,2)", "0|-99999999.99|0.01|10000"}, {"numeric(10,3)", "NaN|1.5"}, {"numeric(38,10)", "-9999999999999999999999999999.9999999999|1e27"},
	{"numeric(60,5)", "1e50|1"}, {"numeric(3,-2)", "12300"}, {"numeric(2,5)", "0.00012"},
	{"text", `|NULL|\N|żółć 東京|a"b'c`}, {"varchar(3)", "東京 |"}, {"char(3)", "a|abc"}, {"name", "n"}, {`"char"`, "c"},
	{"bytea", `|\x00ff`}, {"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	{"json", `null|{"a":1,"a":[1e400,"\u0000 \\"]}`}, {"jsonb", `null|"a \" b"|{"n": 12345678901234567890.10, "k": [true]}`},
	{"date", "4713-01-01 BC|5874897-12-31|1970-01-01"}, {"date", "infinity|-infinity|2020-02-29"},
	{"time", "00:00|24:00|23:59:59.999999"}, {"timetz", "12:00+05:45"},
	{"timestamp", "4713-01-01 BC|1999-12-31 23:59:59.999999|200000-01-01"}, {"timestamp(3)", "infinity|-infinity|2020-01-01 01:02:03.004"},
	{"timestamptz", "1900-01-01 00:00+02"}, {"timestamptz", "infinity|294276-12-31 23:59:59.999999+00|294247-01-05+00|1000-01-01+00"},
	{"interval", "1 mon -2 days 03:04:05.000006|-178000000 years|infinity"}, {"interval(1)", "1.5 s"},
	{"money", "-92233720368547758.08"}, {"inet", "::1|10.0.0.1/8"}, {"cidr", "10.0.0.0/8"}, {"macaddr", "08:00:2b:01:02:03"},
	{"bit(3)", "101"}, {"varbit", "|1"}, {"xml", "<a>b</a>"}, {"tsvector", "a:1 b"}, {"tsquery", "a & !b"}, {"jsonpath", "$.a"},
	{"point", "(0.1,2)"}, {"box", "(1,1),(0,0)"}, {"polygon", "((0,0),(1,1),(1,0))"}, {"circle", "<(0,0),1>"},
	{"oid", "4294967295"}, {"pg_lsn", "16/B374D848"}, {"int2vector", "1 2"}, {"regclass", "pg_class"},
	{"int4range", "empty|[1,)"}, {"tstzmultirange", "{[2020-01-01,2021-01-01)}"},
	{"integer[]", "{}|{1,NULL}"}, {"bigint[]", "{{1,2},{3,4}}|[0:1]={1,2}|{1}"}, {"text[]", `{"",NULL,"NULL","a\"\\,{"}`},
	{"bytea[]", `{"\\x00"}`}, {"float8[]", "{NaN,-Infinity,0.1}"}, {"boolean[]", "{t,f}"}, {"jsonb[]", `{"[1]","null",NULL}`},
	{"numeric(5,2)[]", "{1.5,NaN}"}, {"timestamptz[]", "{infinity}"}, {"varchar(2)[]", "{ab}"}, {"time[]", "{24:00}"},
	{"mood", "sad"}, {"mood[]", "{sad,glad}"}, {"price", "1.25"}, {"price[]", "{1.25}"}, {"pair", `(1,"a b")|(,)`},
}

func openEdges(t *testing.T) database {
	var definitions, values []string
	for k, edge := range edges {
		definitions = append(definitions, fmt.Sprintf("c%d %s", k, edge[0]))
		values = append(values, fmt.Sprintf("(string_to_array($v$%s$v$, '|'))[i]::%s", edge[1], edge[0]))
	}
	return open(t, `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN price AS numeric(5,2) CHECK (VALUE > 0);
		CREATE TYPE pair AS (n int, s text); CREATE TABLE source (id int PRIMARY KEY, `+strings.Join(definitions, ", ")+`);
		INSERT INTO source SELECT i, `+strings.Join(values, ", ")+` FROM generate_series(1, 14) i`)
}

func (db database) same(a, b string) {
	db.t.Helper()
	db.gives(fmt.Sprintf("(SELECT a::text FROM %[1]s a EXCEPT ALL SELECT b::text FROM %[2]s b) UNION ALL (SELECT b::text FROM %[2]s b EXCEPT ALL SELECT a::text FROM %[1]s a)", a, b), "")
}

func TestEveryTypeGoesFromTableToTable(t *testing.T) {
	db := openEdges(t)
	db.do("CREATE TABLE target (LIKE source INCLUDING ALL)")
	source, target := flow.Extract(postgres.Read(db.Pool, "source")), postgres.Write(db.Pool, "target")
	untyped := source.Map(func(r rows.Row) (rows.Row, error) { return r, nil })
	for _, partitions := range []int{1, 3} {
		for _, f := range []flow.Flow{source.Load(target), source.Load(target.Upsert("id")), untyped.Load(target)} {
			db.do("TRUNCATE target")
			report, err := f.Run(t.Context(), flow.Partitions(partitions), flow.ChunkSize(5))
			expect.Is(t, err, nil)
			expect.Equal(t, report.Counts.Written, 14)
			db.same("source", "target")
		}
	}
}

func TestEveryTypeGoesThroughParquetAndNewTables(t *testing.T) {
	db, path := openEdges(t), filepath.Join(t.TempDir(), "edges.parquet")
	db.do("CREATE TABLE target (LIKE source INCLUDING ALL)")
	source := postgres.Read(db.Pool, "source")
	partitions := 1
	move := func(from extractor.Extractor, to loader.Loader) {
		t.Helper()
		_, err := flow.Extract(from).Load(to).Run(t.Context(), flow.Partitions(partitions), flow.ChunkSize(5))
		expect.Is(t, err, nil)
	}
	for _, partitions = range []int{1, 3} {
		db.do("DROP TABLE IF EXISTS alike")
		move(source, parquet.Write(path))
		move(parquet.Read(path), postgres.Write(db.Pool, "target").Replace())
		db.same("source", "target")

		move(parquet.Read(path), postgres.Write(db.Pool, "alike").DefineLike(source))
		db.same("source", "alike")
		db.gives(`SELECT format_type(a.atttypid, a.atttypmod) FROM pg_attribute a JOIN pg_attribute s USING (attname)
			WHERE a.attrelid = 'alike'::text::regclass AND s.attrelid = 'source'::text::regclass AND (a.atttypid, a.atttypmod) <> (s.atttypid, s.atttypmod)`,
			`("numeric(5,2)")`) // the domain
	}

	// Without Like, a json column becomes jsonb, which refuses some of its edges.
	db.do(fmt.Sprintf("UPDATE source SET c%d = '[1,2]'", slices.IndexFunc(edges, func(edge [2]string) bool { return edge[0] == "json" })))
	move(source, postgres.Write(db.Pool, "plain"))
	move(postgres.Read(db.Pool, "plain"), postgres.Write(db.Pool, "target").Replace())
	for k := range edges {
		db.gives(fmt.Sprintf("SELECT s.c%d, t.c%[1]d FROM source s JOIN target t USING (id) WHERE s.c%[1]d::text IS DISTINCT FROM t.c%[1]d::text", k), "")
	}
}

func TestNumericsOfSeveralScalesGoThroughParquet(t *testing.T) {
	db, path := open(t, "CREATE TABLE t (n numeric)"), filepath.Join(t.TempDir(), "n.parquet")
	export := func(numbers string) error {
		_, err := flow.Extract(postgres.Query(db.Pool, "SELECT unnest('{"+numbers+"}'::numeric[]) AS n")).Load(parquet.Write(path)).Run(t.Context())
		return err
	}
	for numbers, want := range map[string]string{"1.5,2.25": "(1.50) (2.25)", "0.1234567890123456789,NaN": "(0.1234567890123456789) (NaN)"} {
		expect.Is(t, export(numbers), nil)
		_, err := flow.Extract(parquet.Read(path)).Load(postgres.Write(db.Pool, "t").Replace()).Run(t.Context())
		expect.Is(t, err, nil)
		db.gives("TABLE t ORDER BY n", want)
	}
	expect.Says(t, export("1e30,1e-20"), "does not fit")
}

func TestValuesAreReadAsTheyAre(t *testing.T) {
	db := open(t, "")
	for literal, want := range map[string]string{
		"(-12.5)::numeric(6,2)":                 "decimal(6,2) -12.50",
		"0.00010::numeric":                      "any 0.00010",
		"-1e40::numeric":                        "any -1" + strings.Repeat("0", 40),
		"'1969-12-31'::date":                    "date 1969-12-31",
		"'-infinity'::date":                     "any -infinity",
		"'2020-01-01 01:00:01+01'::timestamptz": "timestamp(us,UTC) 2020-01-01T00:00:01Z",
		"'294276-01-01'::timestamp":             "any +294276-01-01T00:00:00",
		"'01:02:03'::time":                      "time 01:02:03",
		`'{"a": "b c"}'::jsonb`:                 `json {"a":"b c"}`,
		"'{1,NULL}'::int[]":                     "list<int32> [1,null]",
		"'{{1},{2}}'::int[]":                    "string {{1},{2}}",
		"'1 mon'::interval":                     "string 1 mon",
	} {
		f := flow.Extract(postgres.Query(db.Pool, "SELECT "+literal+" AS v"))
		schema, err := f.Schema(t.Context())
		expect.Is(t, err, nil)
		got, err := f.Fetch(t.Context())
		expect.Is(t, err, nil)
		expect.Equal(t, fmt.Sprint(schema.Fields()[0].Type, " ", got.Column(0).Value(0)), want)
	}
}

func TestNumbersAgreeWithTheServer(t *testing.T) {
	db := open(t, "CREATE TABLE t (n numeric, spelt text)")
	random := rand.New(rand.NewPCG(1, 2))
	digits := func() (s string) {
		for range random.IntN(1 << random.IntN(6)) {
			s += string("0001234569"[random.IntN(10)])
		}
		return s
	}
	var list []rows.Row
	for range 2000 {
		text := []string{"", "-"}[random.IntN(2)] + "0" + digits() + "." + digits() + []string{"", "", "e7", "E-9"}[random.IntN(4)]
		list = append(list, rows.NewRow(entry.String("n", text), entry.String("spelt", text)))
	}
	db.load(postgres.Write(db.Pool, "t"), list...)
	db.gives("SELECT count(*) FROM t WHERE n::text = spelt::numeric::text", "(2000)")
	got, err := flow.Extract(postgres.Query(db.Pool, "SELECT n, n::text AS spelt FROM t")).Fetch(t.Context())
	expect.Is(t, err, nil)
	for i := range got.Len() {
		expect.Equal(t, got.Column(0).Value(i).String(), got.Column(1).Text(i))
	}
}
