package flow_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/summary"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// explored returns a flow over a file with this text. Its name's extension gives the format.
func explored(t *testing.T, name, text string) flow.Flow {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if filepath.Ext(name) == ".csv" {
		return flow.Extract(extractor.CSV(path))
	}
	return flow.Extract(extractor.JSON(path))
}

func linesOf(head string, n int, line func(i int) string) string {
	var b strings.Builder
	b.WriteString(head)
	for i := range n {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}

func checkPrinted(t *testing.T, got, want string) {
	t.Helper()
	got = regexp.MustCompile(`explore_test.go:\d+`).ReplaceAllString(got, "here")
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

func described(t *testing.T, f flow.Flow, options ...flow.Option) summary.Description {
	t.Helper()
	d, err := f.Describe(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestShowTellsValuesApart(t *testing.T) {
	var out strings.Builder
	f := explored(t, "in.csv", "text,x\n,1.5\nnull,-10.25\n\"\",\n東京,100\ne\u0301,2\n\"a\x1b[2J\n\",3\nunseen,4\n")
	if err := f.ShowTo(t.Context(), &out, 6); err != nil {
		t.Fatal(err)
	}
	checkPrinted(t, out.String(), `
text         |       x
string       | float64
-------------+--------
null         |    1.5
"null"       |  -10.25
""           |    null
東京         |  100.0
`+"e\u0301"+`            |    2.0
"a\x1b[2J\n" |    3.0
(first 6 rows)`)
}

func TestShowOnlyLooks(t *testing.T) {
	var memory loader.Memory
	folder, made := t.TempDir(), 0
	cursor := flow.NewCursor(batch.InMemory(), "ids", "id")
	endless := flow.Extract(extractor.Seq(func(yield func(rows.Row, error) bool) {
		for ; made < 10_000_000 && yield(rows.NewRow(entry.Int("id", made)), nil); made++ {
		}
	}))
	f := explored(t, "in.csv", "id\n1\n2\n").Incremental(cursor).Load(loader.CSV(filepath.Join(folder, "a.csv"))).
		Branch(expr.Col("id").Gt(0), func(b flow.Flow) flow.Flow { return b.Load(loader.CSV(filepath.Join(folder, "b.csv"))) }).
		Join(explored(t, "other.csv", "id\n2\n").Load(&memory), flow.On("id"))
	preview, err := f.Head(t.Context(), 1)
	if err != nil || preview.More || preview.Rows.Row(0).String() != "{id: 2}" {
		t.Fatalf("got %v, %v", preview, err)
	}
	if _, err := f.Columns(t.Context()); err != nil || described(t, f).Rows != 1 {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(folder)
	if at, _ := cursor.Value(t.Context()); len(files) > 0 || memory.Rows().Len() > 0 || !at.IsNull() {
		t.Errorf("wrote %v and %v, and moved the cursor to %v", files, memory.Rows(), at)
	}
	if preview, err = endless.Load(&memory).Head(t.Context(), 3); err != nil || !preview.More || made > 1_000_000 {
		t.Errorf("got %v, %v after %d rows", preview, err, made)
	}
	if _, err := f.Head(t.Context(), -1); err == nil {
		t.Error("a negative number of rows was taken")
	}
}

func TestPeekPrintsOnceWhenTheRunStartsOver(t *testing.T) {
	f := explored(t, "in.csv", linesOf("id\n", 400_000, func(i int) string { return fmt.Sprint(i) })+"x\n")
	for _, option := range []flow.Option{flow.Workers(2), flow.ChunkSize(50_000), flow.Partitions(3)} {
		var out strings.Builder
		if got, err := f.PeekTo(&out, 2).Fetch(t.Context(), option); err != nil || got.Len() != 400_001 {
			t.Fatal(got.Len(), err)
		}
		checkPrinted(t, out.String(), `
id
string
------
"0"
"1"
(first 2 of 400,001 rows at here)`)
	}
}

func TestPeekChangesNoResult(t *testing.T) {
	f := explored(t, "in.csv", linesOf("id\n", 1000, func(i int) string { return fmt.Sprint(i) }))
	rest := func(f flow.Flow) flow.Report {
		report, err := f.Filter(expr.Col("id").Gt(2)).Limit(2).Load(new(loader.Memory)).Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	var out strings.Builder
	if got, want := rest(f.PeekTo(&out, 0)).Counts, rest(f).Counts; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	checkPrinted(t, out.String(), "\nid\nint64\n-----\n(first 0 of 5 rows at here)")
}

func TestPeekFailsNoRow(t *testing.T) {
	declared := rows.NewSchema(entry.Field{Name: "unused", Type: entry.Int64Type})
	peeked := func(out io.Writer) flow.Flow {
		return flow.Extract(extractor.CSVFrom(strings.NewReader("n,unused\n1,2\n3,x\n")).Schema(declared)).PeekTo(out, 5)
	}
	var out strings.Builder
	if got, err := peeked(&out).Select("n").Fetch(t.Context(), flow.Skip(1, new(loader.Memory))); err != nil || got.Len() != 2 {
		t.Fatal(got, err)
	}
	checkPrinted(t, out.String(), "\nn\nint64\n-----\n    1\n    3\n(2 rows at here, without unused columns)")

	out.Reset()
	if n, err := peeked(&out).Count(t.Context()); err != nil || n != 2 || !strings.Contains(out.String(), "(2 rows at ") {
		t.Fatal(n, err, out.String())
	}

	plan, err := peeked(io.Discard).Filter(expr.Col("n").Gt(1)).Explain(t.Context())
	if source, _, _ := strings.Cut(plan, "Peek("); err != nil || !strings.Contains(source, "n > 1") {
		t.Errorf("the filter does not reach the source: %v\n%s", err, plan)
	}
}

func TestPeekShowsTheRowThatFails(t *testing.T) {
	var out strings.Builder
	_, err := explored(t, "in.csv", "n\n2\n0\n1\n").PeekTo(&out, 5).With("x", expr.Lit(1).Div(expr.Col("n"))).Fetch(t.Context())
	if _, ok := errors.AsType[*rows.ValueError](err); !ok {
		t.Fatal(err)
	}
	checkPrinted(t, out.String(), "\nn\nint64\n-----\n    2\n    0\n(2 rows at here)")
}

func TestDescribeAgreesWithAggregates(t *testing.T) {
	for _, n := range []int{900, 60_000} {
		f := explored(t, "in.csv", linesOf("x,word,day\n", n, func(i int) string {
			word := fmt.Sprint("w", i)
			if i%4 == 0 {
				word = "often"
			}
			return fmt.Sprintf("%d.5,%s,%s", i*7919%n, word, time.Unix(int64(i%7)*86400, 0).UTC().Format(time.DateOnly))
		})+",,\n")
		x := expr.Col("x")
		exact, err := f.GroupBy().Aggregate(x.Mean().As("mean"), x.StdDev().As("sd"), x.Quantile(0.25).As("q")).Fetch(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		d, sampled := described(t, f), n > 10_000
		near := func(what string, got, want float64, estimated bool) {
			t.Helper()
			if off := math.Abs(got - want); off > 1e-9*want && (!estimated || off > 0.03*float64(n)) {
				t.Errorf("%d rows: %s is %v, want %v", n, what, got, want)
			}
		}
		want := func(name string) float64 { v, _ := exact.Row(0).Get(name); return v.Float() }
		c, word, day := d.Column("x"), d.Column("word"), d.Column("day")
		near("mean", c.Spread.Mean.Float(), want("mean"), false)
		near("std dev", c.Spread.StdDev.Float(), want("sd"), false)
		near("max", c.Max.Float(), float64(n)-0.5, false)
		near("quartile", c.Spread.P25.Float(), want("q"), sampled)
		near("distinct", float64(c.Distinct.Count), float64(n), sampled)
		near("a bin", float64(c.Spread.Histogram[3]), float64(n/10), sampled)
		near("the most common", float64(word.Common[0].Count), float64(n/4), sampled)
		if c.Nulls != 1 || c.Distinct.Approximate != sampled || c.Spread.Approximate != sampled || word.Common[0].Approximate != sampled ||
			word.Common[0].Value.Text() != "often" || day.Distinct != (summary.Estimate{Count: 7}) || day.Spread.Median.String() != "1970-01-04" {
			t.Errorf("got\n%s", d)
		}
		again := described(t, f, flow.ChunkSize(777), flow.Partitions(3), flow.Workers(3))
		if diff := cmp.Diff(d, again, cmpopts.IgnoreFields(summary.Spread{}, "Mean", "StdDev")); diff != "" {
			t.Errorf("other chunks give another result:\n%s", diff)
		}
	}
}

func TestDescribeDocuments(t *testing.T) {
	f := explored(t, "in.ndjson", `{"id":9007199254740993,"v":1,"ok":true}
{"id":1,"v":1.0,"ok":null}
{"id":2,"v":"1","tags":[1]}
{"id":3,"v":2.5,"ok":true}
`)
	for _, size := range []int{1, 10} {
		checkPrinted(t, described(t, f, flow.ChunkSize(size)).Fit(100), `
column | type  | nulls | distinct |      mean | min | median |              max | histogram
-------+-------+-------+----------+-----------+-----+--------+------------------+-----------
id     | int64 |     0 |        4 | 2.252e+15 |   1 |    2.5 | 9007199254740993 | █        ▃
v      | any   |     0 |        3 |       1.5 |   1 |      1 |              2.5 | █        ▄

column | type | nulls | missing | distinct | most common
-------+------+-------+---------+----------+------------
v      | any  |     0 |       0 |        3 | "1" (1)
ok     | bool |     1 |       1 |        1 | true (2)
tags   | json |     0 |       3 |        1 |
(4 rows, 4 columns)`)
	}
	columns, err := f.Columns(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	checkPrinted(t, columns.String(), `
column | type  | values | nulls | missing | kinds
-------+-------+--------+-------+---------+-----------------------------------
id     | int64 |      4 |     0 |       0 |
v      | any   |      4 |     0 |       0 | float64 (2), int64 (1), string (1)
ok     | bool  |      2 |     1 |       1 |
tags   | json  |      1 |     0 |       3 |
(4 columns, in 4 rows)`)
	text, err := json.Marshal(described(t, f.Select("id", "ok").Limit(1)))
	if err != nil {
		t.Fatal(err)
	}
	checkPrinted(t, string(text), `{"rows":1,"columns":[{"name":"id","type":"int64","count":1,"nulls":0,"missing":0,`+
		`"kinds":[{"kind":"int64","count":1}],"distinct":{"count":1,"approximate":false},"min":9007199254740993,"max":9007199254740993,`+
		`"spread":{"not_finite":0,"mean":9007199254740992.0,"std_dev":null,"approximate":false,"p05":9007199254740992.0,"p25":9007199254740992.0,`+
		`"median":9007199254740992.0,"p75":9007199254740992.0,"p95":9007199254740992.0,"histogram":[1]}},`+
		`{"name":"ok","type":"bool","count":1,"nulls":0,"missing":0,"kinds":[{"kind":"bool","count":1}],"distinct":{"count":1,"approximate":false},`+
		`"min":null,"max":null,"common":[{"value":true,"count":1,"approximate":false}]}]}`)
}

func TestDescribeOddColumns(t *testing.T) {
	var list []rows.Row
	for i, x := range []float64{math.NaN(), math.Inf(1), -math.MaxFloat64, math.MaxFloat64, 0, math.Copysign(0, -1)} {
		list = append(list, rows.NewRow(
			entry.Float("x", x), entry.Float("nan", math.NaN()), entry.Null("none"), entry.Int("wide", math.MaxInt64*(i%3-1)),
			entry.Timestamp("at", time.Unix(int64(i), 1).UTC()), entry.Duration("took", time.Duration(i)), entry.Uint("u", uint8(7)),
			entry.List("list", entry.Int("", i%2).Value), entry.String("long", strings.Repeat("é", 200)), entry.Bytes("bytes", []byte{255}),
		))
	}
	d := described(t, flow.Extract(extractor.Rows(list...)))
	x, long := d.Column("x"), d.Column("long").Common[0]
	if x.Spread.NotFinite != 2 || x.Distinct.Count != 5 || x.Max.Float() != math.MaxFloat64 || x.Spread.Histogram[5] != 2 ||
		d.Column("none").Nulls != 6 || d.Column("list").Distinct.Count != 2 || !long.Cut || long.Count != 6 ||
		d.Column("at").Max.String() != "1970-01-01T00:00:05.000000001Z" || len(d.Column("wide").Spread.Histogram) != 10 {
		t.Errorf("got\n%s", d)
	}
	if _, err := json.Marshal(d); err != nil || !strings.Contains(d.String(), "NaN/Inf") {
		t.Errorf("%v:\n%s", err, d)
	}
	checkPrinted(t, described(t, explored(t, "in.csv", "a\n")).String(), `
column | type | nulls | distinct
-------+------+-------+---------
a      | null |     0 |        0
(0 rows, 1 column)`)
}

func TestDescribeTypedFloats(t *testing.T) {
	floats := rows.NewSchema(entry.Field{Name: "x", Type: entry.Float64Type})
	d := described(t, flow.Extract(extractor.CSVFrom(strings.NewReader("x\n0.0\n-0.0\nNaN\nNaN\n1\n")).Schema(floats)))
	if x := d.Column("x"); x.Distinct.Count != 3 || x.Spread.NotFinite != 2 || x.Spread.Median.Float() != 0 {
		t.Errorf("got\n%s", d)
	}
}

func TestDescribeWideDocuments(t *testing.T) {
	keys := func(n int) flow.Flow {
		return explored(t, "in.ndjson", linesOf("", n, func(i int) string { return fmt.Sprintf(`{"k%d":%d}`, i, i) }))
	}
	if c := described(t, keys(500)).Column("k499"); c.Missing != 499 || c.Max.Int() != 499 {
		t.Errorf("got %+v", c)
	}
	if _, err := keys(20_001).Columns(t.Context(), flow.ChunkSize(100)); err == nil || !strings.Contains(err.Error(), "20000 different keys") {
		t.Errorf("got %v", err)
	}
}

func TestPeekPrintsToStandardError(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	expect.Is(t, err, nil)
	stderr := os.Stderr
	os.Stderr = file
	f := explored(t, "in.csv", "n\n1\n2\n").Peek(1)
	os.Stderr = stderr
	_, err = f.Fetch(t.Context())
	expect.Is(t, errors.Join(err, file.Close()), nil)
	printed, err := os.ReadFile(file.Name())
	expect.Is(t, err, nil)
	checkPrinted(t, string(printed), "\nn\nint64\n-----\n    1\n(first 1 of 2 rows at here)")
}
