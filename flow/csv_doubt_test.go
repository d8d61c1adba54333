package flow_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/transformer"
)

func TestUsingAnAmbiguousColumnAsANumberOrDateSaysWhy(t *testing.T) {
	f := func() flow.Flow { return csvFlow("Day;n;note\n01/02/2024;1,234;x\n") }
	const number = `column "n" stays text: the decimal mark is not known; use DecimalPoint or DecimalComma`
	const date = `column "Day" stays text: the order of day and month is not known; use DayFirst or MonthFirst`
	n, day := expr.Col("n"), expr.Col("day")
	for name, test := range map[string]struct {
		flow flow.Flow
		want string
	}{
		"arithmetic":     {f().With("m", n.Mul(2)), number},
		"comparison":     {f().Filter(n.Gt(2)), number},
		"sum":            {f().GroupBy("note").Aggregate(n.Sum()), number},
		"after renaming": {f().Rename("n", "m").With("m", expr.Col("m").Mul(2)), number},
		"cast":           {f().With("m", n.Cast(entry.Float64Type)), number},
		"cast of dates":  {f().Rows(transformer.Cast(map[string]entry.Type{"day": entry.DateType})), date},
		"part of a date": {f().With("y", day.Year()), date},
	} {
		if got := csvOrError(t, test.flow); !strings.HasSuffix(got, "; "+test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if got := csvOrError(t, f().With("m", expr.Col("note").Mul(2))); strings.Contains(got, "stays text") {
		t.Errorf("another column's mistake gives %q", got)
	}
}
