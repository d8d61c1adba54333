package join

import (
	"slices"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

var integerKey = key{names: [][]string{{"id"}, {"id"}}, fields: []keys.Field{{Type: entry.Int64Type}}}

func idsOf(c rows.Column) keyValues {
	return integerKey.of(left, rows.New(nil, c.Len, []string{"id"}, []rows.Column{c}))
}

func TestKeysThatDoNotFitCostNoErrors(t *testing.T) {
	halves := rows.FixedColumn(entry.Float64Type, slices.Repeat([]float64{0.5}, 1000), nil)
	if allocations := testing.AllocsPerRun(1, func() { expect.Equal(t, idsOf(halves).matchable(999), false) }); allocations > 100 {
		t.Errorf("%v allocations for 1,000 keys", allocations)
	}
}

func TestColumnOfNoTypeFindsNothingAmongIntegers(t *testing.T) {
	x, _ := newIndex(nil, idsOf(rows.FixedColumn(entry.Int64Type, []int64{0, 1}, nil)))
	if got := x.find(nil, idsOf(rows.Column{Len: 2})); x.direct == nil || !slices.Equal(got, []int32{unmatched, unmatched}) {
		t.Errorf("got %v", got)
	}
}
