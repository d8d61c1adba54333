package oracle_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

var operations []func(*generator, relation) step

func init() { // a join grows its other side, so the list refers to itself
	operations = append(operations, with, with, filter, project, sortBy, sortAndLimit, limit, offset, distinct, groupBy, groupBy, join, join, window, window)
}

// some picks up to n different columns.
func (g *generator) some(r relation, n int) []column {
	return each(g.Perm(len(r.columns))[:min(n, len(r.columns))], func(k int) column { return r.columns[k] })
}

func numbered(order string) string { return "row_number() OVER (ORDER BY " + order + ") AS ord" }

func with(g *generator, r relation) step {
	c := column{name: g.name("c"), kind: pick(g, kinds...)}
	t := g.term(r, c.kind, 3)
	return step{r.flow.With(c.name, t.Expr), fmt.Sprintf("SELECT *, %s AS %s FROM %s", t.sql, c.name, r.table), append(slices.Clone(r.columns), c)}
}

func filter(g *generator, r relation) step {
	t := g.term(r, boolean, 2) // IS TRUE keeps the planner from reordering its parts
	return step{r.flow.Filter(t.Expr), fmt.Sprintf("SELECT * FROM %s WHERE %s IS TRUE", r.table, t.sql), r.columns}
}

func project(g *generator, r relation) step {
	columns := g.some(r, 1+g.IntN(len(r.columns)))
	return step{r.flow.Select(names(columns)...), fmt.Sprintf("SELECT ord, %s FROM %s", list(columns), r.table), columns}
}

// orders makes n keys, and the SQL of each.
func (g *generator) orders(r relation, n, depth int) (orders []expr.Order, sql []string) {
	for range n {
		t := g.term(r, pick(g, kinds...), depth)
		order, text := t.Asc(), t.sql
		if g.chance(50) {
			order, text = t.Desc(), text+" DESC"
		}
		nulls := " NULLS LAST"
		if g.chance(30) {
			order, nulls = order.NullsFirst(), " NULLS FIRST"
		}
		orders, sql = append(orders, order), append(sql, text+nulls)
	}
	return orders, sql
}

func sortBy(g *generator, r relation) step {
	orders, sql := g.orders(r, 1+g.IntN(3), g.IntN(2))
	query := fmt.Sprintf("SELECT %s, %s FROM %s", numbered(strings.Join(sql, ", ")+", ord"), list(r.columns), r.table)
	return step{r.flow.SortBy(orders...), query, r.columns}
}

func sortAndLimit(g *generator, r relation) step {
	s, n := sortBy(g, r), 1+g.IntN(r.len+2)
	return step{s.flow.Limit(n), fmt.Sprintf("SELECT * FROM (%s) ORDER BY ord LIMIT %d", s.query, n), s.columns}
}

func limit(g *generator, r relation) step { return firstRows(r, g.IntN(r.len+3)) }

func firstRows(r relation, n int) step {
	return step{r.flow.Limit(n), fmt.Sprintf("SELECT * FROM %s ORDER BY ord LIMIT %d", r.table, n), r.columns}
}

func offset(g *generator, r relation) step {
	n := g.IntN(r.len/2 + 3)
	return step{r.flow.Offset(n), fmt.Sprintf("SELECT * FROM %s ORDER BY ord OFFSET %d", r.table, n), r.columns}
}

func distinct(g *generator, r relation) step {
	named := g.some(r, g.IntN(4))
	key := list(named)
	if key == "" {
		key = list(r.columns)
	}
	return step{r.flow.Distinct(names(named)...), fmt.Sprintf("SELECT DISTINCT ON (%s) * FROM %s ORDER BY %[1]s, ord", key, r.table), r.columns}
}

func groupBy(g *generator, r relation) step {
	key := g.some(r, g.IntN(4))
	columns, selected := slices.Clone(key), append([]string{"coalesce(min(ord), 0) AS ord"}, names(key)...)
	var aggregates []expr.Aggregate
	for range 1 + g.IntN(4) {
		a, c := pick(g, slices.Concat(framedAggregates, groupAggregates)...)(g, r, wholeGroup), g.name("c")
		aggregates, selected = append(aggregates, a.function.As(c)), append(selected, a.sql+" AS "+c)
		columns = append(columns, column{c, a.kind, a.final})
	}
	query := fmt.Sprintf("SELECT %s FROM %s", strings.Join(selected, ", "), r.table)
	if len(key) == 0 {
		return step{r.flow.Aggregate(aggregates...), query, columns}
	}
	return step{r.flow.GroupBy(names(key)...).Aggregate(aggregates...), query + " GROUP BY " + list(key), columns}
}

type joinKind struct {
	sql  string
	join func(flow.Flow, flow.Flow, flow.JoinKeys) flow.Flow
}

var joinKinds = []joinKind{
	{"INNER", flow.Flow.Join}, {"LEFT", flow.Flow.LeftJoin}, {"RIGHT", flow.Flow.RightJoin}, {"FULL", flow.Flow.FullJoin},
	{"EXISTS", flow.Flow.SemiJoin}, {"NOT EXISTS", flow.Flow.AntiJoin},
}

func join(g *generator, left relation) step {
	const mostPairs = 10_000
	right := g.grow(g.table(), pick(g, 0, 0, 1))
	if left.len*right.len > mostPairs {
		right = g.check(right, firstRows(right, mostPairs/left.len))
	}
	var own, others, conditions []string
	columns, selected := slices.Concat(left.columns, right.columns), names(slices.Concat(left.columns, right.columns))
	for _, c := range g.some(left, pick(g, 0, 1, 1, 1, 1, 2, 2)) {
		matches := right.of(c.kind)
		if c.kind == integer {
			matches = append(matches, right.of(decimal)...)
		}
		matches = slices.DeleteFunc(matches, func(m column) bool { return slices.Contains(others, m.name) || !slices.Contains(columns, m) })
		if len(matches) == 0 {
			continue
		}
		m := pick(g, matches...)
		if conditions = append(conditions, c.name+" = "+m.name); m.kind == c.kind && g.chance(40) { // one name, so one column
			k := slices.Index(columns, m)
			selected[slices.Index(columns, c)] = fmt.Sprintf("coalesce(%s, %s) AS %[1]s", c.name, m.name)
			columns, selected = slices.Delete(columns, k, k+1), slices.Delete(selected, k, k+1)
			right.flow, m.name = right.flow.Rename(m.name, c.name), c.name
		}
		own, others = append(own, c.name), append(others, m.name)
	}
	pairs := fmt.Sprintf("SELECT %s, %s FROM %s l", numbered("l.ord, r.ord"), strings.Join(selected, ", "), left.table)
	if len(own) == 0 {
		return step{left.flow.CrossJoin(right.flow), fmt.Sprintf("%s CROSS JOIN %s r", pairs, right.table), columns}
	}
	kind, condition := pick(g, joinKinds...), strings.Join(conditions, " AND ")
	joined := kind.join(left.flow, right.flow, flow.On(own...).Equals(others...))
	if strings.HasSuffix(kind.sql, "EXISTS") {
		return step{joined, fmt.Sprintf("SELECT * FROM %s WHERE %s (SELECT FROM %s WHERE %s)", left.table, kind.sql, right.table, condition), left.columns}
	}
	return step{joined, fmt.Sprintf("%s %s JOIN %s r ON %s", pairs, kind.sql, right.table, condition), columns}
}
