package oracle_test

import (
	"fmt"
	"math"
	"slices"

	"github.com/rowmill/rowmill/expr"
)

// A term is one expression, as each side has it.
type term struct {
	expr.Expr
	sql string
}

func (c column) term() term { return term{expr.Col(c.name), c.name} }

// A rule makes a term of one kind from terms of others. Its SQL is a format of theirs.
type rule struct {
	result   *kind
	operands []*kind
	sql      string
	build    func(operands []expr.Expr) expr.Expr
}

func unary(result, of *kind, sql string, f func(expr.Expr) expr.Expr) rule {
	return rule{result, []*kind{of}, sql, func(e []expr.Expr) expr.Expr { return f(e[0]) }}
}

func binary(result, left, right *kind, sql string, f func(expr.Expr, any) expr.Expr) rule {
	return rule{result, []*kind{left, right}, sql, func(e []expr.Expr) expr.Expr { return f(e[0], e[1]) }}
}

func castTo(result, of *kind) rule {
	return unary(result, of, "%s", func(e expr.Expr) expr.Expr { return e.Cast(result.typ) })
}

func cents(e expr.Expr) expr.Expr { return e.Round(2).Cast(decimal.typ) }

var rules = slices.Concat(
	[]rule{
		binary(integer, integer, integer, "%s / %s", expr.Expr.IntDiv),
		binary(integer, integer, integer, "%s %% %s", expr.Expr.Mod),
		binary(decimal, decimal, decimal, "%s %% %s", expr.Expr.Mod),
		binary(integer, integer, integer, "%s * %s", expr.Expr.Mul),
		binary(float, float, float, "%s * %s", expr.Expr.Mul),
		binary(float, float, integer, "%s * %s", expr.Expr.Mul),
		binary(float, float, float, "%s / %s", expr.Expr.Div),
		binary(float, integer, integer, "%s::float8 / %s", expr.Expr.Div),
		binary(decimal, decimal, integer, "%s * %s", expr.Expr.Mul),
		binary(decimal, integer, decimal, "%s - %s", expr.Expr.Sub),
		binary(decimal, decimal, decimal, "(%s * %s)::numeric(38,4)", func(x expr.Expr, y any) expr.Expr { return cents(x.Mul(y)) }),
		binary(decimal, decimal, decimal, "(%s::numeric(99,60) / %s)::numeric(38,16)", func(x expr.Expr, y any) expr.Expr { return cents(x.Div(y)) }),
		unary(decimal, decimal, "round(%s, 1)::numeric(38,1)", func(e expr.Expr) expr.Expr { return e.Round(1).Cast(decimal.typ) }),
		unary(integer, decimal, "floor(%s)", func(e expr.Expr) expr.Expr { return e.Floor().Cast(integer.typ) }),
		unary(integer, float, "ceil(%s)", func(e expr.Expr) expr.Expr { return e.Ceil().Cast(integer.typ) }),
		unary(float, float, "floor(%s)", expr.Expr.Floor),
		unary(float, float, "sqrt(%s)", expr.Expr.Sqrt),
		castTo(decimal, integer), castTo(text, integer), castTo(text, decimal), castTo(text, boolean), castTo(text, date),

		binary(boolean, boolean, boolean, "%s AND %s", func(x expr.Expr, y any) expr.Expr { return x.And(y) }),
		binary(boolean, boolean, boolean, "%s OR %s", func(x expr.Expr, y any) expr.Expr { return x.Or(y) }),
		unary(boolean, boolean, "NOT %s", expr.Expr.Not),
		unary(boolean, boolean, "%s IS TRUE", expr.Expr.IsTrue),
		unary(boolean, boolean, "%s IS FALSE", expr.Expr.IsFalse),
		binary(boolean, integer, decimal, "%s < %s", expr.Expr.Lt),
		binary(boolean, decimal, integer, "%s = %s", expr.Expr.Eq),

		unary(integer, text, "length(%s)", expr.Expr.Len),
		unary(integer, text, "octet_length(%s)", expr.Expr.ByteLen),
		unary(text, text, "lower(%s::text COLLATE pg_c_utf8)", expr.Expr.Lower),
		unary(text, text, "upper(%s::text COLLATE pg_c_utf8)", expr.Expr.Upper),
		unary(text, text, "reverse(%s)", expr.Expr.Reverse),
		unary(text, text, "md5(%s)", expr.Expr.MD5),
		binary(boolean, text, text, "starts_with(%s, %s)", expr.Expr.StartsWith),
		binary(boolean, text, text, "strpos(%s, %s) > 0", expr.Expr.Contains),
		unary(boolean, text, "%s LIKE '_%%b'", func(e expr.Expr) expr.Expr { return e.Like("_%b") }),
		binary(text, text, text, "concat(%s, %s)", func(x expr.Expr, y any) expr.Expr { return expr.Concat(x, y) }),
		{text, []*kind{text, text, text}, "replace(%s, %s, %s)", func(e []expr.Expr) expr.Expr { return e[0].Replace(e[1], e[2]) }},

		binary(date, date, integer, "%s + (%s %% 1000)::int", func(x expr.Expr, y any) expr.Expr { return x.Add(expr.Lit(y).Mod(1000)) }),
		binary(integer, date, date, "%s - %s", expr.Expr.Sub),
		unary(integer, date, "extract(year FROM %s)", expr.Expr.Year),
		unary(integer, date, "extract(month FROM %s)", expr.Expr.Month),
		unary(integer, date, "extract(week FROM %s)", expr.Expr.Week),
		unary(integer, date, "extract(doy FROM %s)", expr.Expr.YearDay),
	},
	slices.Concat(each([]*kind{integer, float, decimal}, rulesOfNumbers)...),
	slices.Concat(each(kinds, rulesOfAll)...),
)

func rulesOfNumbers(k *kind) []rule {
	return []rule{
		binary(k, k, k, "%s + %s", expr.Expr.Add),
		binary(k, k, k, "%s - %s", expr.Expr.Sub),
		unary(k, k, "- %s", expr.Expr.Neg),
		unary(k, k, "abs(%s)", expr.Expr.Abs),
	}
}

func rulesOfAll(k *kind) []rule {
	return []rule{
		binary(boolean, k, k, "%s = %s", expr.Expr.Eq),
		binary(boolean, k, k, "%s <> %s", expr.Expr.Ne),
		binary(boolean, k, k, "%s < %s", expr.Expr.Lt),
		binary(boolean, k, k, "%s <= %s", expr.Expr.Le),
		binary(boolean, k, k, "%s > %s", expr.Expr.Gt),
		binary(boolean, k, k, "%s >= %s", expr.Expr.Ge),
		binary(boolean, k, k, "%s IS DISTINCT FROM %s", expr.Expr.IsDistinctFrom),
		unary(boolean, k, "%s IS NULL", expr.Expr.IsNull),
		{boolean, []*kind{k, k, k}, "%s BETWEEN %s AND %s", func(e []expr.Expr) expr.Expr { return e[0].Between(e[1], e[2]) }},
		{boolean, []*kind{k, k, k}, "%s = ANY (ARRAY[%s, %s])", func(e []expr.Expr) expr.Expr { return e[0].In(e[1], e[2]) }},
		binary(k, k, k, "nullif(%s, %s)", expr.Expr.NullIf),
		binary(k, k, k, "coalesce(%s, %s)", func(x expr.Expr, y any) expr.Expr { return expr.Coalesce(x, y) }),
		binary(k, k, k, "greatest(%s, %s)", func(x expr.Expr, y any) expr.Expr { return expr.Greatest(x, y) }),
		binary(k, k, k, "least(%s, %s)", func(x expr.Expr, y any) expr.Expr { return expr.Least(x, y) }),
		{k, []*kind{boolean, k, k}, "CASE WHEN %s THEN %s ELSE %s END", func(e []expr.Expr) expr.Expr { return expr.When(e[0], e[1]).Else(e[2]) }},
	}
}

// term makes an expression of at most the given depth.
func (g *generator) term(r relation, k *kind, depth int) term {
	if depth == 0 || g.chance(20) {
		return g.leaf(r, k)
	}
	rule := pick(g, slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return r.result != k })...)
	operands := each(rule.operands, func(k *kind) term { return g.term(r, k, depth-1) })
	sql := fmt.Sprintf(rule.sql, each(operands, func(t term) any { return t.sql })...)
	return term{rule.build(each(operands, func(t term) expr.Expr { return t.Expr })), k.cast(sql)}
}

func (g *generator) leaf(r relation, k *kind) term {
	if own := r.of(k); len(own) > 0 && g.chance(75) {
		return pick(g, own...).term()
	}
	v, sql := g.sample(k, 15)
	literal := expr.Lit(v)
	if g.chance(10) {
		literal, sql = expr.Lit(nil).Cast(k.typ), k.cast("NULL")
	}
	return term{literal, "(SELECT " + sql + ")"} // which the planner does not fold, so it fails only for rows that reach it
}

func (r relation) of(k *kind) []column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return c.kind != k })
}

// tame sets large finite floats to null, so that the order in which they are added matters little.
func tame(t term) term {
	size := t.Abs()
	return term{
		expr.When(size.Lt(1000).Or(size.Ge(math.Inf(1))), t.Expr).Else(nil),
		fmt.Sprintf("(CASE WHEN abs(%s) < 1000 OR abs(%[1]s) >= 'Infinity' THEN %[1]s END)", t.sql),
	}
}
