package groupby_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var v = expr.Col("v")

func dec(text string) entry.Value {
	d, err := entry.ParseDec(text)
	if err != nil {
		panic(err)
	}
	return entry.Decimal("", d).Value
}

// valuesOf is a flow with the values in a column "v", whose type is known before the run if typed.
func valuesOf(t *testing.T, values []any, typed bool) flow.Flow {
	t.Helper()
	list := make([]entry.Value, len(values))
	for i, value := range values {
		var err error
		if list[i], err = rows.ValueOf(value); err != nil {
			t.Fatal(err)
		}
	}
	f := flow.Extract(extractor.Chunks(rows.New(nil, len(list), []string{"v"}, []rows.Column{rows.ColumnOf(nil, list)})))
	if typed {
		return f
	}
	return f.Map(func(r rows.Row) (rows.Row, error) { return r, nil })
}

func TestEachAggregate(t *testing.T) {
	const big, nines = math.MaxInt64, "99999999999999999999999999999999999999"
	nan, inf := math.NaN(), math.Inf(1)
	noon := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	settings := map[string][]flow.Option{
		"whole":      nil,
		"row by row": {flow.ChunkSize(1)},
		"spilled":    {flow.Partitions(3), flow.MemoryLimit(1), flow.SpillTo(storage.Local(), t.TempDir())},
	}
	for _, c := range []struct {
		aggregate expr.Aggregate
		values    []any
		want      string
	}{
		{expr.Count(), []any{1, nil}, "int64 2"},
		{v.Count(), []any{1, nil, "a"}, "int64 2"},
		{v.Count(), []any{nil}, "int64 0"},
		{v.CountDistinct(), []any{1, 1.0, dec("1.00"), "1", nil, nan, nan}, "int64 3"},
		{v.CountDistinct(), []any{nil}, "int64 0"},
		{v.Sum(), []any{nil, nil}, "null null"},
		{v.Sum(), []any{int8(100), int8(100), nil}, "int64 200"},
		{v.Sum(), []any{big, big, -big, -big, 1}, "int64 1"},
		{v.Sum(), []any{big, 1}, "out of range"},
		{v.Sum(), []any{-big, -2}, "out of range"},
		{v.Sum(), []any{uint64(math.MaxUint64), uint64(1)}, "decimal 18446744073709551616"},
		{v.Sum(), []any{dec("0.10"), dec("0.20")}, "decimal 0.30"},
		{v.Sum(), []any{dec(nines), dec(nines), dec(nines), dec("-" + nines), dec("-" + nines)}, "decimal " + nines},
		{v.Sum(), []any{dec(nines), dec("1")}, "out of range"},
		{v.Sum(), []any{dec("0.5"), 2, dec("0.25")}, "decimal 2.75"},
		{v.Sum(), []any{dec("0.5"), 2, 0.25}, "float64 2.75"},
		{v.Sum(), []any{1, 0.5, nil}, "float64 1.5"},
		{v.Sum(), []any{inf, 1.0, -inf}, "float64 NaN"},
		{v.Sum(), []any{1e308, 1e308}, "out of range"},
		{v.Sum(), []any{time.Second, time.Second}, "duration " + entry.Duration("", 2*time.Second).Value.String()},
		{v.Sum(), []any{time.Second, 1}, "durations cannot be added to numbers"},
		{v.Sum(), []any{1, "x"}, `column "v": "x": sum(v): it needs a number or a duration, not string`},
		{v.Sum(), []any{"x"}, "sum(v): it needs a number or a duration, not string"},
		{v.Mean(), []any{1, 2, nil}, "float64 1.5"},
		{v.Mean(), []any{big, big, 2 - big, -big}, "float64 0.5"},
		{v.Mean(), []any{dec("1.0"), dec("0.0"), dec("1.0")}, "decimal 0.6666666666666667"},
		{v.Mean(), []any{dec("-1.0"), 0, -1}, "decimal -0.6666666666666667"},
		{v.Mean(), []any{1, 1.5}, "float64 1.25"},
		{v.Min(), []any{nan, 2.5, nil, 1.5}, "float64 1.5"},
		{v.Max(), []any{1.5, nan, inf}, "float64 NaN"},
		{v.Max(), []any{1, 2, 2.0, 1.5}, "int64 2"},
		{v.Max(), []any{float64(1 << 53), 1<<53 + 1}, "int64 9007199254740993"},
		{v.Min(), []any{"b", "B", nil, "é"}, "string B"},
		{v.Max(), []any{3, "a", true}, "string a"},
		{v.Min(), []any{dec("1.50"), dec("-0.25")}, "decimal -0.25"},
		{v.Max(), []any{false, true}, "bool true"},
		{v.Max(), []any{noon, noon.Add(-time.Hour)}, "timestamp 2027-01-02T12:00:00Z"},
		{v.Min(), []any{float32(0.1), float32(0.2)}, "float32 0.1"},
		{v.Min(), []any{uint64(math.MaxUint64), uint64(7)}, "uint64 7"},
		{v.Sum(), []any{float32(0.5), nil, float32(0.25)}, "float64 0.75"},
		{v.Mean(), []any{time.Second, 3 * time.Second}, "duration " + entry.Duration("", 2*time.Second).Value.String()},
		{v.Collect(), []any{map[string]any{"a": 1}, []any{1, "x"}, map[string]any{"a": nil}}, `list [{"a":1},[1,"x"],{"a":null}]`},
		{v.Max(), []any{[]any{1, "x"}, []any{1, 2}}, `list [1,"x"]`},
		{v.Sum(), []any{1, []int{1}}, "it needs a number or a duration, not list"},
		{v.First(), []any{nil, 3, 4}, "int64 3"},
		{v.Last(), []any{"a", "b", nil}, "string b"},
		{v.Last(), []any{[]string{"a"}, []string{"b", "c"}}, `list ["b","c"]`},
		{v.Collect(), []any{2, nil, "a", 2}, `list [2,"a",2]`},
		{v.Collect(), []any{nil}, "null null"},
		{v.CollectDistinct(), []any{2, 1, 2.0, 1}, "list [2,1]"},
		{v.StringJoin(", "), []any{"a", nil, "", "b"}, "string a, , b"},
		{v.StringJoin(","), []any{nil}, "null null"},
		{v.StringJoin(","), []any{1}, "it needs text, not int64"},
		{v.Variance(), []any{1e9 + 1, 1e9 + 2}, "float64 0.5"},
		{v.StdDev(), []any{0, 1.5, dec("3.0")}, "float64 1.5"},
		{v.StdDev(), []any{1, nil}, "null null"},
		{v.Variance(), []any{1.0, inf}, "float64 NaN"},
		{v.Median(), []any{4, 1, nil, 3, 2}, "float64 2.5"},
		{v.Median(), []any{nan, 1.5, 0.5}, "float64 1.5"},
		{v.Quantile(0.25), []any{0, 10}, "float64 2.5"},
		{v.Quantile(1), []any{0.5, 7.5, 3}, "float64 7.5"},
		{v.Median(), []any{nil}, "null null"},
		{v.Quantile(2), []any{1}, "the fraction must be from 0 to 1"},
	} {
		for _, typed := range []bool{true, false} {
			for name, options := range settings {
				got, err := valuesOf(t, c.values, typed).Aggregate(c.aggregate).Fetch(t.Context(), options...)
				if err != nil && strings.Contains(err.Error(), c.want) {
					continue
				} else if err != nil {
					t.Fatalf("%v of %v: %v, want %s", c.aggregate, c.values, err, c.want)
				}
				if value := got.Column(0).Value(0); fmt.Sprint(value.Kind(), " ", value) != c.want {
					t.Errorf("%v of %v (typed %t, %s) = %v %v, want %s", c.aggregate, c.values, typed, name, value.Kind(), value, c.want)
				}
			}
		}
	}
}

func table(text string) flow.Flow {
	return flow.Extract(extractor.CSVFrom(strings.NewReader(strings.ReplaceAll(text, " ", "\n"))))
}

func documents(text string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(strings.ReplaceAll(text, " ", "\n"))))
}

func TestOperations(t *testing.T) {
	const sales = "shop,month,v b,2,1 a,10,2 ,2,3 b,2,4 ,,5"
	none := table(sales).Filter(v.Lt(0))
	for _, c := range []struct {
		flow flow.Flow
		want string // CSV, or part of the error
	}{
		{table(sales).GroupBy("shop").Aggregate(v.Sum(), expr.Count().As("n")), "shop,sum(v),n b,5,2 a,2,1 ,8,2"},
		{table(sales).GroupBy("month", "shop").Aggregate(), "month,shop 2,b 10,a 2, ,"},
		{none.GroupBy("shop").Aggregate(v.Sum()), "shop,sum(v)"},
		{none.Aggregate(expr.Count(), v.Sum(), v.Max(), v.Collect(), v.Median().As("m")), "count(*),sum(v),max(v),collect(v),m 0,,,,"},
		{documents(`{"k":1.5,"v":1} {"k":2,"v":1} {"v":1} {"k":2.0,"v":0.5} {"k":null,"v":1} {"k":"x"}`).GroupBy("k").Aggregate(v.Sum()), "k,sum(v) 1.5,1 2,1.5 ,2 x,"},
		{table(sales).GroupBy("shop").Pivot("month", v.Sum()), "shop,2,10,null b,5,, a,,2, ,3,,5"},
		{table(sales).GroupBy("shop").Pivot("month", expr.Count(), 10, 3, "2"), "shop,10,3,2 b,0,0,2 a,1,0,0 ,0,0,1"},
		{table(sales).GroupBy().Pivot("shop", v.Max(), "a", nil), "a,null 2,5"},
		{none.GroupBy().Pivot("shop", expr.Count(), "a"), "a 0"},
		{documents(`{"c":"x","v":1} {"c":2.0,"v":0.5} {"c":2,"v":1} {"v":null}`).GroupBy().Pivot("c", v.Sum()), "2.0,x,null 1.5,1,"},
		{table("k,c,v 1,k,1").GroupBy("k").Pivot("c", v.Sum()), `two columns would be named "k"`},
		{table(sales).GroupBy("shop").Pivot("month", v.Sum(), 2, 2), "the value 2 is listed twice"},
		{table(sales).Distinct("month"), "shop,month,v b,2,1 a,10,2 ,,5"},
		{table(sales).Distinct("month").Select("v"), "v 1 2 5"},
		{table(sales).Drop("v").Distinct(), "shop,month b,2 a,10 ,2 ,"},
		{documents(`{"a":1,"b":2} {"b":2.0,"a":1,"c":null} {"b":1} {"a":1}`).Distinct(), "a,b 1,2 ,1 1,"},
		{table(sales).Unique("v").Select("v"), "v 1 2 3 4 5"},
		{table(sales).Unique("month"), `:4: column "month": "2": an earlier row has the same key`},
		{table(sales).Unique("shop", "month"), `:5: shop = "b", month = "2": an earlier`},
		{table("k,v a,1 b,9223372036854775807 b,1").GroupBy("k").Aggregate(v.Sum().As("s")), `the group where k = "b": column "s": `},
		{table(sales).GroupBy("shp").Aggregate(), `no column "shp"; the nearest is "shop"`},
		{table(sales).GroupBy("shop").Aggregate(v.Sum().As("shop")), `two columns would be named "shop"`},
		{table(sales).Aggregate(), "neither a key nor an aggregate"},
	} {
		var out strings.Builder
		_, err := c.flow.Load(loader.CSVTo(&out)).Run(t.Context(), flow.MemoryLimit(1), flow.SpillTo(storage.Local(), t.TempDir()))
		if got := strings.Join(strings.Fields(out.String()), " "); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestPivotRefusesTooManyValues(t *testing.T) {
	_, err := numbered(1001).GroupBy().Pivot("id", expr.Count()).Fetch(t.Context())
	if err == nil || !strings.Contains(err.Error(), "more than 1000 values") {
		t.Errorf("got %v", err)
	}
}

func TestFailedRowsCountForNoAggregate(t *testing.T) {
	var out strings.Builder
	rejects := filepath.Join(t.TempDir(), "rejects")
	report, err := documents(`{"k":"a","v":"x"} {"k":"b","v":1} {"k":"a","v":2} {"k":"b","v":3}`).
		GroupBy("k").Aggregate(expr.Count(), v.Sum()).Load(loader.CSVTo(&out)).Run(t.Context(), flow.Skip(1, loader.NDJSON(rejects)))
	if c := report.Counts; err != nil || out.String() != "k,count(*),sum(v)\nb,2,4\na,1,2\n" || c.Skipped != 1 || c.Aggregated != 1 || !strings.Contains(read(t, rejects), `"line":1,`) {
		t.Errorf("got %q, %+v, %v, and the rejects %s", out.String(), c, err, read(t, rejects))
	}
}

func TestUniqueRejectsDuplicatesWithTheirRecords(t *testing.T) {
	var out strings.Builder
	rejects := filepath.Join(t.TempDir(), "rejects")
	duplicates := flow.SkipIf(func(err error) bool { return errors.Is(err, flow.ErrDuplicate) })
	report, err := table("k,v a,1 b,2 a,3 c,4 a,5").Unique("k").Load(loader.CSVTo(&out)).
		Run(t.Context(), flow.Skip(2, loader.NDJSON(rejects)), duplicates)
	if c := report.Counts; err != nil || out.String() != "k,v\na,1\nb,2\nc,4\n" || c.Skipped != 2 || c.Filtered != 0 {
		t.Errorf("got %q, %+v, %v", out.String(), c, err)
	}
	for _, want := range []string{`"line":4,`, `"raw":"a,3`, `"line":6,`, `"raw":"a,5`} {
		if !strings.Contains(read(t, rejects), want) {
			t.Errorf("the rejects lack %s: %s", want, read(t, rejects))
		}
	}
}

func wantNoFiles(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left in the spill folder: %v, %v", left, err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
