package oracle_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

// A clause is one window in SQL, where ties have no order unless ord settles them.
type clause struct {
	peers, settled string // PARTITION BY and ORDER BY
	frame          string // or "" for the default
	partial        bool
}

func (w clause) scope() scope {
	if w.frame != "" {
		over := " OVER (" + w.settled + w.frame + ")"
		return scope{over, func(sql string) string { return "array_agg(" + sql + ")" + over }, w.partial}
	}
	return scope{over: " OVER (" + w.peers + ")", values: func(sql string) string {
		const whole = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
		return fmt.Sprintf("(array_agg(%s) OVER (%s %s))[1:count(*) OVER (%s)]", sql, w.settled, whole, w.peers)
	}}
}

func (g *generator) clause(r relation) (flow.Window, clause) {
	key := g.some(r, g.IntN(3))
	orders, sql := g.orders(r, g.IntN(3), 0)
	over, w := flow.Over(names(key)...).OrderBy(orders...), clause{}
	if len(key) > 0 {
		w.peers = "PARTITION BY " + list(key)
	}
	if w.settled = w.peers + " ORDER BY " + strings.Join(append(sql, "ord"), ", "); len(sql) > 0 {
		w.peers += " ORDER BY " + strings.Join(sql, ", ")
	}
	reaches := []int{0, 0, 1, 2, 5, 30, -1, -3, flow.Unbounded, flow.Unbounded}
	if preceding, following := pick(g, reaches...), pick(g, reaches...); g.chance(70) && preceding >= -following {
		over, w.partial = over.Rows(preceding, following), preceding < 0 || following < 0
		w.frame = fmt.Sprintf(" ROWS BETWEEN %s AND %s", reach(preceding, "PRECEDING", "FOLLOWING"), reach(following, "FOLLOWING", "PRECEDING"))
	}
	return over, w
}

func reach(n int, way, otherWay string) string {
	if n == flow.Unbounded {
		return "UNBOUNDED " + way
	} else if n < 0 {
		return fmt.Sprint(-n, " ", otherWay)
	}
	return fmt.Sprint(n, " ", way)
}

func (g *generator) analytic(r relation, w clause) (expr.Analytic, string, *kind) {
	k, n := pick(g, kinds...), pick(g, 0, 1, 1, 2, 7, 60, -1)
	t, fallback := g.leaf(r, k), g.leaf(r, k)
	settled, peers, values := " OVER ("+w.settled+")", " OVER ("+w.peers+")", "("+w.scope().values(t.sql)+")"
	switch g.IntN(10) {
	case 0:
		return expr.RowNumber(), "row_number()" + settled, integer
	case 1:
		return expr.Rank(), "rank()" + peers, integer
	case 2:
		return expr.DenseRank(), "dense_rank()" + peers, integer
	case 3:
		return expr.PercentRank(), "percent_rank()" + peers, float
	case 4:
		return expr.NTile(n + 2), integer.cast(fmt.Sprintf("ntile(%d)%s", n+2, settled)), integer
	case 5:
		return t.Lag(n), fmt.Sprintf("lag(%s, %d)%s", t.sql, n, settled), k
	case 6, 7:
		return t.Lead(n).Default(fallback.Expr), fmt.Sprintf("lead(%s, %d, %s)%s", t.sql, n, fallback.sql, settled), k
	case 8:
		return t.FirstValue(), fmt.Sprintf("first_value(%s) OVER (%s%s)", t.sql, w.settled, w.frame), k
	}
	return t.LastValue(), fmt.Sprintf("%s[cardinality(%[1]s)]", values), k
}

func window(g *generator, r relation) step {
	over, w := g.clause(r)
	columns, selected := slices.Clone(r.columns), "*"
	var functions []expr.WindowFunction
	for range 1 + g.IntN(4) {
		c, sql := column{name: g.name("c")}, ""
		if g.chance(50) {
			var a expr.Analytic
			a, sql, c.kind = g.analytic(r, w)
			functions = append(functions, a.As(c.name))
		} else {
			a := pick(g, framedAggregates...)(g, r, w.scope())
			functions, sql, c.kind, c.final = append(functions, a.function.As(c.name)), a.sql, a.kind, a.final
		}
		columns, selected = append(columns, c), selected+", "+sql+" AS "+c.name
	}
	return step{r.flow.Window(over, functions...), "SELECT " + selected + " FROM " + r.table, columns}
}
