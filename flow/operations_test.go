package flow_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// An operationCase gives rows as JSON objects with spaces between them.
type operationCase struct {
	op       transformer.Transformer
	in, want string
	rejects  string // for each, its column, its value and a part of its cause: "a|1|cause; …"
}

var operationSettings = [][]flow.Option{
	{flow.Workers(1)}, {flow.ChunkSize(1), flow.Workers(3)}, {flow.ChunkSize(2), flow.Partitions(3)},
}

func jsonLines(objects string) string {
	if objects == "" {
		return ""
	}
	return strings.ReplaceAll(objects, "} {", "}\n{") + "\n"
}

// openRows reads objects as documents.
func openRows(t *testing.T, objects string) flow.Flow {
	return flow.Extract(extractor.JSON(write(t, "in.ndjson", jsonLines(objects))))
}

// closedRows has a closed schema if the objects have the same keys.
func closedRows(t *testing.T, objects string) flow.Flow {
	t.Helper()
	all, err := openRows(t, objects).Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return flow.Extract(extractor.Chunks(all))
}

// wantRows runs a flow under each of the settings.
func wantRows(t *testing.T, f flow.Flow, want, rejects string) {
	t.Helper()
	for i, options := range operationSettings {
		var skipped loader.Memory
		path := filepath.Join(t.TempDir(), "out.ndjson")
		report, err := f.Load(loader.NDJSON(path)).Run(t.Context(), append(slices.Clip(options), flow.Skip(99, &skipped))...)
		if err != nil {
			t.Fatalf("settings %d: %v", i, err)
		}
		if got := read(t, path); got != jsonLines(want) {
			t.Fatalf("settings %d:\n got %s\nwant %s", i, got, jsonLines(want))
		}
		if c := report.Counts; c.Read+c.Produced != c.Written+c.Filtered+c.Skipped {
			t.Errorf("settings %d: the counts %+v do not add up", i, c)
		}
		wantRejected(t, skipped.Rows(), rejects)
	}
	if rejects != "" {
		_, err := f.Fetch(t.Context())
		wantError(t, err, strings.Split(strings.Split(rejects, "; ")[0], "|")...)
	}
}

func wantRejected(t *testing.T, got rows.Rows, rejects string) {
	t.Helper()
	want := slices.DeleteFunc(strings.Split(rejects, "; "), func(s string) bool { return s == "" })
	if got.Len() != len(want) {
		t.Fatalf("rejects:\n%v\nwant %q", got, want)
	}
	for i, reject := range want {
		text := func(name string) string { return new(got.ColumnOrNull(name)).Value(i).Text() }
		if parts := strings.Split(reject, "|"); text("column") != parts[0] || text("value") != parts[1] || !strings.Contains(text("cause"), parts[2]) {
			t.Errorf("reject %d is %v, want %s", i, got.Row(i), reject)
		}
	}
}

func checkOperations(t *testing.T, source func(*testing.T, string) flow.Flow, cases []operationCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.op.String(), func(t *testing.T) { wantRows(t, source(t, c.in).Rows(c.op), c.want, c.rejects) })
	}
}

func schemaOfFields(pairs ...any) rows.Schema {
	var s rows.Schema
	for pair := range slices.Chunk(pairs, 2) {
		s = s.With(pair[0].(string), pair[1].(entry.Type))
	}
	return s
}

func countTo(r rows.Row) (list []rows.Row, err error) {
	n, err := rows.Value[int](r, "a")
	for i := range n {
		list = append(list, r.With(entry.Int("i", i)))
	}
	if n == 3 {
		list[2] = r.With(entry.String("i", "\xff"))
	}
	return list, err
}

func TestOperationsOnEitherSchema(t *testing.T) {
	const ab, upTo5 = `{"a":1,"b":"x"} {"a":2,"b":null}`, `{"a":1} {"a":2} {"a":0} {"a":4} {"a":5}`
	a, inverse := expr.Col("a"), expr.Lit(4).IntDiv(expr.Col("a"))
	cases := []operationCase{
		{transformer.Select("b", "a"), ab, `{"b":"x","a":1} {"b":null,"a":2}`, ""},
		{transformer.Drop("a"), ab, `{"b":"x"} {"b":null}`, ""},
		{transformer.Rename("a", "c"), ab, `{"c":1,"b":"x"} {"c":2,"b":null}`, ""},
		{transformer.RenameAll(map[string]string{"a": "b", "b": "a"}), ab, `{"b":1,"a":"x"} {"b":2,"a":null}`, ""},
		{transformer.RenameWith(strings.ToUpper), ab, `{"A":1,"B":"x"} {"A":2,"B":null}`, ""},
		{transformer.RenameStyle(expr.SnakeCase), `{"userID":1,"Full Name":2}`, `{"user_id":1,"full_name":2}`, ""},
		{transformer.Reorder("c", "b"), `{"a":1,"b":2,"d":3,"c":4}`, `{"c":4,"b":2,"a":1,"d":3}`, ""},
		{transformer.With("a", inverse), upTo5, `{"a":4} {"a":2} {"a":1} {"a":0}`, "a|0|zero"},
		{transformer.WithAll(expr.Col("b").As("a"), a.As("b"), a.Add(1).As("c")), ab, `{"a":"x","b":1,"c":2} {"a":null,"b":2,"c":3}`, ""},
		{transformer.Filter(inverse.Gt(1)), upTo5, `{"a":1} {"a":2}`, "a|0|zero"},
		{transformer.Limit(0), upTo5, ``, ""},
		{transformer.Limit(3), upTo5, `{"a":1} {"a":2} {"a":0}`, ""},
		{transformer.Offset(3), upTo5, `{"a":4} {"a":5}`, ""},
		{transformer.Offset(9), upTo5, ``, ""},
		{transformer.Until(a.Eq(0)), upTo5, `{"a":1} {"a":2}`, ""},
		{transformer.Until(inverse.Eq(2)), upTo5, `{"a":1}`, ""},
		{transformer.Until(inverse.Eq(0)), upTo5, `{"a":1} {"a":2} {"a":4}`, "a|0|zero"},
		{transformer.Sample(1, 7), upTo5, upTo5, ""},
		{transformer.Sample(0, 7), upTo5, ``, ""},
		{transformer.Map(func(r rows.Row) (rows.Row, error) { return r.Without("a"), nil }).Parallel(), ab, `{"b":"x"} {"b":null}`, ""},
		{transformer.Func(func(_ context.Context, c rows.Rows) (rows.Rows, error) { return c.Select("b"), nil }), ab, `{"b":"x"} {"b":null}`, ""},
		{transformer.FlatMap(countTo), `{"a":2} {"a":0} {"a":3} {"a":1}`, `{"a":2,"i":0} {"a":2,"i":1} {"a":1,"i":0}`, "i||UTF-8"},
		{transformer.Explode("l"), `{"l":[1,"x",null,[2]],"a":1} {"l":[],"a":2} {"l":null,"a":3} {"l":{},"a":4} {"l":[2.5],"a":5}`,
			`{"l":1,"a":1} {"l":"x","a":1} {"l":null,"a":1} {"l":[2],"a":1} {"l":2.5,"a":5}`, "l|{}|not a list"},
		{transformer.Explode("l").KeepEmpty(), `{"l":[]} {"l":"[1]"} {"l":null} {"l":[7]} {"l":3}`, `{"l":null} {"l":null} {"l":7}`, "l|[1]|not a list; l|3|not a list"},
		{transformer.Unpack("o", ""), `{"o":{"x":1,"y":{"z":2}},"a":1} {"o":{"y":"s","o":null},"a":2} {"o":null,"a":3} {"o":{"a":9},"a":4} {"o":5,"a":5} {"o":{},"a":6}`,
			`{"x":1,"y":{"z":2},"a":1} {"y":"s","o":null,"a":2} {"a":3} {"a":6}`, "a|4|two keys; o|5|not an object"},
		{transformer.Unpack("o", "o_"), `{"a":1,"o":{"a":2}} {"a":1,"o":{"a":2,"a":3}}`, `{"a":1,"o_a":2}`, "o_a|3|two keys"},
		{transformer.Flatten("."), `{"a":{"b":{"c":1},"l":[{}],"e":{}},"z":null} {"a":7,"z":{"y":"\"é"}} {"a":{"b.c":2,"b":{"c":3}},"z":1} {"a":{"b.c":"4"},"z":1}`,
			`{"a.b.c":1,"a.l":[{}],"a.e":{},"z":null} {"a":7,"z.y":"\"é"} {"a.b.c":"4","z":1}`, "a.b.c|3|two keys"},
		{transformer.Flatten("_", "a"), `{"a":{"x":1},"b":{"x":1}}`, `{"a_x":1,"b":{"x":1}}`, ""},
		{transformer.Unpivot("k", "v", "a", "b"), `{"a":1,"id":7,"b":"x"} {"a":2,"id":8,"b":null}`,
			`{"id":7,"k":"a","v":1} {"id":7,"k":"b","v":"x"} {"id":8,"k":"a","v":2} {"id":8,"k":"b","v":null}`, ""},
		{transformer.Cast(map[string]entry.Type{"a": entry.Int8Type, "b": entry.StringType}), `{"a":"1","b":1} {"a":"300","b":2} {"a":null,"b":3}`,
			`{"a":1,"b":"1"} {"a":null,"b":"3"}`, "a|300|int8"},
		{transformer.AutoCast(), `{"a":"12"} {"a":"007"} {"a":"1E5"} {"a":"-1.5"} {"a":"TRUE"} {"a":"+47"} {"a":""} {"a":"2027-01-02 03:04:05+01:00"} {"a":"12345678901234567890.5"}`,
			`{"a":12} {"a":"007"} {"a":"1E5"} {"a":-1.5} {"a":true} {"a":"+47"} {"a":""} {"a":"2027-01-02T03:04:05+01:00"} {"a":12345678901234567890.5}`, ""},
		{transformer.AutoCast("b"), `{"a":"1","b":"1"} {"a":"2","b":[2]}`, `{"a":"1","b":1} {"a":"2","b":[2]}`, ""},
		{transformer.NotNull("a", "b"), ab, `{"a":1,"b":"x"}`, "b||is null"},
		{transformer.Check(a.Gt(1)), `{"a":1} {"a":null} {"a":2}`, `{"a":null} {"a":2}`, "a|1|is false"},
		{transformer.Validate(schemaOfFields("d", entry.DateType, "n", entry.Int8Type)),
			`{"n":1,"d":"2027-01-02"} {"n":"2","d":null} {"n":1.5,"d":null} {"n":3,"d":"soon"} {"n":null,"d":null}`,
			`{"d":"2027-01-02","n":1} {"d":null,"n":null}`, "n|2|string, not int8; n|1.5|contract broken; d|soon|not a valid date"},
	}
	t.Run("open", func(t *testing.T) { checkOperations(t, openRows, cases) })
	t.Run("closed", func(t *testing.T) { checkOperations(t, closedRows, cases) })
}

func TestOperationsOnDocuments(t *testing.T) {
	const drifting = `{"a":1,"b":2} {"b":3} {"c":4,"a":5,"b":6} {"a":"x","b":7}`
	ab := transformer.Validate(schemaOfFields("a", entry.Int64Type, "b", entry.Int64Type))
	checkOperations(t, openRows, []operationCase{
		{transformer.Rename("a", "c"), drifting, `{"c":1,"b":2} {"b":3} {"c":"x","b":7}`, "c||two keys"},
		{transformer.RenameWith(strings.ToLower), `{"A":1} {"a":2} {"a":3,"A":4}`, `{"a":1} {"a":2}`, "a||two keys"},
		{transformer.Reorder("b"), drifting, `{"b":2,"a":1} {"b":3} {"b":6,"c":4,"a":5} {"b":7,"a":"x"}`, ""},
		{transformer.Cast(map[string]entry.Type{"a": entry.StringType}), drifting, `{"a":"1","b":2} {"b":3} {"c":4,"a":"5","b":6} {"a":"x","b":7}`, ""},
		{transformer.Unpivot("k", "c", "a"), drifting, `{"b":2,"k":"a","c":1} {"b":7,"k":"a","c":"x"}`, "c|4|two keys"},
		{transformer.Flatten("."), `{"a.b":1} {"z":0,"a":{"b":"x"}} {}`, `{"a.b":1} {"z":0,"a.b":"x"} {}`, ""},
		{transformer.Explode("l"), `{"z":1,"l":[1]} {"z":2} {"l":[2],"y":3}`, `{"z":1,"l":1} {"l":2,"y":3}`, ""},
		{transformer.NotNull("c"), drifting, `{"c":4,"a":5,"b":6}`, "c||is null; c||is null; c||is null"},
		{transformer.Validate(schemaOfFields("v", entry.JSONType)), `{"v":"x"} {"v":1} {"v":null} {"v":[1]}`, `{"v":"x"} {"v":1} {"v":null} {"v":[1]}`, ""},
		{ab, drifting, `{"a":1,"b":2}`, "a||missing; c|4|no such column; a|x|string, not int64"},
		{ab.Selective(), drifting, `{"a":1,"b":2} {"c":4,"a":5,"b":6}`, "a||missing; a|x|string, not int64"},
		{ab.Evolving(), drifting, `{"a":1,"b":2} {"b":3} {"c":4,"a":5,"b":6}`, "a|x|string, not int64"},
	})
}

func TestTypedNestedColumns(t *testing.T) {
	point := entry.StructType(entry.Field{Name: "x", Type: entry.Int8Type}, entry.Field{Name: "in", Type: entry.StructType(entry.Field{Name: "y", Type: entry.StringType})})
	const in = `{"p":{"x":1,"in":{"y":"s"}},"l":[1,2],"m":{"k":3}} {"p":null,"l":[],"m":null}`
	typed := openRows(t, in).Validate(schemaOfFields("p", point, "l", entry.ListType(entry.Int16Type), "m", entry.MapType(entry.StringType, entry.Int8Type)))
	for _, c := range []struct {
		f            flow.Flow
		schema, want string
	}{
		{typed.Select("p").Flatten("."), "{p.x: int8, p.in.y: string}", `{"p.x":1,"p.in.y":"s"} {"p.x":null,"p.in.y":null}`},
		{typed.Unpack("p", "p_").Select("p_x", "l"), "{p_x: int8, l: list<int16>}", `{"p_x":1,"l":[1,2]} {"p_x":null,"l":[]}`},
		{typed.Flatten("."), "{…}", `{"p.x":1,"p.in.y":"s","l":[1,2],"m.k":3} {"p.x":null,"p.in.y":null,"l":[],"m":null}`},
		{typed.Explode("l").Select("l"), "{l: int16}", `{"l":1} {"l":2}`},
		{typed.Unpack("p", "").Explode("l").Unpivot("k", "v", "x", "l").Select("v"), "{v: int16}", `{"v":1} {"v":1} {"v":1} {"v":2}`},
		{typed.RenameAll(map[string]string{"p": "l", "l": "p"}).Select("p"), "{p: list<int16>}", `{"p":[1,2]} {"p":[]}`},
	} {
		if schema, err := c.f.Schema(t.Context()); err != nil || schema.String() != c.schema {
			t.Errorf("got the schema %v (%v), want %s", schema, err, c.schema)
		}
		wantRows(t, c.f, c.want, "")
	}
}

func TestOperationsReadTheColumnsThatTheyNeed(t *testing.T) {
	csv := flow.Extract(extractor.CSV(write(t, "in.csv", "a,b,Tags\n1,2.5,x;y\n-1,,z\n3,4.5,\n")))
	a := expr.Col("a")
	for want, f := range map[string]flow.Flow{
		`{"b":1} {"b":-1} {"b":3}`:                 csv.RenameAll(map[string]string{"a": "b", "b": "a"}).Select("b"),
		`{"tags":"x"} {"tags":"y"} {"tags":"z"}`:   csv.RenameWith(strings.ToLower).With("tags", expr.Col("tags").Split(";")).Explode("tags").Select("tags"),
		`{"v":1.0} {"v":2.5} {"v":-1.0}`:           csv.Unpivot("k", "v", "a", "b").Limit(3).Select("v"),
		`{"b":null} {"b":4.5}`:                     csv.Reorder("Tags").Offset(1).Select("b"),
		`{"s.a":3,"Tags":null}`:                    csv.With("s", expr.Struct(a)).Flatten(".").Offset(2).Select("s.a", "Tags"),
		`{"Tags":"x;y"} {"Tags":"z"} {"Tags":"z"}`: csv.Until(a.Eq(3)).Union(csv.Filter(a.Lt(0))).Select("Tags"),
	} {
		wantRows(t, f, want, "")
	}
	wantRows(t, csv.Check(a.Gt(0)).NotNull("Tags").Select("b"), `{"b":2.5}`, "a|-1|is false; Tags||is null")
	wantRows(t, csv.Cast(map[string]entry.Type{"a": entry.Uint8Type}).Select("b"), `{"b":2.5} {"b":4.5}`, "a|-1|uint8")
}

func TestOperationsAreCheckedBeforeTheRun(t *testing.T) {
	f := closedRows(t, `{"a":1,"A":"x"}`)
	onlyA := transformer.Validate(schemaOfFields("a", entry.Int64Type))
	for want, bad := range map[string]flow.Flow{
		`"a" and "A" would both be named "a"`: f.RenameWith(strings.ToLower),
		`would both be named "A"`:             f.Rename("a", "A"),
		`no column "b"`:                       f.RenameAll(map[string]string{"b": "c"}),
		`no style "Camel"`:                    f.RenameStyle("Camel"),
		`"a" is named twice`:                  f.Reorder("a", "a"),
		`"b" is named twice`:                  f.WithAll(expr.Lit(1).As("b"), expr.Lit(2).As("b")),
		`no column is named`:                  f.Select(),
		`negative`:                            f.Offset(-1),
		`from 0 to 1`:                         f.Sample(1.5, 0),
		`not bool`:                            f.Until(expr.Col("a")),
		`int64, not a list`:                   f.Explode("a"),
		`has no members`:                      f.Unpack("A", ""),
		`two columns would be named "a"`:      f.With("s", expr.Struct(expr.Col("a"))).Unpack("s", ""),
		`a column "A" already`:                f.Unpivot("A", "v", "a"),
		`cannot cast int64 to uuid`:           f.Cast(map[string]entry.Type{"a": entry.UUIDType}),
		`the schema has no column "A"`:        f.Rows(onlyA),
		`"a" is of type string, not int64`:    f.Drop("a").Rename("A", "a").Rows(onlyA.Evolving()),
		`no column "a"`:                       f.Drop("a", "A").Rows(onlyA.Selective()),
		`no column "later"`:                   openRows(t, `{"a":1}`).Rows(onlyA).Filter(expr.Col("later").IsNull()),
		`string in flow 2 and int64 before`:   f.Union(f.Drop("a").Rename("A", "a")),
		`at least 1 row`:                      f.Rebatch(0),
		`the function is nil`:                 f.FlatMap(nil),
	} {
		_, err := bad.Explain(t.Context())
		wantError(t, err, want, "operations_test.go:")
	}
}

func TestEvolvingContractRefusesADroppedColumn(t *testing.T) {
	contract := transformer.Validate(schemaOfFields("a", entry.Int64Type, "b", entry.Int64Type)).Evolving()
	_, err := openRows(t, `{"a":1} {"a":2}`).Rows(contract).Fetch(t.Context())
	wantError(t, err, `no column "b"`)
	if _, err := openRows(t, `{"a":1,"b":"x"}`).Rows(contract).Fetch(t.Context()); !errors.Is(err, transformer.ErrContract) {
		t.Errorf("got %v, want ErrContract", err)
	}
}

func TestUntilStopsTheSourceUnlessALoadNeedsIt(t *testing.T) {
	stop := expr.Col("id").Eq(4)
	for _, options := range operationSettings {
		report, err := ids(9000).Until(stop).Run(t.Context(), options...)
		if c := report.Counts; err != nil || c.Read != 4 || c.Filtered != 1 {
			t.Errorf("%+v, %v", c, err)
		}
		var all loader.Memory
		if got := fetchIDs(t, ids(20).Load(&all).Until(stop), options...); !slices.Equal(got, []int64{1, 2, 3}) || all.Rows().Len() != 20 {
			t.Errorf("got %v, and loaded %d", got, all.Rows().Len())
		}
	}
}

func TestSampleDependsOnTheSeedAlone(t *testing.T) {
	f := ids(10_000)
	want := fetchIDs(t, f.Sample(0.1, 1))
	if got := fetchIDs(t, f.Sample(0.1, 1), flow.ChunkSize(77), flow.Workers(3), flow.Partitions(4)); !slices.Equal(got, want) {
		t.Error("the sample changed with the settings")
	}
	other, larger, shared := fetchIDs(t, f.Sample(0.1, 2)), fetchIDs(t, f.Sample(0.2, 1)), 0
	for _, id := range want {
		if slices.Contains(other, id) {
			shared++
		}
		if !slices.Contains(larger, id) {
			t.Fatalf("the larger sample lacks %d", id)
		}
	}
	if len(want) < 900 || len(want) > 1100 || shared < 60 || shared > 140 {
		t.Errorf("kept %d of about 1000, and %d of about 100 with another seed too", len(want), shared)
	}
}

func TestLargeResultsComeInBoundedChunks(t *testing.T) {
	const n = 3000
	wide := documents(fmt.Sprintf(`{"a":%d,"text":%q,"l":[0%s]}`, n, strings.Repeat("x", 10_000), strings.Repeat(",1", n-1)))
	var unique strings.Builder
	for i := range n {
		fmt.Fprintf(&unique, `{"o":{"k%d":1}}`, i)
	}
	for name, f := range map[string]flow.Flow{
		"Explode": wide.Explode("l"),
		"FlatMap": documents(fmt.Sprintf(`{"a":%d,"text":%q}`, n, strings.Repeat("x", 10_000))).FlatMap(countTo),
		"Unpack":  documents(unique.String()).Unpack("o", ""),
	} {
		total := 0
		for chunk, err := range f.Chunks(t.Context()) {
			if total += chunk.Len(); err != nil || chunk.Size() > 2<<20 {
				t.Fatalf("%s: a chunk of %d bytes, %v", name, chunk.Size(), err)
			}
		}
		if total != n {
			t.Errorf("%s gave %d rows, want %d", name, total, n)
		}
	}
}
