package expr_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

func orders(n int) rows.Rows {
	r := rand.New(rand.NewPCG(1, 1))
	var builder rows.Builder
	for range n {
		price, quantity := float64(r.IntN(2000))/100, 1+r.IntN(9)
		_ = builder.Append(rows.NewRow(
			entry.String("status", pick(r, "paid", "pending", "refunded", "new")),
			entry.String("email", "User"+strconv.Itoa(r.IntN(1e6))+"@example.com"),
			entry.Float("price", price),
			entry.Int("quantity", quantity),
			pick(r, entry.Float("mixed", price), entry.Int("mixed", quantity)),
			entry.Timestamp("at", time.Unix(r.Int64N(2e9), 0).UTC()),
			entry.JSON("doc", `{"id":7,"address":{"city":"Oslo","zip":"0150"},"tags":[3,1,2]}`),
		))
	}
	chunk := builder.Rows()
	return chunk.With("exact", cast.Column(nil, new(chunk.ColumnOrNull("price")), entry.DecimalType(10, 2), nil))
}

func BenchmarkEval(b *testing.B) {
	status, email, price, quantity := expr.Col("status"), expr.Col("email"), expr.Col("price"), expr.Col("quantity")
	mixed, exact, at, doc := expr.Col("mixed"), expr.Col("exact"), expr.Col("at"), expr.Col("doc")
	var arena rows.Arena
	chunk := inArena(&arena, orders(8192))
	for _, e := range []expr.Expr{
		status.Eq("paid").And(price.Gt(10)).As("filter"),
		price.Mul(quantity).As("product"),
		mixed.Gt(10).As("mixed filter"),
		mixed.Mul(quantity).As("mixed product"),
		exact.Mul(quantity).Add(0.5).As("decimal"),
		quantity.Cast(entry.StringType).As("cast"),
		expr.When(price.Gt(10), price).Else(0).As("when"),
		expr.When(price.Gt(10), "high").Else(status).As("when text"),
		status.In("paid", "new").As("in"),
		price.Round(1).As("round"),
		email.Lower().As("lower"),
		email.After("@").As("after"),
		expr.Concat(status, ":", email).As("concat"),
		email.Like("%9@%").As("like"),
		email.Find(`\d+`, 0).As("regexp"),
		at.Year().As("year"),
		at.StartOf(expr.Day).As("start of day"),
		doc.Get("address.city").As("json path"),
		doc.Get("tags").Sorted().As("list sort"),
		email.Split(".").Sorted().As("typed list sort"),
		expr.Hash(email, quantity).As("hash"),
		expr.Func(strings.TrimSpace, email).As("func"),
	} {
		b.Run(e.Name(), func(b *testing.B) {
			bound, err := e.Bind(chunk.Schema())
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				bound.Eval(chunk, func(_ int, err error) bool {
					b.Fatal(err)
					return false
				})
				arena.Reset()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*chunk.Len()), "ns/row")
		})
	}
}
