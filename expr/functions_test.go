package expr_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
)

func TestConditionals(t *testing.T) {
	size := expr.When(a.Lt(10), "small").When(a.Lt(100), "medium").Else("large")
	check(t, []example{
		{size, on(5), "string small"},
		{size, on(50), "string medium"},
		{size, on(nil), "string large"},
		{expr.Lit(expr.When(a, 1)), on(false), "null"},
		{expr.When(b.Ne(0), a.Div(b)).Else(0.0), on(1, 0), "float64 0.0"},
		{expr.When(a, 1).Else(2.5), on(true), "float64 1.0"},
		{expr.When(a, 0.5).Else(dec("1.25")), on(true), "decimal 0.50"},
		{expr.When(a, "2024-01-02").Else(date("2000-01-01")), on(true), "date 2024-01-02"},
		{expr.When(a, 1).Else("x"), on(true), "error: no one type holds both int64 and string"},
		{expr.When(a, 1).Else(2), on("x"), "error: a condition must be bool"},
		{expr.Coalesce(a, b, 3), on(nil, 2), "int64 2"},
		{expr.Coalesce(a, b.Div(0)), on(1.5, 2), "float64 1.5"},
		{expr.Coalesce(a.Div(0), 1.0), on(1), "error: division by zero"},
		{expr.Coalesce(a), on(nil), "null"},
		{a.NullIf(""), on(""), "null"},
		{a.NullIf(nil), on("x"), "string x"},
		{expr.Greatest(a, b, c), on(1, nil, 3), "int64 3"},
		{expr.Greatest(a, b), on(nan, 3.0), "float64 NaN"},
		{expr.Least(a, b, c), on(nil, "b", "a"), "string a"},
		{expr.Try(a.Div(b)), on(1, 0), "null"},
		{expr.Coalesce(expr.Try(a.Cast(entry.Int64Type)), -1), on("x"), "int64 -1"},
	})
}

func TestPredicates(t *testing.T) {
	many := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	check(t, []example{
		{a.Between(1, 2), on(2), yes},
		{a.Between(b, 2), on(3, nil), no},
		{a.Between(1, b.Div(a)), on(0, 5), no},
		{a.In(1, 2), on(2.0), yes},
		{a.In(1, nil), on(2), "null"},
		{a.In(b, c), on(1, 1, nil), yes},
		{a.In([]string{"x", "y"}), on("y"), yes},
		{a.In([]string(nil)), on("y"), no},
		{a.In(many), on(int8(9)), yes},
		{a.In(many), on(10), no},
		{a.In(many), on(dec("9.0")), yes},
		{a.In(many), on("1"), "error: not defined for string and int64"},
		{a.In("a", "b", "c", "d", "e", "f", "g", "h", "i"), on("i"), yes},
		{a.IsDistinctFrom(b), on(nil, nil), no},
		{a.IsDistinctFrom(b), on(1, nil), yes},
		{a.IsTrue(), on(nil), no},
		{a.IsFalse(), on(false), yes},
		{expr.Exists("a"), on(nil), yes},
		{a.Kind(), on(1.5), "string float64"},
		{a.IsNumeric(), on("-1.5e3"), yes},
		{a.IsNumeric(), on("1,5"), no},
		{a.IsNaN(), on(nan), yes},
		{a.IsEven(), on(-2), yes},
		{a.IsOdd(), on(-3), yes},
		{a.IsOdd(), on(1.5), "error: does not fit"},
		{a.IsEmpty(), on(raw("[]")), yes},
		{a.IsUTF8(), on([]byte{0xc3}), no},
	})
}

func TestMath(t *testing.T) {
	check(t, []example{
		{a.Abs(), on(-2.5), "float64 2.5"},
		{a.Abs(), on(math.MinInt64), "error: out of range"},
		{a.Abs(), on(-time.Second), "duration 1s"},
		{a.Sign(), on(dec("-0.01")), "int64 -1"},
		{a.Sign(), on(nan), "int64 0"},
		{a.IntDiv(2), on(-7), "int64 -3"},
		{a.IntDiv(-1), on(math.MinInt64), "error: out of range"},
		{a.Pow(10), on(2), "float64 1024.0"},
		{a.Pow(0.5), on(-1), "error: not a real number"},
		{a.Pow(-1), on(0), "error: division by zero"},
		{a.Sqrt(), on(dec("2.25")), "float64 1.5"},
		{a.Exp(), on(1000), "error: out of range"},
		{a.Ln(), on(1), "float64 0.0"},
		{a.Ln(), on(0), "error: out of range"},
		{a.Log10(), on(1000), "float64 3.0"},
		{a.Round(0), on(-2.5), "float64 -3.0"},
		{a.Round(2), on(2.675), "float64 2.68"},
		{a.Round(2), on(1.004), "float64 1.0"},
		{a.Round(-2), on(1250.0), "float64 1300.0"},
		{a.Round(2), on(1e300), "float64 1e+300"},
		{a.Round(2), on(1e-300), "float64 0.0"},
		{a.Round(-1), on(-15), "int64 -20"},
		{a.Round(-1), on(math.MaxInt64), "error: out of range"},
		{a.Round(1), on(dec("-9.95")), "decimal -10.0"},
		{a.Round(3), on(dec("1.5")), "decimal 1.500"},
		{a.Round(99), on(1), "error: places must be from -38 to 38"},
		{a.Trunc(2), on(0.29), "float64 0.29"},
		{a.Trunc(1), on(dec("-1.99")), "decimal -1.9"},
		{a.Floor(), on(dec("-1.01")), "decimal -2"},
		{a.Ceil(), on(1.01), "float64 2.0"},
		{a.FormatNumber(2, ",", " "), on(-1234567.505), "string -1 234 567,51"},
		{a.Replace("€", "").ParseNumber(",", entry.DecimalType(9, 2)), on("-1.234,5\u00a0€"), "decimal -1234.50"},
		{a.ParseNumber(".", entry.Int32Type), on(" +1,234 "), "int32 1234"},
		{a.ParseNumber(",", entry.Float64Type), on("1 234,5"), "float64 1234.5"},
		{a.ParseNumber(",", entry.Float64Type), on("12.50"), `error: not a number with the decimal mark ","`},
		{a.ParseNumber(",", entry.Float64Type), on("+-1"), "error: not a number"},
		{a.ParseNumber(",", entry.Float64Type), on("1,5 $"), "error: not a valid float64"},
		{a.ParseNumber(",", entry.DecimalType(9, 2)), on("0,125"), "error: does not fit in decimal(9,2)"},
		{a.ParseNumber("", entry.Float64Type), on("1"), "error: the decimal mark is"},
		{a.ParseNumber(".", entry.DateType), on("1"), "error: cannot parse a number as date"},
		{a.FormatNumber(0, ".", ","), on(100), "string 100"},
	})
}

func TestStrings(t *testing.T) {
	check(t, []example{
		{expr.Concat(a, "-", b, c), on("x", nil, 1.5), "string x-1.5"},
		{expr.ConcatWith(", ", a, b, c), on(nil, "", 1), "string , 1"},
		{expr.Sprintf("%05d %.1f %s", a, b, c), on(42, dec("0.25"), "100%!"), "string 00042 0.3 100%!"},
		{expr.Sprintf("%.2f", a), on(3), "string 3.00"},
		{expr.Sprintf("%d", a), on("x"), "error: does not suit"},
		{a.Lower(), on("@AZ[`az{ 0"), "string @az[`az{ 0"},
		{a.Upper(), on("@AZ[`az{ 0"), "string @AZ[`AZ{ 0"},
		{a.Upper(), on("żółć"), "string ŻÓŁĆ"},
		{a.Lower(), on(1), "error: lower is not defined for int64"},
		{a.Fold().Eq(b.Fold()), on("Straße", "STRASSE"), yes},
		{a.Capitalize(), on("élan VITAL"), "string Élan VITAL"},
		{a.Title(), on("jean-luc o'NEIL"), "string Jean-Luc O'Neil"},
		{a.InStyle(expr.SnakeCase), on("HTTPServer userID2 x"), "string http_server_user_id2_x"},
		{a.InStyle(expr.CamelCase), on("Order Line_no"), "string orderLineNo"},
		{a.Normalize(norm.NFC).Len(), on("e\u0301"), "int64 1"},
		{a.Unaccent(), on("Łódź Straße й"), "string Lodz Strasse й"},
		{a.Slug(), on(" Crème Brûlée, 2 ways!"), "string creme-brulee-2-ways"},
		{a.Len(), on("añ😀"), "int64 3"},
		{a.ByteLen(), on("añ😀"), "int64 7"},
		{a.GraphemeLen(), on("🇳🇴e\u0301"), "int64 2"},
		{a.Width(), on("日本a"), "int64 5"},
		{a.Contains("ñ"), on("año"), yes},
		{a.StartsWith(b), on("año", "añ"), yes},
		{a.EndsWith("x"), on("año"), no},
		{a.IndexOf("o"), on("añoo"), "int64 2"},
		{a.LastIndexOf("x"), on("añoo"), "int64 -1"},
		{a.Before("."), on("a.b.c"), "string a"},
		{a.BeforeLast("."), on("a.b.c"), "string a.b"},
		{a.After("."), on("a.b.c"), "string b.c"},
		{a.AfterLast("/"), on("a.b.c"), "null"},
		{a.Slice(1, 2), on("añob"), "string ño"},
		{a.Slice(-2, 9), on("añob"), "string ob"},
		{a.Slice(-9, 1), on("añob"), "string a"},
		{a.Slice(0, b), on("añob", -1), "error: the count is negative"},
		{a.Trim(), on("\u00a0 x \n"), "string x"},
		{a.TrimLeft("0"), on("0070"), "string 70"},
		{a.TrimRight("é."), on("é.xé."), "string é.x"},
		{a.TrimPrefix("ab").TrimSuffix("b"), on("ababb"), "string ab"},
		{a.EnsurePrefix("/").EnsureSuffix("/"), on("/x"), "string /x/"},
		{a.Replace("a", "ää"), on("banana"), "string bäänäänää"},
		{a.Replace("", "x"), on("ab"), "string ab"},
		{a.Split(","), on("a,,b"), `list ["a","","b"]`},
		{a.Reverse(), on("año"), "string oña"},
		{a.Repeat(2), on("ab"), "string abab"},
		{a.Repeat(math.MaxInt64), on("ab"), "error: longer than"},
		{a.PadLeft(5, "xé"), on("añ"), "string xéxañ"},
		{a.PadRight(1, "x"), on("añ"), "string añ"},
		{a.PadBoth(5, "-"), on("añ"), "string -añ--"},
		{a.Shorten(4, "…"), on("añobé"), "string año…"},
		{a.Shorten(5, "…"), on("añobé"), "string añobé"},
		{a.Chunks(2), on("añobé"), `list ["añ","ob","é"]`},
		{a.Wrap(7), on("the old extraordinary fox is"), "string the old\nextraordinary\nfox is"},
		{a.CollapseSpace(), on(" a \t\n b "), "string a b"},
		{a.Mask(0, 4), on(4111111111111111), "string ************1111"},
		{a.Mask(1, 1), on("añé"), "string a*é"},
		{a.Mask(1, 1), on("añ"), "string **"},
	})
}

func TestPatterns(t *testing.T) {
	check(t, []example{
		{a.Matches(`^\d+$`), on("123"), yes},
		{a.Matches(`(`), on("123"), "error: missing closing )"},
		{a.Find(`(\w+)@(\w+)`, 2), on("to: ann@example"), "string example"},
		{a.Find(`a(b)?`, 1), on("a"), "null"},
		{a.Find(`a`, 1), on("a"), "error: the group must be from 0 to 0"},
		{a.FindAll(`\d+`, 0), on("1, 22"), `list ["1","22"]`},
		{a.FindGroups(`(.)-(.)`), on("a-b"), `list ["a-b","a","b"]`},
		{a.ReplaceMatches(`(.)-(.)`, "${2}${1}"), on("a-b c-d"), "string ba dc"},
		{a.Like("a_o%"), on("año\nx"), yes},
		{a.Like(`%\%`), on("5%"), yes},
		{a.Like("%a_"), on("abac"), yes},
		{a.Like("a%a"), on("a"), no},
		{a.Like(`a\`), on("a"), "error: ends with a backslash"},
	})
}

func TestTime(t *testing.T) {
	late, zoned := oslo("2021-01-03 23:59:58.25"), entry.TimestampType(entry.Micros, "Europe/Oslo")
	check(t, []example{
		{expr.List(a.Year(), a.Quarter(), a.Month(), a.Week(), a.Day(), a.YearDay(), a.Weekday()), on(late), "list [2021,1,1,53,3,3,7]"},
		{expr.List(a.Hour(), a.Minute(), a.Second(), a.Nanosecond()), on(late), "list [23,59,58,250000000]"},
		{a.Year(), on("2024-01-01T00:30:00+02:00"), "int64 2023"},
		{a.Year(), on("soon"), "error: not a valid timestamp"},
		{a.Hour(), on(typed(entry.TimeType, "13:05:00")), "int64 13"},
		{a.Date(), on(oslo("1969-12-31 00:30:00")), "date 1969-12-31"},
		{a.TimeOfDay(), on(late), "time 23:59:58.25"},
		{expr.MakeDate(a, b, c), on(2024, 2, 29), "date 2024-02-29"},
		{expr.MakeDate(a, b, c), on(2023, 2, 29), "error: there is no date 2023-02-29"},
		{a.StartOf(expr.Week), on(late), "timestamp 2020-12-28T00:00:00+01:00"},
		{a.StartOf(expr.Quarter), on(date("2024-06-30")), "date 2024-04-01"},
		{a.StartOf(expr.Day), on(oslo("2024-03-31 12:00:00")), "timestamp 2024-03-31T00:00:00+01:00"},
		{a.StartOf(expr.Hour), on(oslo("2024-10-27T02:30:00+02:00")), "timestamp 2024-10-27T02:00:00+02:00"},
		{a.StartOf("age"), on(late), `error: there is no period "age"`},
		{a.AddPeriods(1, expr.Month), on(date("2024-01-31")), "date 2024-02-29"},
		{a.AddPeriods(-1, expr.Year), on(date("2024-02-29")), "date 2023-02-28"},
		{a.AddPeriods(b, expr.Day), on(oslo("2024-03-30 12:00:00"), 1), "timestamp 2024-03-31T12:00:00+02:00"},
		{a.AddPeriods(25, expr.Hour), on(date("2024-01-31")), "datetime 2024-02-01T01:00:00"},
		{a.AddPeriods(1<<30, expr.Year), on(late), "error: out of range"},
		{a.InZone("Asia/Tokyo"), on(late), "timestamp 2021-01-04T07:59:58.25+09:00"},
		{a.InZone("America/New_York"), on(datetime("2024-11-03 01:30:00")), "timestamp 2024-11-03T01:30:00-05:00"},
		{a.InZone("America/New_York"), on(datetime("2024-03-10 02:30:00")), "timestamp 2024-03-10T03:30:00-04:00"},
		{a.InZone("America/New_York"), on("2024-03-10 02:30:00"), "timestamp 2024-03-10T03:30:00-04:00"},
		{a.InZone("Mars/Olympus"), on(late), "error: unknown time zone"},
		{a.FormatTime("2 Jan 06 15:04 MST"), on(late), "string 3 Jan 21 23:59 CET"},
		{a.ParseTime("02.01.2006", entry.DateType), on("29.02.2024"), "date 2024-02-29"},
		{a.ParseTime("02.01.2006", entry.DateType), on("30.02.2024"), "error: does not fit the layout"},
		{a.ParseTime("2/1/06 15:04", zoned), on("1/7/24 12:00"), "timestamp 2024-07-01T12:00:00+02:00"},
		{a.ParseTime("2/1/06 15:04", entry.TimestampType(entry.Seconds, "America/New_York")), on("3/11/24 01:30"), "timestamp 2024-11-03T01:30:00-05:00"},
		{a.ParseTime("2/1/06 MST", zoned), on("1/7/24 PDT"), "error: the zone PDT"},
		{a.ParseTime("2/1/06 15:04 MST", zoned), on("1/7/24 12:00 GMT+3"), "error: the zone GMT+3"},
		{a.ParseTime("2/1/06 15:04 -0700 MST", zoned), on("1/1/24 12:00 +0000 WET"), "timestamp 2024-01-01T13:00:00+01:00"},
		{a.ParseTime(time.RFC3339, entry.DateTimeType(entry.Seconds)), on("2024-07-01T12:00:00+02:00"), "error: would lose the offset"},
		{a.ParseTime(time.RFC3339, entry.DateTimeType(entry.Seconds)), on("2024-07-01T12:00:00Z"), "datetime 2024-07-01T12:00:00"},
		{a.Epoch(entry.Seconds), on(datetime("1969-12-31 23:59:59.5")), "int64 -1"},
		{a.FromEpoch(entry.Millis), on(1500), "timestamp 1970-01-01T00:00:01.5Z"},
		{expr.Now().Gt(a), on(late), yes},
	})
}

func TestNested(t *testing.T) {
	type line struct {
		SKU string
		Qty int
	}
	order := struct{ Lines []line }{[]line{{"x", 1}, {"y", 2}}}
	doc := raw(`{"a.b":1,"n":null,"lines":[{"sku":"x","qty":1},{"qty":2.5},7]}`)
	double := func(item expr.Expr) expr.Expr { return item.Mul(2) }
	check(t, []example{
		{a.Get("Lines.-1.SKU"), on(order), "string y"},
		{a.Get("Lines.2.SKU"), on(order), "null"},
		{a.Get("Lines.*.Qty"), on(order), "list [1,2]"},
		{a.Get("k"), on(map[string]int{"j": 1, "k": 2}), "int64 2"},
		{a.Get(`a\.b`), on(doc), "int64 1"},
		{a.Get("lines.0.sku"), on(doc), "string x"},
		{a.Get("lines.-2"), on(doc), `json {"qty":2.5}`},
		{a.Get("lines.*.qty"), on(doc), "list [1,2.5,null]"},
		{a.Get("n.x"), on(doc), "null"},
		{a.Get(""), on(raw(`"x"`)), "string x"},
		{a.Has("n"), on(doc), yes},
		{a.Has("lines.1.sku"), on(doc), no},
		{a.Has("x"), on(nil), no},
		{a.At(b), on([]string{"x", "y"}, 1), "string y"},
		{a.At(b), on(doc, "a.b"), "int64 1"},
		{a.Len(), on(doc), "int64 3"},
		{expr.List(a, b, 3), on(1, nil), "list [1,null,3]"},
		{expr.List(), nil, "list []"},
		{expr.Struct(a, b.Add(1).As("next")), on("x", 1), `struct {"a":"x","next":2}`},
		{expr.Struct(a, a), on(1), `error: the key "a" comes twice`},
		{a.Contains(2), on(raw(`["x",2.0]`)), yes},
		{a.Contains(b), on([]uuid.UUID{uuid.NameSpaceURL}, uuid.NameSpaceURL.String()), yes},
		{a.Contains("2024-01-02"), on([]any{date("2024-01-02")}), yes},
		{a.Contains("2024-01-03"), on([]any{date("2024-01-02")}), no},
		{a.Contains(b), on([]any{date("2024-01-02")}, datetime("2024-01-02 00:00:00")), yes},
		{a.Contains(b), on([]any{"x", date("2024-01-02")}, "2024-01-02"), yes},
		{a.Contains(b), on([]string{"x", "2024-01-02"}, date("2024-01-02")), yes},
		{a.Contains(b), on([]string{"x"}, []byte("x")), yes},
		{a.Slice(-2, 1), on([]int{1, 2, 3}), "list [2]"},
		{a.Sorted().Reverse(), on(raw(`[2,null,1.5,3]`)), "list [null,3,2,1.5]"},
		{a.Sorted(), on(raw(`[2,"x"]`)), "error: cannot compare"},
		{a.Sorted(), on(raw(`{}`)), "error: does not fit"},
		{a.Sorted(), on(raw(`null`)), "null"},
		{a.Unique(), on(raw(`[1,"1",1.0,null,null,"1"]`)), `list [1,"1",null]`},
		{a.Append(b), on([]int{1}, []string{"x"}), `list [1,"x"]`},
		{a.Flatten(), on([][]int{{1}, nil, {2, 3}}), "list [1,2,3]"},
		{a.Flatten(), on(raw(`[[1],["x"]]`)), `list [1,"x"]`},
		{a.Join("+"), on(raw(`[1,null,"x"]`)), "string 1+x"},
		{a.Each(double), on(raw(`[1,2.5,null]`)), "list [2,5.0,null]"},
		{a.Each(double), on([]int{}), "list []"},
		{a.Each(double), on([]int{1, math.MaxInt64}), "error: item * 2: the result is out of range"},
		{a.Each(func(x expr.Expr) expr.Expr { return b.Each(func(y expr.Expr) expr.Expr { return x.Mul(y).Add(c) }) }),
			on([]int{1, 2}, []int{10, 20}, 1), "list [[11,21],[21,41]]"},
		{a.Where(func(item expr.Expr) expr.Expr { return item.Between(b, 3) }), on([]int{1, 2, 3, 4}, 2), "list [2,3]"},
		{a.Keys(), on(doc), `list ["a.b","n","lines"]`},
		{a.Values(), on(line{"x", 1}), `list ["x",1]`},
		{expr.MapOf(a, b), on([]string{"x", "y"}, []int{1, 2}), `map {"x":1,"y":2}`},
		{expr.MapOf(a, b), on([]string{"x"}, []int{1, 2}), "error: 1 keys and 2 values"},
		{a.Merge(b), on(raw(`{"x":1,"y":2}`), map[string]string{"x": "new", "z": ""}), `map {"x":"new","y":2,"z":""}`},
		{a.RenameKey("Qty", "n"), on(line{"x", 1}), `struct {"SKU":"x","n":1}`},
		{a.RenameKey("x", "y"), on(raw(`{"x":1,"y":2}`)), `error: the key "y" comes twice`},
		{a.KeysInStyle(expr.SnakeCase), on(raw(`{"userID":{"aB":1}}`)), `map {"user_id":{"aB":1}}`},
		{a.ToJSON(), on(`say "x"`), `json "say \"x\""`},
		{a.ToJSON(), on(nan), "error: NaN"},
	})
}

func TestDigests(t *testing.T) {
	check(t, []example{
		{a.MD5(), on("abc"), "string 900150983cd24fb0d6963f7d28e17f72"},
		{a.SHA1(), on([]byte("abc")), "string a9993e364706816aba3e25717850c26c9cd0d89d"},
		{a.SHA256(), on("abc"), "string ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{a.HMAC([]byte("Jefe")), on("what do ya want for nothing?"), "string 5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"},
		{a.UUIDv5(uuid.NameSpaceDNS), on("www.example.com"), "uuid 2ed6657d-e927-568b-95e1-2665a8aea6a2"},
		{expr.Hash(a, b, c), on("ab", nil, 7), fmt.Sprintf("string %x", xxh3.HashString128("\x03ab\x00\x027").Bytes())},
		{expr.Hash(a, b).Eq(expr.Hash(b, a)), on("", nil), no},
	})
}

func TestFloat32StandsForTheDecimalThatItSpells(t *testing.T) {
	check(t, []example{
		{a.Trunc(2), on(float32(0.29)), "float64 0.29"},
		{a.Round(2), on(float32(2.675)), "float64 2.68"},
		{a.Round(2), on(float32(1 << 40)), "float64 1099511627776.0"},
		{a.Round(2), on(float32(nan)), "float64 NaN"},
		{a.FormatNumber(10, ".", ""), on(float32(0.1)), "string 0.1000000000"},
		{expr.Sprintf("%v", a), on(float32(0.1)), "string 0.1"},
	})
}
