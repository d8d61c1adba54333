package join_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/join"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
	"github.com/rowmill/rowmill/transformer"
)

func orders(t *testing.T) flow.Flow {
	return table([]string{"order", "id"}, column(t, "a", "b", "c", "d"), column(t, 2, 9, nil, 1))
}

func customers(t *testing.T) flow.Flow {
	return table([]string{"id", "name"}, column(t, 7, 2, nil, 1, 2), column(t, "Gus", "Bo", "Nil", "Al", "Bea"))
}

func TestEachKind(t *testing.T) {
	const a1, a2, d = "order=a id=2 name=Bo", "order=a id=2 name=Bea", "order=d id=1 name=Al"
	const b, c = "order=b id=9 name=null", "order=c id=null name=null"
	const gus, nobody = "order=null id=7 name=Gus", "order=null id=null name=Nil"
	for kind, want := range map[join.Kind][]string{
		join.Inner: {a1, a2, d},
		join.Left:  {a1, a2, b, c, d},
		join.Right: {a1, a2, d, gus, nobody},
		join.Full:  {a1, a2, b, c, d, gus, nobody},
		join.Semi:  {"order=a id=2", "order=d id=1"},
		join.Anti:  {"order=b id=9", "order=c id=null"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			expect(t, func() flow.Flow { return joined(kind, orders(t), customers(t), flow.On("id")) }, want...)
		})
	}
	expect(t, func() flow.Flow {
		return orders(t).Select("order").Limit(2).CrossJoin(customers(t).Select("name").Limit(2))
	},
		"order=a name=Gus", "order=a name=Bo", "order=b name=Gus", "order=b name=Bo")
}

func TestNames(t *testing.T) {
	renamed := customers(t).Rename("id", "key").Limit(2)
	expect(t, func() flow.Flow {
		return orders(t).Limit(1).FullJoin(renamed, flow.On("id").Equals("key").Prefix("c_"))
	},
		"order=a id=2 c_key=2 c_name=Bo", "order=null id=null c_key=7 c_name=Gus")
	expect(t, func() flow.Flow { return orders(t).Join(orders(t), flow.On("id").Prefix("too_")).Select("too_order") },
		"too_order=a", "too_order=b", "too_order=d")
}

func TestJoinsChainAndNest(t *testing.T) {
	cities := table([]string{"name", "city"}, column(t, "Al", "Bea"), column(t, "Oslo", "Lima"))
	want := []string{"order=a id=2 name=Bea city=Lima", "order=d id=1 name=Al city=Oslo"}
	expect(t, func() flow.Flow { return orders(t).Join(customers(t), flow.On("id")).Join(cities, flow.On("name")) }, want...)
	expect(t, func() flow.Flow { return orders(t).Join(customers(t).Join(cities, flow.On("name")), flow.On("id")) }, want...)
	expect(t, func() flow.Flow {
		byName := customers(t).SortBy(expr.Col("name").Asc())
		return orders(t).SortBy(expr.Col("order").Desc()).Join(byName, flow.On("id")).Limit(2).Select("name")
	}, "name=Al", "name=Bea")
}

func TestMistakesAreFoundBeforeTheRun(t *testing.T) {
	for want, f := range map[string]flow.Flow{
		`column "order": both sides have a column of this name; set flow.On(…).Prefix`: orders(t).Join(orders(t), flow.On("id")),
		`column "order": both sides have a column of this name; Rename`:                orders(t).CrossJoin(orders(t)),
		`column "order": both sides have a column of this name; choose another Prefix`: orders(t).Join(customers(t).Rename("name", "der"), flow.On("id").Prefix("or")),
		`cannot compare "id", which is int64, with the other side's "name"`:            orders(t).SemiJoin(customers(t), flow.On("id").Equals("name")),
		`the other side: no column "order"`:                                            orders(t).Join(customers(t), flow.On("order")),
		`no column "ib"; the nearest is "id"`:                                          orders(t).Join(customers(t), flow.On("ib")),
		"there is no key to join on":                                                   orders(t).Join(customers(t), flow.On()),
		"On names 1 keys, and Equals 2":                                                orders(t).Join(customers(t), flow.On("id").Equals("id", "name")),
		"the flow has no source":                                                       orders(t).Join(flow.Flow{}, flow.On("id")),
	} {
		if _, err := f.Explain(t.Context()); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "join_test.go:") {
			t.Errorf("got %v, want the call's line and %s", err, want)
		}
	}
}

func TestKeysOfDifferentTypesMatchExactly(t *testing.T) {
	as := func(to entry.Type, values ...any) rows.Column {
		return cast.Column(nil, new(column(t, values...)), to, func(_ int, err error) bool { t.Fatal(err); return false })
	}
	noon := time.Date(2020, time.May, 1, 12, 0, 0, 0, time.UTC)
	far := noon.AddDate(5000, 0, 0)
	const wide = "99999999999999999999999999999999999999"
	for name, c := range map[string]struct {
		l, r rows.Column
		want []string // each left row with its right one
	}{
		"int and float": {
			column(t, 1, 1<<53, 1<<53+1, 1<<60, math.MaxInt64, 0),
			column(t, float64(1<<53), 1.0, 1.5, float64(1<<60), float64(1<<63), math.Copysign(0, -1)), []string{"01", "10", "33", "55"},
		},
		"int and decimal":     {column(t, 1, 2, math.MinInt64), as(entry.DecimalType(38, 30), "2.0", "1.000000000000000000000000000001"), []string{"10"}},
		"float and decimal":   {column(t, 0.1, 0.5), as(entry.DecimalType(30, 25), "0.5", "0.1000000000000000000000001", "0.1"), []string{"02", "10"}},
		"decimals":            {as(entry.DecimalType(38, 0), wide, "3"), as(entry.DecimalType(5, 2), "3.00", "3.01"), []string{"10"}},
		"signed and unsigned": {column(t, -1, 5), column(t, uint64(math.MaxUint64), uint64(5)), []string{"11"}},
		"narrow integers":     {as(entry.Int8Type, -1, 5), as(entry.Uint16Type, 255, 65535, 5), []string{"12"}},
		"extreme integers":    {column(t, math.MinInt64, math.MaxInt64, 0), column(t, math.MaxInt64, math.MaxInt64-1), []string{"10"}},
		"scales and zones": {
			as(entry.TimestampType(entry.Seconds, "Asia/Tokyo"), far, noon),
			as(entry.TimestampType(entry.Nanos, "UTC"), noon.Add(1), noon), []string{"11"},
		},
		"date and datetime": {as(entry.DateType, "2020-05-01"), as(entry.DateTimeType(entry.Micros), "2020-05-01T00:00:01", "2020-05-01T00:00:00"), []string{"01"}},
		"any":               {column(t, 1, "1", 2.5, 1<<53+1, true), column(t, "1", float64(1<<53), 2.5, 1.0, true), []string{"03", "10", "22", "44"}},
		"any and int":       {column(t, 1.0, 2, 2.5), column(t, 2, 1), []string{"01", "10"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := table([]string{"k", "l"}, c.l, integers(c.l.Len, itself))
			r := table([]string{"k", "r"}, c.r, integers(c.r.Len, itself))
			var want []string
			for _, pair := range c.want {
				want = append(want, "l="+pair[:1]+" r="+pair[1:])
			}
			expect(t, func() flow.Flow { return l.Join(r, flow.On("k")).Select("l", "r") }, want...)
			expect(t, func() flow.Flow { return r.Join(l, flow.On("k")).SortBy(expr.Col("l").Asc()).Select("l", "r") }, want...)
		})
	}
}

func TestSharedKeyOfAFullJoinIsNeverRounded(t *testing.T) {
	floats := table([]string{"k"}, column(t, 1.0, 2.5))
	expect(t, func() flow.Flow { return table([]string{"k"}, column(t, 3, 1)).FullJoin(floats, flow.On("k")) }, "k=3", "k=1", "k=2.5")
	huge := table([]string{"k"}, column(t, 1<<53+1))
	expect(t, func() flow.Flow { return huge.RightJoin(floats, flow.On("k")) }, "k=1", "k=2.5")
	_, err := huge.FullJoin(floats, flow.On("k")).Fetch(t.Context())
	if failure, ok := errors.AsType[*rows.ValueError](err); !ok || failure.Column != "k" || failure.Text != "9007199254740993" {
		t.Errorf("got %v, want the key that no float holds", err)
	}
}

func TestDocumentsFailByRow(t *testing.T) {
	f := func() flow.Flow {
		return documents(`{"id":1}`, `{"id":1,"name":"mine"}`, `{"id":"1"}`, `{"x":true,"id":2}`).
			LeftJoin(documents(`{"id":1,"name":"Al"}`, `{"age":3,"id":1}`), flow.On("id"))
	}
	for _, memory := range memories {
		_, err := f().Fetch(t.Context(), memory)
		if failure, ok := errors.AsType[*rows.ValueError](err); !ok || failure.Line != 2 || failure.Column != "name" || !strings.Contains(err.Error(), "Prefix") {
			t.Errorf("got %v, want the clash on line 2", err)
		}
		rejects := filepath.Join(t.TempDir(), "rejects.ndjson")
		got := fetch(t, f(), memory, flow.Skip(2, loader.NDJSON(rejects)))
		if want := []string{"id=1 name=Al", "id=1 age=3", "x=true id=2 name=null age=null"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if text, _ := os.ReadFile(rejects); strings.Count(string(text), "\n") != 2 || !strings.Contains(string(text), "cannot compare this string") {
			t.Errorf("the rejects are %s", text)
		}
	}
}

func TestAJoinHidesNoColumnOfDocuments(t *testing.T) {
	sparse := func() flow.Flow { return documents(`{"id":1}`, `{"id":5,"rare":true}`) }
	expect(t, func() flow.Flow { return sparse().Join(customers(t), flow.On("id")).Select("name", "rare") }, "name=Al")
	expect(t, func() flow.Flow {
		return orders(t).Join(sparse(), flow.On("id").Prefix("s_")).Select("order", "s_rare")
	}, "order=d")
	for _, f := range []flow.Flow{sparse().Join(customers(t), flow.On("id")).Select("rar"), orders(t).Join(sparse(), flow.On("id").Equals("rar").Prefix("s_"))} {
		_, err := f.Fetch(t.Context())
		if missing, ok := errors.AsType[*rows.ColumnError](err); !ok || missing.Name != "rar" {
			t.Errorf("got %v, want the misspelt column", err)
		}
	}
}

func TestOnlyNeededColumnsAreRead(t *testing.T) {
	wide := table([]string{"id", "a", "b"}, column(t, 1), column(t, 2), column(t, 3))
	for _, c := range []struct {
		flow        flow.Flow
		right, left string
	}{
		{wide.Join(wide, flow.On("id").Prefix("r_")).Select("a", "r_b"), "b, id", "a, id"},
		{wide.AntiJoin(wide, flow.On("a").Equals("b")), "b", "all"},
	} {
		text, err := c.flow.Explain(t.Context())
		first, second, _ := strings.Cut(text, "step 2")
		if err != nil || !strings.Contains(first, "columns: "+c.right+"\n") || !strings.Contains(second, "columns: "+c.left+"\n") {
			t.Errorf("want %s and %s read: %v\n%s", c.right, c.left, err, text)
		}
	}
}

func TestUniqueMatchesCopyNoLeftColumn(t *testing.T) {
	ids := integers(1000, itself)
	other := table([]string{"id", "double"}, ids, integers(1000, func(i int) int { return 2 * i }))
	var shared atomic.Bool
	n, err := table([]string{"id"}, ids).Join(other, flow.On("id")).Rows(transformer.Func(func(_ context.Context, chunk rows.Rows) (rows.Rows, error) {
		if &chunk.Column(0).Data[0] == &ids.Data[0] {
			shared.Store(true)
		}
		return chunk, nil
	})).Filter(expr.Col("double").Eq(expr.Col("id").Mul(2))).Count(t.Context())
	if err != nil || n != 1000 || !shared.Load() {
		t.Errorf("%d rows are right, and the left column was shared: %v; %v", n, shared.Load(), err)
	}
}

func TestFanOutComesInBoundedChunks(t *testing.T) {
	zero := func(int) int { return 0 }
	for name, c := range map[string]struct {
		other flow.Flow
		want  int64
	}{
		"many rows":    {table([]string{"k", "r"}, integers(500, zero), integers(500, itself)), 250_000},
		"one wide row": {table([]string{"k", "r"}, column(t, 0), column(t, strings.Repeat("x", 50_000))), 500},
	} {
		var count int64
		_, err := table([]string{"k"}, integers(500, zero)).Join(c.other, flow.On("k")).Rows(transformer.Func(func(_ context.Context, chunk rows.Rows) (rows.Rows, error) {
			if count += int64(chunk.Len()); chunk.Size() > 1<<20 {
				t.Errorf("%s: a chunk has %d bytes", name, chunk.Size())
			}
			return chunk, nil
		})).Fetch(t.Context())
		if err != nil || count != c.want {
			t.Errorf("%s: %d rows, want %d: %v", name, count, c.want, err)
		}
	}
}

func TestLimitStopsAHugeCrossJoin(t *testing.T) {
	l, r := table([]string{"l"}, integers(50_000, itself)), table([]string{"r"}, integers(50_000, itself))
	expect(t, func() flow.Flow { return l.CrossJoin(r).Limit(2) }, "l=0 r=0", "l=0 r=1")
}

func TestOneHugeKeyAmongMany(t *testing.T) {
	const n, huge = 30_000, 7
	other := table([]string{"k", "r"}, integers(n, func(i int) int { return []int{huge, i}[i%2] }), integers(n, itself))
	own := table([]string{"k", "l"}, integers(4000, func(i int) int { return i / 2 }), integers(4000, itself))
	for _, kind := range kinds[:6] {
		f, spills := joined(kind, own, other, flow.On("k")), t.TempDir()
		want, got := fetch(t, f), fetch(t, f, flow.MemoryLimit(2<<20), flow.SpillTo(storage.Local(), spills))
		if len(want) == 0 || !slices.Equal(got, want) || filesIn(t, spills) != nil {
			t.Errorf("%s: %d rows differ from the %d in memory, or files are left", kind, len(got), len(want))
		}
	}
}

func TestNoExitLeavesSpillFiles(t *testing.T) {
	side := func(name string) flow.Flow {
		return flow.Extract(extractor.Chunks(rows.New(nil, 300, []string{"k", name}, []rows.Column{integers(300, itself), integers(300, itself)})))
	}
	f, spills := side("l").FullJoin(side("r"), flow.On("k")), t.TempDir()
	run := func(ctx context.Context, f flow.Flow, store storage.Store) error {
		_, err := f.Count(ctx, flow.MemoryLimit(1), flow.SpillTo(store, spills))
		if left := filesIn(t, spills); left != nil {
			t.Fatalf("after %v, files are left: %q", err, left)
		}
		return err
	}
	var calls atomic.Int64
	if err := errors.Join(run(t.Context(), f, failing(0, &calls).Store(storage.Local())), run(t.Context(), f.Limit(1), storage.Local())); err != nil || calls.Load() == 0 {
		t.Fatalf("%d calls of the store: %v", calls.Load(), err)
	}
	for n := int64(1); n < calls.Load()-2; n += 3 { // the last two remove the files
		if err := run(t.Context(), f, failing(n, new(atomic.Int64)).Store(storage.Local())); !errors.Is(err, errInjected) {
			t.Errorf("call %d: got %v, want the injected error", n, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := run(ctx, f.Map(func(r rows.Row) (rows.Row, error) { cancel(); return r, nil }), storage.Local()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}
