package flow_test

import (
	"io"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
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

func TestAStrayValueIsNamedInTheReportAndWhereItsColumnIsUsed(t *testing.T) {
	late := strings.Repeat("31.01.2027,"+strings.Repeat("x", 200)+"\n", 6000) // more than the sample
	for text, want := range map[string]string{
		"2027-01-31,x\n2027-02-31,x\n2027-03-01,x\n": `"2027-02-31" at <reader>:3 does not fit among its dates`,
		"7,x\nNA,x\n2027-01-31,x\n2027-03-01,x\n":    `"7" at <reader>:2 does not fit among its dates`,
		"31/01/2027,x\n01/31/2027,x\n":               `"01/31/2027" at <reader>:3 does not fit among its dates`,
		late + "31.02.2027,x\nsoon,x\n":              `"31.02.2027" at <reader>:6002 does not fit among its dates`,
		"1,x\n2,x\nn/a,x\n":                          `"n/a" at <reader>:4 does not fit among its numbers`,
	} {
		want = `column "v" stays text: ` + want
		report, err := csvFlow("v,note\n" + text).Load(loader.CSVTo(io.Discard)).Run(t.Context())
		if err != nil || len(report.Notes) != 1 || !strings.HasPrefix(report.Notes[0], want) {
			t.Errorf("got the notes %q and %v, want %s", report.Notes, err, want)
		}
		_, err = csvFlow("v,note\n"+text).With("y", expr.Col("v").Year()).Fetch(t.Context())
		expect.Says(t, err, want)
	}
	for _, text := range []string{"1200\n7300\n0042\n", "a\nb\n2027-01-31\n"} {
		if report, err := csvFlow("v\n" + text).Load(loader.CSVTo(io.Discard)).Run(t.Context()); err != nil || report.Notes != nil {
			t.Errorf("%q: got the notes %q and %v", text, report.Notes, err)
		}
	}
}
