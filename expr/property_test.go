package expr_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// families are values that may share a column.
var families = [][]any{
	{0, 1, -1, 2, 7, math.MaxInt64, math.MinInt64, 1<<53 + 1},
	{0.0, 1.5, -2.0, 0.1, nan, inf, 1e308},
	{int8(3), uint8(200), uint64(math.MaxUint64), float32(0.5)},
	{dec("1.50"), dec("0.00"), dec("-0.125"), dec("99999999999999999999999999999999999.999")},
	{"", "paid", "Żółć x", "12", "2024-02-29", "a,b,a"},
	{true, false},
	{date("2024-02-29"), datetime("1969-12-31 23:59:59.5"), oslo("2024-10-27 02:30:00"), 90 * time.Minute},
	{raw(`[1,2.5,"x",null]`), raw(`{"k":1,"j":[{"k":"x"},{}]}`), raw(`[]`), raw(`[[1],[2]]`), raw(`null`), raw(`3`)},
	{[]int{3, 1, 3}, []int{}, []float64{0.5}, []any{nil, "x", 1}, [][]int{{1}, nil}},
	{map[string]int{"k": 1}, map[string]string{"j": "x"}, struct{ K any }{1}, struct{ K any }{"x"}, struct{ K, J any }{nil, 2}},
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

type E = expr.Expr

func randomExpr(r *rand.Rand, depth int, leaves ...E) E {
	if depth == 0 || r.IntN(6) == 0 {
		if r.IntN(4) == 0 {
			return expr.Lit(pick(r, append(pick(r, families...), nil)...))
		}
		return pick(r, leaves...)
	}
	x, y, z := randomExpr(r, depth-1, leaves...), randomExpr(r, depth-1, leaves...), randomExpr(r, depth-1, leaves...)
	seed := r.Uint64()
	body := func(item E) E { return randomExpr(rand.New(rand.NewPCG(seed, 0)), depth-1, item, item, a) }
	to := pick(r, entry.Int64Type, entry.StringType, entry.Float64Type, entry.DecimalType(10, 2), entry.JSONType, entry.BoolType,
		entry.DateType, entry.ListType(entry.Int64Type), entry.MapType(entry.StringType, entry.AnyType))
	return pick(r,
		func() E { return pick(r, E.Add, E.Sub, E.Mul, E.Div, E.Mod, E.IntDiv, E.NullIf)(x, y) },
		func() E { return pick(r, E.Eq, E.Ne, E.Lt, E.Le, E.Gt, E.Ge, E.IsDistinctFrom)(x, y) },
		func() E { return pick(r, E.Contains, E.Split, E.Append, E.Merge, E.At, E.Join, E.After)(x, y) },
		func() E { return pick(r, E.And, E.Or, E.In)(x, y, z) },
		func() E { return pick(r, expr.Coalesce, expr.Greatest, expr.Concat, expr.Hash)(x, y, z) },
		func() E { return expr.When(pick(r, x, x.IsNull(), x.Gt(0)), y).Else(z) },
		func() E {
			return pick(r, E.Not, E.Neg, E.IsNull, E.IsTrue, E.Floor, E.Year, E.Upper, E.Kind, E.ToJSON, expr.Try)(x)
		},
		func() E { return pick(r, E.Len, E.Reverse, E.Sorted, E.Unique, E.Flatten, E.Keys, E.Values, E.MD5)(x) },
		func() E { return pick(r, E.Cast, E.TryCast)(x, to) },
		func() E { return pick(r, E.Get, E.Has)(x, pick(r, "k", "K", "0", "-1.0", "j.*.k", "*")) },
		func() E { return pick(r, E.Each, E.Where)(x, body) },
		func() E {
			return pick(r, expr.List(x, y), expr.Struct(x.As("k"), y.As("j")), x.Slice(1, 2), x.Round(1))
		},
	)()
}

func randomTable(r *rand.Rand, n int) [][]any {
	table := make([][]any, n)
	for range 3 {
		var pool []any
		for range 1 + r.IntN(3) {
			pool = append(pool, pick(r, families...)...)
		}
		if r.IntN(2) == 0 {
			pool = append(pool, nil, nil)
		}
		for i := range table {
			table[i] = append(table[i], pick(r, pool...))
		}
	}
	return table
}

// verdict leaves out the words of an error, which may name a column's type.
func verdict(outcome string) string {
	if strings.HasPrefix(outcome, "error: ") {
		return "error"
	}
	return outcome
}

func inArena(a *rows.Arena, chunk rows.Rows) rows.Rows {
	columns := make([]rows.Column, chunk.Schema().Len())
	for k := range columns {
		columns[k] = *chunk.Column(k)
	}
	return rows.New(a, chunk.Len(), chunk.Schema().Names(), columns)
}

func TestRowsDoNotAffectEachOther(t *testing.T) {
	var arena rows.Arena
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 1))
		e, table := randomExpr(r, 1+r.IntN(3), a, b, c), randomTable(r, 2+r.IntN(20))
		checkIndependent(t, &arena, e, table, r.IntN(len(table)))
	}
}

// checkIndependent compares the rows of a table from one on, in a chunk cut from it, with each row alone.
func checkIndependent(t *testing.T, arena *rows.Arena, e E, table [][]any, from int) {
	t.Helper()
	together := outcomes(e, rows.OpenSchema(), inArena(arena, chunkOf(t, table...).Slice(from, len(table))))
	arena.Reset()
	for i, row := range table[from:] {
		chunk := chunkOf(t, row)
		outcomes(e, chunk.Schema(), chunk) // it checks the promised type
		if alone := outcomes(e, rows.OpenSchema(), chunk)[0]; verdict(alone) != verdict(together[i]) {
			t.Fatalf("%v on %v:\n   alone %s\ntogether %s", e, row, alone, together[i])
		}
	}
}

// A method is covered as soon as it exists, if the test knows its parameters' types.
func TestEveryMethodOnEveryType(t *testing.T) {
	var arena rows.Arena
	r := rand.New(rand.NewPCG(1, 5))
	choices := map[reflect.Type][]any{
		reflect.TypeFor[any]():         {b, c, b, 2, -1, "a", 0.5},
		reflect.TypeFor[[]any]():       {[]any{b}, []any{1, c}},
		reflect.TypeFor[int]():         {0, 1, 3, -2},
		reflect.TypeFor[uint8]():       {uint8(0), uint8(9), uint8(200)},
		reflect.TypeFor[string]():      {"", "k", "*.0", "2006-01-02", "Asia/Tokyo", "(a)|_%"},
		reflect.TypeFor[[]string]():    {[]string{}, []string{"ć1"}},
		reflect.TypeFor[expr.Period](): {expr.Month, expr.Week, expr.Minute},
		reflect.TypeFor[expr.Style]():  {expr.PascalCase},
		reflect.TypeFor[entry.Type](): {entry.Uint8Type, entry.Float32Type, entry.BytesType, entry.UUIDType, entry.TimeType, entry.DateTimeType(entry.Nanos),
			entry.StructType(entry.Field{Name: "K", Type: entry.StringType}), entry.ListType(entry.ListType(entry.AnyType))},
	}
methods:
	for _, method := range reflect.ValueOf(a).Methods() {
		for range 12 {
			var args []reflect.Value
			for param := range method.Type().Ins() {
				if choices[param] == nil {
					continue methods
				}
				args = append(args, reflect.ValueOf(pick(r, choices[param]...)))
			}
			call := method.Call
			if method.Type().IsVariadic() {
				call = method.CallSlice
			}
			if e, ok := call(args)[0].Interface().(E); ok {
				checkIndependent(t, &arena, e, randomTable(r, 12), r.IntN(3))
			}
		}
	}
}

func TestChunkSizeChangesNothingUnderAClosedSchema(t *testing.T) {
	for seed := range uint64(6000) {
		r := rand.New(rand.NewPCG(seed, 2))
		e, whole := randomExpr(r, 1+r.IntN(2), a, b, c), chunkOf(t, randomTable(r, 2+r.IntN(4))...)
		if _, err := e.Bind(whole.Schema()); err != nil {
			continue
		}
		for i, together := range outcomes(e, whole.Schema(), whole) {
			if alone := outcomes(e, whole.Schema(), whole.Slice(i, i+1))[0]; verdict(alone) != verdict(together) {
				t.Errorf("seed %d: %v on %v:\n   alone %s\ntogether %s", seed, e, whole.Row(i).Entries(), alone, together)
				break
			}
		}
	}
}

func TestBoundIsSafeForConcurrentUse(t *testing.T) {
	bound, err := a.Add(1).Between(2, 3).Bind(rows.OpenSchema())
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	for _, one := range on(1, 1.0, dec("1.0"), int8(1)) {
		chunk := chunkOf(t, on(one), on(9))
		workers.Go(func() {
			if keep := bound.Match(chunk, nil); !keep.Get(0) || keep.Get(1) {
				t.Errorf("%v: got %08b", one, keep)
			}
		})
	}
	workers.Wait()
}

func TestLikeAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	word := func(letters ...string) (s string) {
		for range r.IntN(6) {
			s += pick(r, letters...)
		}
		return s
	}
	for range 3000 {
		pattern, s := word("a", "é", "_", "%"), word("a", "é")
		same := regexp.MustCompile("^" + strings.NewReplacer("_", ".", "%", ".*").Replace(pattern) + "$")
		if got := outcomes(a.Like(pattern), rows.OpenSchema(), chunkOf(t, on(s)))[0]; (got == yes) != same.MatchString(s) {
			t.Errorf("%q like %q: got %s", s, pattern, got)
		}
	}
}

func TestComparingWithALiteralAgreesWithAColumn(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	for range 300 {
		family := pick(r, families[0], families[1], families[4])
		bound, table := pick(r, family...), make([][]any, 1+r.IntN(70))
		for i := range table {
			table[i] = on(pick(r, family...), bound)
		}
		chunk, compare := chunkOf(t, table...), pick(r, E.Eq, E.Ne, E.Lt, E.Le, E.Gt, E.Ge)
		got, want := outcomes(compare(a, bound), chunk.Schema(), chunk), outcomes(compare(a, b), chunk.Schema(), chunk)
		if !slices.Equal(got, want) {
			t.Fatalf("%v on %v:\n got %v\nwant %v", compare(a, bound), table, got, want)
		}
	}
}
