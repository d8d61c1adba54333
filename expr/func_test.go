package expr_test

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

func ExampleFunc() {
	chunk, _ := rows.Of(rows.NewRow(entry.String("name", "Ann & Bo")))
	link := expr.Concat("/search?q=", expr.Func(url.QueryEscape, expr.Col("name")))
	bound, _ := link.Bind(chunk.Schema())
	result := bound.Eval(chunk, func(int, error) bool { return false })
	fmt.Println(link)
	fmt.Println(result.Value(0))
	// Output:
	// concat('/search?q=', url.QueryEscape(name))
	// /search?q=Ann+%26+Bo
}

func TestFunc(t *testing.T) {
	type box struct{ A, B, C int }
	check(t, []example{
		{expr.FuncErr(strconv.Atoi, a), on("12"), "int64 12"},
		{expr.FuncErr(strconv.Atoi, a), on("x"), `error: column "a": "x": strconv.Atoi(a): strconv.Atoi: parsing`},
		{expr.FuncErr(strconv.Atoi, a), on(nil), "null"},
		{expr.Func(strconv.Itoa, a), on(1.5), "error: 1.5"},
		{expr.Func(strings.Fields, a), on("x y"), `list ["x","y"]`},
		{expr.Func(time.Time.IsDST, a), on(oslo("2024-07-01 00:00:00")), yes},
		{expr.Func2(strings.Repeat, "x", a), on(3), "string xxx"},
		{expr.Func2Err(strconv.ParseFloat, a, 64), on("1.5"), "float64 1.5"},
		{expr.Func(func(x box) int { return x.A * x.B * x.C }, expr.Struct(a, b, c)), on(2, 3, 4), "int64 24"},
		{expr.Func(func(s string) string { return s[:1] }, a), on("é"), "error: not UTF-8"},
		{expr.Func[int, int](nil, a), on(1), "error: the function is nil"},
	})
}

func TestFuncSeesEachNeededRowOnceInOrder(t *testing.T) {
	var seen []float64
	errBig := errors.New("too big")
	note := expr.FuncErr(func(f float64) (float64, error) {
		if seen = append(seen, f); f > 4 {
			return 0, errBig
		}
		return f, nil
	}, a)
	e := expr.When(b, note.Between(0, 3)).Else(nil)
	bound, err := e.Bind(rows.OpenSchema())
	if err != nil || e.Pure() {
		t.Fatalf("error %v, pure %v", err, e.Pure())
	}
	var failure error
	bound.Eval(chunkOf(t, on(1, true), on(2.5, true), on(9, false), on(nil, true), on(3, true), on(5, true)), func(_ int, err error) bool {
		failure = err
		return true
	})
	if want := []float64{1, 2.5, 3, 5}; !slices.Equal(seen, want) || !errors.Is(failure, errBig) {
		t.Errorf("saw %v and failed with %v, want %v and %v", seen, failure, want, errBig)
	}
}

func TestFuncMayKeepItsOperand(t *testing.T) {
	var arena rows.Arena
	var kept string
	bound, err := expr.Func(func(s string) bool { kept = s; return true }, a.Upper()).Bind(rows.OpenSchema())
	if err != nil {
		t.Fatal(err)
	}
	eval := func(s string) {
		bound.Eval(rows.New(&arena, 1, []string{"a"}, []rows.Column{*chunkOf(t, on(s)).Column(0)}), nil)
		arena.Reset()
	}
	eval("first")
	first := kept
	if eval("other"); first != "FIRST" {
		t.Errorf("the kept operand became %q", first)
	}
}

func TestRandomValues(t *testing.T) {
	chunk := chunkOf(t, make([][]any, 200)...)
	for _, x := range []struct {
		e        expr.Expr
		shape    string
		distinct int
	}{
		{expr.UUIDv4(), `uuid .{14}4.{21}`, 200},
		{expr.UUIDv7(), `uuid .{14}7.{21}`, 200},
		{expr.ULID(), `string 0[0-9A-HJKMNP-TV-Z]{25}`, 200},
		{expr.RandomString(20), `string [0-9A-Za-z]{20}`, 200},
		{expr.Random().Between(0, 1), yes, 1},
		{expr.RandomInt(-1, 1), `int64 (-1|0|1)`, 3},
	} {
		got, shape := outcomes(x.e, chunk.Schema(), chunk), regexp.MustCompile("^"+x.shape+"$")
		slices.Sort(got)
		if got = slices.Compact(got); x.e.Pure() || len(got) != x.distinct || slices.ContainsFunc(got, func(s string) bool { return !shape.MatchString(s) }) {
			t.Errorf("%v: pure %v, %d distinct values such as %s", x.e, x.e.Pure(), len(got), got[0])
		}
	}
}
