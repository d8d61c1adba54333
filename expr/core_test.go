package expr_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

const yes, no = "bool true", "bool false"

var nan, inf = math.NaN(), math.Inf(1)

func TestComparison(t *testing.T) {
	check(t, []example{
		{a.Eq(1), on(1), yes},
		{a.Ne(1), on(int8(1)), no},
		{a.Lt(b), on(-1, uint64(math.MaxUint64)), yes},
		{a.Le(b), on(2, 2.0), yes},
		{a.Gt(1.5), on(2), yes},
		{a.Ge(b), on(1.5, 2), no},
		{a.Eq(nil), on(1), "null"},
		{a.Eq(b), on(nil, nil), "null"},
		{a.Eq(b), on(nan, nan), yes},
		{a.Gt(b), on(nan, inf), yes},
		{a.Lt(b), on(math.MaxInt64, nan), yes},
		{a.Eq(b), on(0.0, math.Copysign(0, -1)), yes},
		{a.Gt(b), on(1<<53+1, float64(1<<53)), yes},
		{a.Lt(1<<53 + 1), on(float64(1 << 53)), yes},
		{a.Lt(b), on(math.MaxInt64, float64(1<<63)), yes},
		{a.Eq(0.1), on(dec("0.10")), yes},
		{a.Lt(0.105), on(dec("0.10")), yes},
		{a.Gt(b), on(dec("0.10000000000000000001"), 0.1), yes},
		{a.Lt(b), on(dec("0.00000000000000000000000000000000000001"), math.MaxInt64), yes},
		{a.Gt(b), on(dec("99999999999999999999999999999999999999"), dec("0.5")), yes},
		{a.Lt(b), on(dec("-1.50"), dec("1.25")), yes},
		{a.Eq("paid"), on("paid"), yes},
		{a.Eq("paid"), on("paid!"), no},
		{a.Eq(""), on(""), yes},
		{a.Eq("12345678"), on("12345679"), no},
		{a.Eq("a long status"), on("a long status"), yes},
		{a.Lt(b), on("Z", "a"), yes},
		{a.Lt(b), on(false, true), yes},
		{a.Gt("2024-02-28"), on(date("2024-02-29")), yes},
		{a.Gt("2024-02-30"), on(date("2024-02-29")), "error: not a valid date"},
		{a.Lt(time.Date(2024, 1, 1, 0, 0, 0, 1, time.UTC)), on("2024-01-01T00:00:00Z"), yes},
		{a.Eq(b), on(date("2024-01-01"), oslo("2024-01-01T00:00:00")), yes},
		{a.Gt("2024-01-01 00:00:00.000000001"), on(datetime("9999-01-01 00:00:00")), yes},
		{a.Eq("123e4567-e89b-12d3-a456-426614174000"), on(typed(entry.UUIDType, "123E4567-E89B-12D3-A456-426614174000")), yes},
		{a.Ge(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)), on(date("2024-01-01")), yes},
		{a.Lt("2024-01-01 00:00:00.5"), on(typed(entry.DateTimeType(entry.Seconds), "2024-01-01 00:00:00")), yes},
		{a.Eq("2024-01-01T00:00:00Z"), on(oslo("2024-01-01 01:00:00")), yes},
		{a.Lt(b), on([]int{1, 2}, []float64{1, 2.5}), yes},
		{a.Eq(b), on([]int{1}, []string{"x"}), "error: cannot compare"},
		{a.Eq(1), on("1"), "error: a = 1: = is not defined for string and int64"},
	})
}

func TestLogic(t *testing.T) {
	check(t, []example{
		{a.And(b), on(true, true), yes},
		{a.And(b), on(nil, false), no},
		{a.And(b), on(nil, true), "null"},
		{a.Or(b), on(nil, true), yes},
		{a.Or(b), on(false, nil), "null"},
		{a.Or(b, c), on(false, false, false), no},
		{a.Not(), on(false), yes},
		{a.Not(), on(nil), "null"},
		{a.IsNull(), on(nil), yes},
		{a.IsNotNull(), on(0), yes},
		{a.Ne(0).And(b.Div(a).Gt(1)), on(0, 5), no},
		{a.Eq(0).Or(b.Div(a).Gt(1)), on(0, 5), yes},
		{a.Or(expr.Lit(1).Div(0).Gt(1)), on(true), yes},
		{a.Or(expr.Lit(1).Div(0).Gt(1)), on(nil), "error: division by zero"},
		{a.Div(0).IsNull(), on(1), "error: division by zero"},
		{a.And(true), on(1), "error: a condition must be bool"},
	})
}

func TestArithmetic(t *testing.T) {
	check(t, []example{
		{a.Add(b), on(int8(127), uint8(255)), "int64 382"},
		{a.Add(1), on(math.MaxInt64), "error: out of range"},
		{a.Sub(1), on(math.MinInt64), "error: out of range"},
		{a.Mul(-1), on(math.MinInt64), "error: out of range"},
		{a.Mul(b), on(-3037000499, 3037000499), "int64 -9223372030926249001"},
		{a.Mul(b), on(3037000500, 3037000500), "error: out of range"},
		{a.Neg(), on(math.MinInt64), "error: out of range"},
		{a.Neg(), on(dec("1.50")), "decimal -1.50"},
		{a.Add(1), on(uint64(math.MaxUint64)), "decimal 18446744073709551616"},
		{a.Add(uint(1)), on(1), "int64 2"},
		{a.Div(2), on(7), "float64 3.5"},
		{a.Div(b), on(7, 0), `error: column "b": "0": a / b: division by zero`},
		{a.Div(b), on(nil, 0), "null"},
		{a.Div(0.0), on(1.5), "error: division by zero"},
		{a.Div(0), on(nan), "float64 NaN"},
		{a.Mod(3), on(-7), "int64 -1"},
		{a.Mod(-1), on(math.MinInt64), "int64 0"},
		{a.Mod(0), on(1), "error: division by zero"},
		{a.Mod(2), on(5.5), "float64 1.5"},
		{a.Mul(b), on(2.5, 3), "float64 7.5"},
		{a.Mul(10), on(math.MaxFloat64), "error: out of range"},
		{a.Add(1).Eq(inf), on(inf), yes},
		{a.Add(0.2), on(dec("0.1")), "decimal 0.3"},
		{a.Mul(1.25), on(dec("-19.99")), "decimal -24.9875"},
		{a.Sub(b), on(1, dec("0.001")), "decimal 0.999"},
		{a.Add(b), on(dec("0.5"), 0.25), "float64 0.75"},
		{a.Div(3), on(dec("-2.00")), "decimal -0.6666666666666667"},
		{a.Div(b), on(dec("1.0"), dec("0.00")), "error: division by zero"},
		{a.Mod(b), on(dec("-5.5"), dec("1.25")), "decimal -0.50"},
		{a.Add(1), on(dec("99999999999999999999999999999999999999")), "error: out of range"},
		{a.Add(a), on(dec("99999999999999999999999999999999999999")), "error: out of range"},
		{a.Mul(a), on(dec("9999999999999999999")), "decimal 99999999999999999980000000000000000001"},
		{a.Add("x"), on(1), "error: + is not defined for int64 and string"},

		{a.Add(2), on(date("2024-02-28")), "date 2024-03-01"},
		{expr.Lit(2).Add(a), on(date("2024-02-28")), "date 2024-03-01"},
		{a.Add(1 << 40), on(date("2024-02-28")), "error: out of range"},
		{a.Sub("2024-01-01"), on(date("2024-03-01")), "int64 60"},
		{a.Add(90 * time.Minute), on(date("2024-02-28")), "datetime 2024-02-28T01:30:00"},
		{a.Add(24 * time.Hour), on(oslo("2024-03-30 12:00:00")), "timestamp 2024-03-31T13:00:00+02:00"},
		{a.Sub(b), on(oslo("2024-03-31 12:00:00"), oslo("2024-03-30 12:00:00")), "duration 23h0m0s"},
		{a.Sub(b), on(datetime("9000-01-01 00:00:00"), datetime("2000-01-01 00:00:00")), "error: out of range"},
		{a.Add(b), on(datetime("2000-01-01 00:00:00"), time.Nanosecond), "error: too fine"},
		{a.Sub(2 * time.Hour), on(typed(entry.TimeType, "01:00:00")), "time 23:00:00"},
		{a.Mul(b), on(3, time.Second), "duration 3s"},
		{a.Div(time.Hour), on(90 * time.Minute), "float64 1.5"},
	})
}

func TestCast(t *testing.T) {
	point := entry.StructType(entry.Field{Name: "x", Type: entry.Int32Type}, entry.Field{Name: "on", Type: entry.DateType})
	check(t, []example{
		{a.Cast(entry.Int8Type), on(127), "int8 127"},
		{a.Cast(entry.Int8Type), on(128), `error: column "a": "128": cast<int8>(a): does not fit in int8`},
		{a.TryCast(entry.Int8Type), on(128), "null"},
		{a.Div(0).TryCast(entry.Int8Type), on(1), "error: division by zero"},
		{a.Cast(entry.Uint64Type), on(-1), "error: does not fit"},
		{a.Cast(entry.Int64Type), on(2.0), "int64 2"},
		{a.Cast(entry.Int64Type), on(2.5), "error: does not fit"},
		{a.Cast(entry.Int64Type), on(nan), "error: does not fit"},
		{a.Cast(entry.Int64Type), on(dec("-3.00")), "int64 -3"},
		{a.Cast(entry.Int64Type), on("42"), "int64 42"},
		{a.Cast(entry.Int64Type), on(true), "int64 1"},
		{a.Cast(entry.BoolType), on(2), "error: does not fit"},
		{a.Cast(entry.Float64Type), on(1<<53 + 1), "error: does not fit"},
		{a.Cast(entry.Float64Type), on(dec("0.10")), "float64 0.1"},
		{a.Cast(entry.Float64Type), on(dec("0.10000000000000000001")), "error: does not fit"},
		{a.Cast(entry.Float32Type), on(0.1), "float32 0.1"},
		{a.Cast(entry.Float32Type), on(0.123456789), "error: does not fit"},
		{a.Cast(entry.DecimalType(5, 2)), on(0.1), "decimal 0.10"},
		{a.Cast(entry.DecimalType(5, 2)), on(0.125), "error: does not fit"},
		{a.Cast(entry.DecimalType(5, 2)), on(1000), "error: does not fit"},
		{a.Cast(entry.DecimalType(50, 2)), on(1), "error: there is no type"},
		{a.Cast(entry.StringType), on(dec("1.50")), "string 1.50"},
		{a.Cast(entry.StringType), on([]byte{0xff}), "error: not UTF-8"},
		{a.Cast(entry.DateType), on(oslo("2024-05-01 00:00:00")), "date 2024-05-01"},
		{a.Cast(entry.DateType), on(datetime("2024-05-01 00:00:01")), "error: does not fit"},
		{a.Cast(entry.DateTimeType(entry.Nanos)), on(date("9999-01-01")), "error: does not fit"},
		{a.Cast(entry.DateTimeType(entry.Seconds)), on(datetime("1960-01-01 00:00:00.5")), "error: does not fit"},
		{a.Cast(entry.TimestampType(entry.Micros, "UTC")), on(oslo("2024-05-01 02:00:00")), "timestamp 2024-05-01T00:00:00Z"},
		{a.Cast(entry.UUIDType), on([]byte("0123456789abcdef")), "uuid 30313233-3435-3637-3839-616263646566"},
		{a.Cast(entry.UUIDType).Cast(entry.BytesType).Eq(a), on([]byte("0123456789abcdef")), yes},
		{a.Cast(entry.UUIDType), on([]byte("0123456789abcdefg")), "error: does not fit"},
		{a.Cast(entry.TimeType), on(90 * time.Minute), "time 01:30:00"},
		{a.Cast(entry.TimeType), on(25 * time.Hour), "error: does not fit"},
		{a.Cast(entry.DateType), on(1), "error: cannot cast int64 to date"},
		{a.Cast(entry.TimestampType(entry.Seconds, "UTC")), on(1), "error: use FromEpoch"},
		{a.Cast(entry.Int64Type), on(raw(`12`)), "int64 12"},
		{a.Cast(entry.Int64Type), on(raw(`[1]`)), "error: does not fit"},
		{a.Cast(entry.Int64Type), on(raw(`null`)), "null"},
		{a.Cast(entry.JSONType), on([]int{1, 2}), "json [1,2]"},
		{a.Cast(entry.ListType(entry.StringType)), on(raw(`["a,]\"",null,1]`)), `list ["a,]\"",null,"1"]`},
		{a.Cast(entry.ListType(entry.Int8Type)), on("[1, 2]"), "list [1,2]"},
		{a.Cast(entry.ListType(entry.Int8Type)), on([]int{1, 300}), "error: item: does not fit in int8"},
		{a.Cast(entry.ListType(point)), on(raw(`[{"on":"2024-01-02"},{"x":1}]`)), `list [{"x":null,"on":"2024-01-02"},{"x":1,"on":null}]`},
		{a.Cast(point), on(raw(`{"x":1,"y":2}`)), `error: has no field "y"`},
		{a.Cast(entry.MapType(entry.StringType, entry.AnyType)), on(raw(`{"\u00e9":1,"b":"x"}`)), `map {"é":1,"b":"x"}`},
		{a.Cast(entry.MapType(entry.StringType, entry.Float64Type)), on(struct{ X, Y int }{1, 2}), `map {"X":1.0,"Y":2.0}`},
	})
}

func TestDescription(t *testing.T) {
	e := expr.Col("status").Eq("it's").And(expr.Col("unit price").Mul(2).Gt(a.Neg()), a.IsNull().Not()).As("keep")
	if got, want := e.String(), `(status = 'it''s') and (("unit price" * 2) > (-a)) and (not (a is null)) as keep`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := e.Columns(), []string{"status", "unit price", "a"}; !slices.Equal(got, want) {
		t.Errorf("got columns %q, want %q", got, want)
	}
	if got, want := []string{e.Name(), expr.Col("x y").Name(), a.Add(1).Name()}, []string{"keep", "x y", "a + 1"}; !slices.Equal(got, want) {
		t.Errorf("got names %q, want %q", got, want)
	}
}

func TestBind(t *testing.T) {
	in := rows.NewSchema(entry.Field{Name: "a", Type: entry.DecimalType(10, 2)}, entry.Field{Name: "b", Type: entry.AnyType})
	for want, e := range map[string]expr.Expr{"decimal(20,4)": a.Mul(a), "decimal(11,2)": a.Add(a), "any": a.Add(b), "bool": b.Gt(1)} {
		if bound, err := e.Bind(in); err != nil || bound.Type().String() != want {
			t.Errorf("%v: got %v, want %s", e, err, want)
		}
	}
	_, err := b.Add(expr.Col("aa")).Bind(in)
	if missing, ok := errors.AsType[*rows.ColumnError](err); !ok || missing.Name != "aa" {
		t.Errorf("got %v, want a missing column", err)
	}
	for _, e := range []expr.Expr{{}, a.Add(expr.Expr{}), expr.Lit(make(chan int))} {
		if _, err := e.Bind(in); err == nil {
			t.Errorf("%v was bound", e)
		}
	}
}

func TestMatch(t *testing.T) {
	bound, err := a.Div(b).Gt(1).Or(c).Bind(rows.OpenSchema())
	if err != nil {
		t.Fatal(err)
	}
	chunk := chunkOf(t, on(4, 2), on(1.5, 2), on(1, 0, true), on("x", 1), on(nil, 0, true), nil)
	var failed []int
	keep := bound.Match(chunk, func(row int, _ error) bool {
		failed = append(failed, row)
		return true
	})
	slices.Sort(failed)
	if got := keep.Indexes(nil, chunk.Len()); !slices.Equal(got, []int32{0, 4}) || !slices.Equal(failed, []int{2, 3}) {
		t.Errorf("matched %v and failed %v, want [0 4] and [2 3]", got, failed)
	}
}
