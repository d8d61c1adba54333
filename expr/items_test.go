package expr_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// A last row of other types makes the items a column of type any, which is compared value by value.
func TestTypedItemsAgreeWithMixedOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, pool := range [][]any{families[0], families[4], {"a", "ab", "b", "", "é", "\x00"}} {
		var table [][]any
		for range 100 {
			items := make([]any, r.IntN(24))
			for k := range items {
				items[k] = pick(r, pool...)
			}
			table = append(table, on(items, pick(r, pool...)))
		}
		typed, mixed := chunkOf(t, table...), chunkOf(t, append(table, on([]any{true, nil}, nil))...)
		for _, e := range []expr.Expr{a.Sorted(), a.Unique(), a.Contains(b), a.Join("-"), a.Reverse(), a.Slice(-3, 2), a.Append(a)} {
			want := outcomes(e, rows.OpenSchema(), mixed)
			for i, got := range outcomes(e, typed.Schema(), typed) {
				if got != want[i] {
					t.Fatalf("%v on %v: got %s, want %s", e, table[i], got, want[i])
				}
			}
		}
	}
}

func TestUniqueOfShortAndLongLists(t *testing.T) {
	items := []any{1, "1", 1.0, nil, dec("1.0"), nan, nil, nan}
	for range 4 {
		check(t, []example{{a.Unique().Len(), on(items), "int64 4"}})
		items = append(items, items...)
	}
}

func TestLenOfASCIIBesideOtherText(t *testing.T) {
	for other, want := range map[string]string{"ab": "int64 2", "żó": "int64 2", "12345678901234567ż": "int64 18"} {
		got := outcomes(a.Len(), rows.OpenSchema(), chunkOf(t, on("abc"), on(other)))
		if got[0] != "int64 3" || got[1] != want {
			t.Errorf("beside %q: got %v", other, got)
		}
	}
}
