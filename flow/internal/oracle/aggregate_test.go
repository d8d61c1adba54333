package oracle_test

import (
	"fmt"

	"github.com/rowmill/rowmill/expr"
)

// A scope writes SQL over a group or a frame.
type scope struct {
	// over follows a call for which the rows' order does not matter.
	over string
	// values is the array of a term's values, in order.
	values func(sql string) string
	// partial means that a row may be in no frame. PostgreSQL then does not compute its argument,
	// and Rowmill does, so the argument must be one that cannot fail.
	partial bool
}

var wholeGroup = scope{values: func(sql string) string { return "array_agg(" + sql + " ORDER BY ord)" }}

func (s scope) call(name string, t term) string { return name + "(" + t.sql + ")" + s.over }

func (s scope) present(t term) string { return "(array_remove(" + s.values(t.sql) + ", NULL))" }

// An aggregate is one as each side has it. Its kind and final are as in a [column].
type aggregate struct {
	function expr.Aggregate
	sql      string
	kind     *kind
	final    bool
}

type aggregateMaker func(*generator, relation, scope) aggregate

// over makes an aggregate of a random term of one of the kinds.
func over(choices []*kind, build func(t term, k *kind, s scope) aggregate) aggregateMaker {
	return func(g *generator, r relation, s scope) aggregate {
		k := pick(g, choices...)
		if s.partial {
			return build(g.leaf(r, k), k, s)
		}
		return build(g.term(r, k, g.IntN(2)), k, s)
	}
}

func extreme(f func(expr.Expr) expr.Aggregate, name, ofBools string) aggregateMaker {
	return over(kinds, func(t term, k *kind, s scope) aggregate {
		if k == boolean {
			return aggregate{f(t.Expr), s.call(ofBools, t), k, false}
		}
		return aggregate{f(t.Expr), s.call(name, t), k, false}
	})
}

func ofFloats(f func(expr.Expr) expr.Aggregate, name string) aggregateMaker {
	return over([]*kind{float}, func(t term, _ *kind, s scope) aggregate {
		t = tame(t)
		return aggregate{f(t.Expr), s.call(name, t), float, true}
	})
}

// framedAggregates work over groups and over windows.
var framedAggregates = []aggregateMaker{
	func(_ *generator, _ relation, s scope) aggregate {
		return aggregate{expr.Count(), "count(*)" + s.over, integer, false}
	},
	over(kinds, func(t term, _ *kind, s scope) aggregate {
		return aggregate{t.Count(), s.call("count", t), integer, false}
	}),
	over([]*kind{integer, decimal}, func(t term, k *kind, s scope) aggregate {
		return aggregate{t.Sum(), k.cast(s.call("sum", t)), k, false}
	}),
	over([]*kind{integer}, func(t term, _ *kind, s scope) aggregate {
		return aggregate{t.Mean(), float.cast(s.call("avg", t)), float, true}
	}),
	over([]*kind{decimal}, func(t term, _ *kind, s scope) aggregate {
		sql := fmt.Sprintf("((%s)::numeric(99,50) / nullif(%s, 0))::numeric(38,16)", s.call("sum", t), s.call("count", t))
		return aggregate{t.Mean(), sql, decimal, true}
	}),
	ofFloats(expr.Expr.Sum, "sum"),
	ofFloats(expr.Expr.Mean, "avg"),
	ofFloats(expr.Expr.StdDev, "stddev_samp"),
	ofFloats(expr.Expr.Variance, "var_samp"),
	extreme(expr.Expr.Min, "min", "bool_and"),
	extreme(expr.Expr.Max, "max", "bool_or"),
	over(kinds, func(t term, k *kind, s scope) aggregate {
		return aggregate{t.First(), s.present(t) + "[1]", k, false}
	}),
	over(kinds, func(t term, k *kind, s scope) aggregate {
		return aggregate{t.Last(), fmt.Sprintf("%s[cardinality(%[1]s)]", s.present(t)), k, false}
	}),
}

// groupAggregates work over groups alone.
var groupAggregates = []aggregateMaker{
	over(kinds, func(t term, _ *kind, _ scope) aggregate {
		return aggregate{t.CountDistinct(), "count(DISTINCT " + t.sql + ")", integer, false}
	}),
	over([]*kind{integer}, func(t term, k *kind, s scope) aggregate {
		return aggregate{t.Collect(), "nullif(" + s.present(t) + ", '{}')", k, true}
	}),
	func(g *generator, r relation, s scope) aggregate {
		own := r.of(integer)
		if len(own) == 0 { // an aggregate of no column would belong to the subquery
			return framedAggregates[0](g, r, s)
		}
		t := pick(g, own...).term()
		sql := "(SELECT array_agg(v ORDER BY at) FROM (SELECT v, min(at) AS at FROM unnest(%s) WITH ORDINALITY AS u(v, at) GROUP BY v))"
		return aggregate{t.CollectDistinct(), fmt.Sprintf(sql, s.present(t)), integer, true}
	},
	over([]*kind{text}, func(t term, k *kind, _ scope) aggregate {
		return aggregate{t.StringJoin("; "), "string_agg(" + t.sql + ", '; ' ORDER BY ord)", k, false}
	}),
	func(g *generator, r relation, _ scope) aggregate {
		t, q := g.term(r, integer, 1), pick(g, 0, 0.1, 0.25, 0.5, 1)
		sql := fmt.Sprintf("percentile_cont(%v) WITHIN GROUP (ORDER BY %s %% 1000000)", q, t.sql)
		return aggregate{t.Mod(1_000_000).Quantile(q), sql, float, true}
	},
}
