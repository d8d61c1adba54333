package expr_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// A row alone is never computed by day.
func TestManyRowsToADayAgreeWithEachAlone(t *testing.T) {
	var arena rows.Arena
	r := rand.New(rand.NewPCG(1, 1))
	for _, year := range []int{1, 1678, 1700, 1970, 2024, 2262} {
		table := [][]any{nil}
		for range 40 {
			table = append(table, on(time.Date(year, 1, 1, r.IntN(96)-48, 0, 0, -1000*r.IntN(2), time.UTC)))
		}
		for _, x := range []E{a, a.Cast(entry.DateTimeType(entry.Nanos)), a.Cast(entry.StringType), a.InZone("Asia/Tokyo")} {
			for _, e := range []E{x.Year(), x.Week(), x.Weekday(), x.StartOf(expr.Hour), x.StartOf(expr.Week), x.StartOf(expr.Year)} {
				checkIndependent(t, &arena, e, table, 0)
			}
		}
	}
}
