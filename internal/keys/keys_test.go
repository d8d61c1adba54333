package keys_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

func dec(t *testing.T, text string) entry.Entry {
	t.Helper()
	d, err := entry.ParseDec(text)
	if err != nil {
		t.Fatal(err)
	}
	return entry.Decimal("", d)
}

// ladders are values in ascending order. Those on one rung are equal.
func ladders(t *testing.T) map[string][][]entry.Entry {
	t.Helper()
	i, f, s := func(n int64) entry.Entry { return entry.Int("", n) }, func(x float64) entry.Entry { return entry.Float("", x) },
		func(x string) entry.Entry { return entry.String("", x) }
	day := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	return map[string][][]entry.Entry{
		"int":     {{i(math.MinInt64)}, {i(-1)}, {i(0)}, {i(255)}, {i(256)}, {i(math.MaxInt64)}},
		"uint":    {{entry.Uint("", uint(0))}, {entry.Uint("", uint64(1<<63))}},
		"float":   {{f(math.Inf(-1))}, {f(-2)}, {f(0), f(math.Copysign(0, -1))}, {f(5e-324)}, {f(math.Inf(1))}, {f(math.NaN()), f(-math.NaN())}},
		"text":    {{s("")}, {s("\x00")}, {s("\x00\x00")}, {s("\x01")}, {s("a")}, {s("a\x00")}, {s("a long text that passes one block")}, {s("ab")}, {s("ż")}},
		"plain":   {{s("")}, {s("B")}, {s("a")}, {s("ab")}},
		"bool":    {{entry.Bool("", false)}, {entry.Bool("", true)}},
		"decimal": {{dec(t, "-99999999999999999999999.5")}, {dec(t, "-0.1")}, {dec(t, "0.0")}, {dec(t, "18446744073709551616.0")}},
		"uuid":    {{entry.UUID("", [16]byte{0, 9})}, {entry.UUID("", [16]byte{1})}, {entry.UUID("", [16]byte{1, 15: 1})}},
		"date":    {{entry.Date("", day.AddDate(-99, 0, 0))}, {entry.Date("", day)}},
		"instant": {{entry.Timestamp("", day), entry.Timestamp("", day.In(time.FixedZone("", 3600)))}, {entry.Timestamp("", day.Add(1))}},
		"list":    {{entry.List("")}, {entry.List("", i(1).Value), entry.List("", f(1).Value)}, {entry.List("", i(1).Value, i(0).Value)}, {entry.List("", entry.Value{})}},
		"numbers": {
			{i(-1<<53 - 1)}, {i(-1 << 53), f(-1 << 53)}, {dec(t, "0.09999999999999999999")}, {f(0.1), dec(t, "0.10"), dec(t, "0.1000000000000000000000000")},
			{dec(t, "0.10000000000000000001")}, {i(1), f(1), dec(t, "1.00"), entry.Uint("", uint(1))}, {i(1 << 60), f(1 << 60)},
			{i(1<<60 + 1), dec(t, "1152921504606846977.0")}, {i(1<<60 + 2)}, {f(math.NaN())},
		},
	}
}

func TestKeysOrderAsValuesDo(t *testing.T) {
	for name, ladder := range ladders(t) {
		values, rungs := []entry.Value{{}}, []int{-1}
		for rung, equals := range ladder {
			for _, e := range equals {
				values, rungs = append(values, e.Value), append(rungs, rung)
			}
		}
		column := rows.ColumnOf(nil, values)
		for variant := range 4 {
			field := keys.Field{Type: column.Type, Descending: variant&1 != 0, NullsFirst: variant&2 != 0}
			rank := func(i int) int {
				switch {
				case i == 0 && field.NullsFirst:
					return math.MinInt
				case i == 0:
					return math.MaxInt
				case field.Descending:
					return -rungs[i]
				}
				return rungs[i]
			}
			encoded := keys.Encode(nil, column.Len, []keys.Field{field, field}, []rows.Column{column, column})
			for i := range values {
				for j := range values {
					if got := bytes.Compare(encoded.Bytes(i), encoded.Bytes(j)); got != cmp.Compare(rank(i), rank(j)) {
						t.Errorf("%s, %+v: %v against %v gives %d", name, field, values[i], values[j], got)
					}
				}
			}
			nulls := keys.Encode(nil, 1, []keys.Field{field, field}, []rows.Column{{Len: 1}, {Len: 1}})
			if !bytes.Equal(nulls.Bytes(0), encoded.Bytes(0)) {
				t.Errorf("%s: a column of the null type has another key for null", name)
			}
		}
	}
}

func TestOrderIsAStableSort(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		n, spread := r.IntN(1<<r.IntN(14)+1), int64(1)<<r.IntN(62)
		texts, numbers := make([]entry.Value, n), make([]entry.Value, n)
		for i := range n {
			texts[i] = entry.String("", "a shared start of some length"[:r.IntN(4)*9]).Value
			if r.IntN(9) > 0 {
				numbers[i] = entry.Int("", r.Int64N(spread)-spread/2).Value
			}
		}
		encoded := keys.Encode(nil, n, []keys.Field{{Type: entry.StringType}, {Type: entry.Int64Type}},
			[]rows.Column{rows.ColumnOf(nil, texts), rows.ColumnOf(nil, numbers)})
		want := make([]int32, n)
		for i := range want {
			want[i] = int32(i)
		}
		slices.SortStableFunc(want, func(a, b int32) int { return bytes.Compare(encoded.Bytes(int(a)), encoded.Bytes(int(b))) })
		if !slices.Equal(keys.Order(nil, &encoded), want) {
			t.Fatalf("seed %d", seed)
		}
	}
}
