package postgres_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// arrivals loads values into a column of a type, and returns what the server shows of each. A row
// that is refused shows as "!".
func (db database) arrivals(pool *pgxpool.Pool, definition string, values ...entry.Value) []string {
	db.t.Helper()
	db.do("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v " + definition + ")")
	var list []rows.Row
	for i, v := range values {
		list = append(list, rows.NewRow(entry.Int("id", i), entry.Entry{Name: "v", Value: v}))
	}
	_, err := flow.Extract(extractor.Rows(list...)).Load(postgres.Write(pool, "t")).
		Run(db.t.Context(), flow.Skip(int64(len(values)), loader.NDJSONTo(io.Discard)))
	expect.Is(db.t, err, nil)
	var shown []string
	err = db.QueryRow(db.t.Context(), `SELECT array_agg(CASE WHEN id IS NULL THEN '!' ELSE coalesce(v::text, 'NULL') END ORDER BY n)
		FROM generate_series(0, $1::int) n LEFT JOIN t ON id = n`, pgx.QueryExecModeExec, len(values)-1).Scan(&shown)
	expect.Is(db.t, err, nil)
	return shown
}

func TestEachKindArrivesOrIsRefused(t *testing.T) {
	t.Parallel()
	db := open(t, "CREATE TYPE pair AS (n int, s text)")
	midnight := time.Date(2020, 1, 2, 0, 0, 0, 0, time.FixedZone("", 2*60*60))
	price, _ := entry.ParseDec("0.123456789012345678")
	values := []entry.Entry{
		entry.Bool("bool", true), entry.Int("int", -1), entry.Int("five", 5), entry.Uint("uint", uint64(math.MaxUint64)), entry.Float("float", 0.1),
		entry.Float("nan", math.NaN()), entry.Decimal("decimal", price), entry.String("empty", ""), entry.Bytes("bytes", []byte("a")), entry.Bytes("binary", []byte{255}),
		entry.Date("date", midnight), entry.Time("time", time.Hour), entry.Timestamp("timestamp", midnight), entry.DateTime("datetime", midnight),
		entry.Duration("duration", time.Hour), entry.UUID("uuid", [16]byte{1}), entry.JSON("json", `"7"`),
		entry.List("list", entry.Int("", 1).Value, entry.Int("", 2).Value), entry.Struct("struct", entry.Int("n", 1)),
	}
	var plain []entry.Value
	for _, v := range values {
		plain = append(plain, v.Value)
	}
	for definition, want := range map[string]string{
		"boolean":      `bool=true`,
		"smallint":     `bool=1 int=-1 five=5 json=7`,
		"real":         `bool=1 int=-1 five=5 float=0.1 nan=NaN json=7`,
		"float8":       `bool=1 int=-1 five=5 float=0.1 nan=NaN json=7`,
		"numeric":      `int=-1 five=5 uint=18446744073709551615 float=0.1 nan=NaN decimal=0.123456789012345678 json=7`,
		"numeric(5,2)": `int=-1.00 five=5.00 float=0.10 nan=NaN json=7.00`,
		"money":        `int=-$1.00 five=$5.00 float=$0.10 json=$7.00`,
		"oid":          `five=5 json=7`,
		"text": `bool=true int=-1 five=5 uint=18446744073709551615 float=0.1 nan=NaN decimal=0.123456789012345678 empty= bytes=a date=2020-01-02 time=01:00:00 ` +
			`timestamp=2020-01-02T00:00:00+02:00 datetime=2020-01-02T00:00:00 duration=1h0m0s uuid=01000000-0000-0000-0000-000000000000 json="7" list=[1,2] struct={"n":1}`,
		`"char"`: `five=5 empty= bytes=a json=7`,
		"bytea":  `empty=\x bytes=\x61 binary=\xff uuid=\x01000000000000000000000000000000 json=\x223722`,
		"uuid":   `uuid=01000000-0000-0000-0000-000000000000`,
		"jsonb": `bool=true int=-1 five=5 uint=18446744073709551615 float=0.1 decimal=0.123456789012345678 empty="" bytes="YQ==" binary="/w==" date="2020-01-02" time="01:00:00" ` +
			`timestamp="2020-01-02T00:00:00+02:00" datetime="2020-01-02T00:00:00" duration="1h0m0s" uuid="01000000-0000-0000-0000-000000000000" json="7" list=[1, 2] struct={"n": 1}`,
		"date":        `date=2020-01-02 datetime=2020-01-02`,
		"time":        `time=01:00:00 duration=01:00:00`,
		"timetz":      ``,
		"timestamp":   `date=2020-01-02 00:00:00 datetime=2020-01-02 00:00:00`,
		"timestamptz": `date=2020-01-02 00:00:00+00 timestamp=2020-01-01 22:00:00+00 datetime=2020-01-02 00:00:00+00`,
		"interval":    `time=01:00:00 duration=01:00:00 json=00:00:07`,
		"cidr":        `json=7.0.0.0/8`,
		"int4range":   ``,
		"int[]":       `list={1,2}`,
		"pair":        ``,
	} {
		var got []string
		for i, shown := range db.arrivals(db.Pool, definition, plain...) {
			if shown != "!" {
				got = append(got, values[i].Name+"="+shown)
			}
		}
		if all := strings.Join(got, " "); all != want {
			t.Errorf("%s takes\n%s\nand should take\n%s", definition, all, want)
		}
	}
}

func TestTextArrivesOrIsRefused(t *testing.T) {
	t.Parallel()
	db := open(t, `CREATE TYPE mixed AS (n numeric(3,1), s varchar(2), f real[], at timestamp(0), cost money);
		CREATE DOMAIN stay AS tsrange`)
	// Each case is a text and, after "=>", what the server shows if that differs.
	for definition, cases := range map[string][]string{
		"float8": {
			"0.1", "1e23=>9.999999999999999e+22", "9.999999999999999e+22", "0.500000000000000000000=>0.5", "NaN", "9223372036854775808=>9.223372036854776e+18",
			"0.12345678901234567890=>!", "9007199254740993=>!", "9223372036854776000=>!", "1e-400=>!", "1e400=>!",
		},
		"real":           {"0.1", "-0", "0.123456789=>!", "16777217=>!"},
		"real[]":         {"{0.1,NULL,NaN}", `{ "0.5" , 1}=>{0.5,1}`, "{0.123456789}=>!", "[0:0]={16777217}=>!"},
		"point":          {"(0.1,2)", "(0.12345678901234567890,2)=>!"},
		"timestamp":      {"2020-01-02 03:04:05", "2020-01-02T03:04:05Z=>!", "2020-01-02 03:04:05+02=>!"},
		"date":           {"2020-01-02", "2020-01-02T00:00:00+02:00=>!", "2020-01-02 03:00:00=>!"},
		"date[]":         {"{2020-01-02,infinity}", `{"2020-01-02 03:00"}=>!`},
		"time[]":         {"{03:00:00}", "{03:00+02}=>!", `{"2020-01-02 03:00"}=>!`, "{03:00:00.0000001}=>!"},
		"timetz":         {"03:00:00+02", "03:00=>!", "2020-01-02 03:00+02=>!"},
		"stay":           {`["2020-01-02 00:00:00",)`, "empty", "[2020-01-02 00:00+02,)=>!", "(,2020-01-02 00:00:00.0000001]=>!"},
		"datemultirange": {"{[2020-01-02,2020-01-04)}", "{[2020-01-02 12:00,)}=>!"},
		"mixed": {
			`(1.5,"""b",{0.1},"2020-01-02 00:00:00",$1.50)`, "(,,,,)", "(1.55,,,,)=>!", `(,"ab ",,,)=>!`, `(,,"{1,0.123456789}",,)=>!`,
			"(,,,2020-01-02 00:00:00.5,)=>!", "(,,,,1.005)=>!",
		},
		"mixed[]":   {`{"(1.5,,,,)"}`, `{"(1.55,,,,)"}=>!`},
		"interval":  {"1.5 days=>1 day 12:00:00", "PT1.5M=>00:01:30", "1.01 years=>!", "0.5 months=>!", "P0.5M=>!"},
		"oid":       {"4294967295", "0", "-1=>!", "010=>!"},
		"oid[]":     {"{1}", "{-1}=>!"},
		"oidvector": {"1 2", "1 -1=>!"},
		"xid":       {"1", "4294967297=>!"},
		"xid8":      {"4294967297", "-1=>!"},
		"money":     {"$1,000.50", "1.005=>!", "$=>!"},
	} {
		var values []entry.Value
		for _, c := range cases {
			text, _, _ := strings.Cut(c, "=>")
			values = append(values, entry.String("", text).Value)
		}
		for i, got := range db.arrivals(db.Pool, definition, values...) {
			if sides := strings.Split(cases[i], "=>"); got != sides[len(sides)-1] {
				t.Errorf("%s, %s: got %s", definition, cases[i], got)
			}
		}
	}
}

func TestItemsArriveOrAreRefused(t *testing.T) {
	db := open(t, "")
	list := func(items ...entry.Entry) entry.Value {
		var values []entry.Value
		for _, item := range items {
			values = append(values, item.Value)
		}
		return entry.List("", values...).Value
	}
	json := func(raw string) entry.Value { return entry.JSON("", raw).Value }
	for _, c := range []struct {
		definition string
		value      entry.Value
		want       string
	}{
		{"jsonb[]", list(entry.String("", "1"), entry.String("", "a")), `{"\"1\"","\"a\""}`},
		{"jsonb[]", list(entry.Int("", 1), entry.Null("")), "{1,NULL}"},
		{"jsonb[]", json(`[{"a":1,"a":2}]`), "!"},
		{"jsonb", json(`{"a":{"a":1}}`), `{"a": {"a": 1}}`},
		{"jsonb", json(`{"a":1,"\u0061":2}`), "!"},
		{"json", json(`{"a":1,"a":2}`), `{"a":1,"a":2}`},
		{"float8[]", json("[0.12345678901234567890]"), "!"},
		{"real[]", list(entry.Float("", 0.1), entry.Float("", math.Inf(1))), "{0.1,Infinity}"},
		{"timestamp[]", list(entry.Timestamp("", time.Unix(0, 0))), "!"},
		{"oid[]", list(entry.Int("", -1)), "!"},
		{"int[]", json("[[],[]]"), "!"},
		{"int[]", json("[[1],[2]]"), "{{1},{2}}"},
		{"name[]", list(entry.Bytes("", []byte("a"))), "{a}"},
		{"float8", json(`"0.12345678901234567890"`), "!"},
	} {
		if got := db.arrivals(db.Pool, c.definition, c.value)[0]; got != c.want {
			t.Errorf("%v into %s: got %s, want %s", c.value, c.definition, got, c.want)
		}
	}
}

func TestNoZoneIsGuessed(t *testing.T) {
	db, moment := open(t, ""), time.Date(2020, 1, 2, 3, 0, 0, 0, time.UTC)
	inOslo := db.otherPool(func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams["timezone"] = "Europe/Oslo" })
	values := []entry.Value{entry.Timestamp("", moment).Value, entry.DateTime("", moment).Value, entry.String("", "2020-01-02T03:00:00").Value}
	const stored = "2020-01-02 03:00:00+00"
	expect.Equal(t, fmt.Sprint(db.arrivals(db.Pool, "timestamptz", values...)), fmt.Sprint([]string{stored, stored, stored}))
	expect.Equal(t, fmt.Sprint(db.arrivals(inOslo, "timestamptz", values...)), fmt.Sprint([]string{stored, "!", "!"}))
}
