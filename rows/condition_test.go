package rows_test

import (
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func TestMayMatch(t *testing.T) {
	n := func(i int) entry.Value { return entry.Int("", i).Value }
	summaries := []rows.Summary{
		{},
		{OnlyNulls: true},
		{Min: n(1), Max: n(5), NoNulls: true},
		{Min: n(5)},
		{Min: n(6), Max: n(9)},
		rows.SummaryOf(n(4)),
		rows.SummaryOf(entry.String("", "x").Value),
	}
	for test, want := range map[rows.Test]string{
		rows.OneOf: "y-yy--y", rows.Below: "y-y--yy", rows.AtMost: "y-yy-yy", rows.AtLeast: "y-yyy-y",
		rows.Above: "y--yy-y", rows.IsNull: "yy-yy--", rows.NotNull: "y-yyyyy",
	} {
		c := rows.Condition{Column: "n", Test: test, Values: []entry.Value{n(5)}}
		for i, s := range summaries {
			if got := c.MayMatch(s); got != (want[i] == 'y') {
				t.Errorf("%s in %+v: %t", c, s, got)
			}
		}
	}
}
