package expr_test

import (
	"testing"
	"time"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

func TestTimestampScalesDoNotAffectEachOther(t *testing.T) {
	micros := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
	nanos := micros.Add(time.Nanosecond)
	for name, x := range map[string]struct {
		e     expr.Expr
		table [][]any
	}{
		"range":     {a.AddPeriods(300, expr.Year), [][]any{on(micros), on(nanos)}},
		"precision": {a.Add(b), [][]any{on(micros, time.Nanosecond), on(nanos, time.Nanosecond)}},
		"items":     {expr.List(a, b).At(c).AddPeriods(300, expr.Year), [][]any{on(micros, nanos, 0), on(micros, nanos, 1)}},
	} {
		t.Run(name, func(t *testing.T) { checkIndependent(t, new(rows.Arena), x.e, x.table, 0) })
	}
}
