package expr

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

// Cast converts e to another type. A value that the type cannot hold exactly fails its row, so
// round a number or truncate a timestamp first. Text is parsed, and raw JSON is read into lists,
// maps and structs.
func (e Expr) Cast(to entry.Type) Expr {
	return castAs("cast", e, to, func(args []operand) (plan, error) {
		return plan{out: to, run: func(c *call) rows.Column { return c.cast(0, to) }}, cast.Check(args[0].Type, to)
	})
}

// TryCast is like [Expr.Cast], and gives null for a value that cannot be converted.
func (e Expr) TryCast(to entry.Type) Expr {
	return castAs("try_cast", e, to, func([]operand) (plan, error) {
		return plan{out: to, run: func(c *call) rows.Column {
			return cast.Column(c.arena, &c.args[0], to, func(int, error) bool { return true })
		}}, nil
	})
}

func castAs(name string, e Expr, to entry.Type, p planner) Expr {
	return function{name: name + "<" + to.String() + ">", result: to, plan: p}.of(e).unless(cast.Check(entry.NullType, to))
}

// unless returns e with a mistake for Bind to report, if err is one.
func (e Expr) unless(err error) Expr {
	if e.err == nil {
		e.err = err
	}
	return e
}
