package sqldb_test

import (
	"crypto/rand"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func onMySQL(t *testing.T) database { return onMySQLWith(t, nil) }

func onMySQLWith(t *testing.T, variables map[string]string) database {
	config, err := mysql.ParseDSN(testservice.MySQL(t))
	if err != nil {
		t.Fatal(err)
	}
	server, name := open(t, "mysql", config.FormatDSN()), "sqldb_"+strings.ToLower(rand.Text())
	server.run("CREATE DATABASE " + name)
	t.Cleanup(func() { server.run("DROP DATABASE " + name) })
	config.DBName, config.MultiStatements, config.Params = name, true, variables
	return open(t, "mysql", config.FormatDSN())
}

func text(s string) entry.Entry { return entry.String("v", s) }

func TestMySQLKeepsAValueOrRefusesIt(t *testing.T) {
	cases := []struct {
		column  string
		kept    entry.Entry
		refused []entry.Entry
	}{
		{"varchar(2)", text("a "), []entry.Entry{text("ab "), text("abc")}},
		{"tinytext", text("ż "), []entry.Entry{text("a" + strings.Repeat(" ", 255))}},
		{"char(3)", text(" a"), []entry.Entry{text("a ")}},
		{"text CHARACTER SET latin1", text("é"), []entry.Entry{text("ż")}},
		{"binary(2)", entry.Bytes("v", []byte{1, 0}), []entry.Entry{entry.Bytes("v", []byte{1})}},
		{"bit(8)", entry.Bytes("v", []byte{5}), []entry.Entry{text("5")}},
		{`enum('a','it''s, \\')`, text(`it's, \`), []entry.Entry{text("A"), text("1"), text("a "), text("")}},
		{"set('a','b','c')", text("a,c"), []entry.Entry{text("c,a"), text("a,a"), text("3"), text("a,")}},
		{"set('a')", text(""), nil},
		{"year", entry.Int("v", 1999), []entry.Entry{entry.Int("v", 99), entry.Int("v", 1900)}},
		{"tinyint", entry.Int("v", -128), []entry.Entry{entry.Int("v", 128), entry.Float("v", 1.5)}},
		{"bigint unsigned", entry.Uint("v", uint64(math.MaxUint64)), []entry.Entry{entry.Int("v", -1)}},
		{"int AUTO_INCREMENT PRIMARY KEY", entry.Int("v", 7), []entry.Entry{entry.Int("v", 0)}},
		{"float", entry.Float("v", 1<<24-1.0), []entry.Entry{entry.Int("v", 1<<24+1)}},
		{"double", entry.Float("v", 0.30000000000000004), []entry.Entry{entry.Float("v", math.NaN()), entry.Float("v", math.Inf(1))}},
		{"double(5,2)", entry.Float("v", 1.25), []entry.Entry{entry.Float("v", 1.125)}},
		{"decimal(5,2)", decimal("v", "-999.99"), []entry.Entry{decimal("v", "1.005")}},
		{"decimal(1,0) unsigned", decimal("v", "9"), []entry.Entry{decimal("v", "1.5")}},
		{"decimal(50,2)", decimal("v", "12345678901234567890.12"), []entry.Entry{decimal("v", "1.005")}},
		{"date", entry.Date("v", moment), []entry.Entry{entry.DateTime("v", moment)}},
		{"datetime(6)", entry.DateTime("v", moment), []entry.Entry{entry.DateTime("v", moment.Add(1)), entry.Timestamp("v", moment)}},
		{"timestamp NULL", entry.DateTime("v", moment.Truncate(time.Second)), []entry.Entry{entry.DateTime("v", moment)}},
		{"time", text("-100:02:03"), []entry.Entry{entry.Int("v", 1112), entry.Time("v", time.Millisecond), text("900:00:00")}},
		{"json", entry.JSON("v", `{"a":[18446744073709551615,-0.30000000000000004,"1e400"]}`), []entry.Entry{
			entry.JSON("v", `{"a":1,"a":2}`), entry.JSON("v", `[18446744073709551616]`), entry.JSON("v", `0.10000000000000001`), entry.JSON("v", `1e-400`),
		}},
	}
	for mode, variables := range map[string]map[string]string{"strict": nil, "lax": {"sql_mode": "''"}} {
		db := onMySQLWith(t, variables)
		for i, c := range cases {
			t.Run(mode+"/"+c.column, func(t *testing.T) {
				table := fmt.Sprint("t", i)
				db.run("CREATE TABLE " + table + " (v " + c.column + ")")
				for _, e := range append(c.refused, c.kept) {
					load := flow.Extract(extractor.Rows(rows.NewRow(e))).Load(sqldb.Write(db.DB, table))
					mustRun(t, load, flow.Skip(1, loader.NDJSONTo(new(strings.Builder))))
				}
				got, err := flow.Extract(sqldb.Read(db.DB, table)).Fetch(t.Context())
				if err != nil || got.Len() != 1 || got.Column(0).Value(0).String() != c.kept.Value.String() {
					t.Errorf("got %v, %v; want only %v", got, err, c.kept)
				}
			})
		}
	}
}

func TestMySQLGetsANewTableThatChangesNothing(t *testing.T) {
	db := onMySQL(t)
	db.run("ALTER DATABASE CHARACTER SET latin1")
	f := flow.Extract(extractor.Rows(everyType.With(entry.String("wide", "ż😀 "))))
	var want strings.Builder
	mustRun(t, f.Drop("bool", "json").Load(loader.NDJSONTo(&want)))
	mustRun(t, f.Load(sqldb.Write(db.DB, "t")))
	wantJSON(t, flow.Extract(sqldb.Read(db.DB, "t")).Drop("bool", "json"), strings.TrimSpace(want.String()))
	db.want("SELECT CONCAT(bool, json) FROM t", `1{"a":1.0}`)

	mustRun(t, documents(`{"k":"a","v":1} {"k":"A","v":2} {"k":"a ","v":3} {"k":"a","v":4}`).Load(sqldb.Write(db.DB, "keyed").Upsert("k")))
	db.want("SELECT v FROM keyed ORDER BY v", "2 3 4")
}

func TestMySQLModes(t *testing.T) {
	db := onMySQL(t)
	write := sqldb.Write(db.DB, "t")
	db.run("CREATE TABLE t (id bigint PRIMARY KEY, v varchar(1))")
	mustRun(t, documents(`{"id":1,"v":"a"} {"id":2,"v":"b"} {"id":1,"v":"c"}`).Load(write.Upsert("id")))
	mustRun(t, documents(`{"id":2,"v":"d"} {"id":3,"v":"e"} {"id":3,"v":"f"}`).Load(write.InsertIfAbsent("id")))
	wantError(t, documents("{\"id\":4}\n{\"id\":5,\"v\":\"g \"}\n").Load(write.Replace()), "<reader>:2: ")
	wantError(t, documents(`{"id":1,"v":"h "}`).Load(write.Upsert("id")), "would change the row")
	db.want("SELECT CONCAT(id, v) FROM t ORDER BY id", "1c 2b 3e")

	db.run(`CREATE TABLE child (id bigint, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
		CREATE TABLE twice (id bigint PRIMARY KEY, v bigint UNIQUE); CREATE TABLE plain (id bigint) ENGINE MyISAM`)
	wantError(t, documents(`{"id":9}`).Load(write.Replace()), "also change table child")
	wantError(t, documents(`{"id":9}`).Load(sqldb.Write(db.DB, "child").Upsert("id")), "needs a unique index")
	wantError(t, documents(`{"id":9,"v":1}`).Load(sqldb.Write(db.DB, "twice").Upsert("id")), `the unique index "v"`)
	wantError(t, documents(`{"id":9}`).Load(sqldb.Write(db.DB, "plain")), "MyISAM")
	db.want("SELECT id FROM plain", "")
}

func TestMySQLKeepsTheNumbersThatItsJSONIsGiven(t *testing.T) {
	db, r := onMySQL(t), mathrand.New(mathrand.NewPCG(1, 2))
	db.run("CREATE TABLE t (want double, got json)")
	var in strings.Builder
	for range 2000 {
		fmt.Fprintf(&in, `{"want":%[1]g,"got":[%[1]g]}`, math.Ldexp(r.NormFloat64(), r.IntN(2000)-1000))
	}
	mustRun(t, documents(in.String()).Load(sqldb.Write(db.DB, "t")))
	db.want("SELECT count(*) FROM t WHERE CAST(got->'$[0]' AS double) = want", "2000")
}
