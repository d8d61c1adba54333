package expr

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// Cast converts e to another type. A value that the type cannot hold exactly fails its row, so
// round a number or truncate a timestamp first. Text is parsed, and raw JSON is read into lists,
// maps and structs.
func (e Expr) Cast(to entry.Type) Expr {
	return castTo(to).of(e).unless(cast.Check(entry.NullType, to))
}

func castTo(to entry.Type) function {
	return function{name: "cast<" + to.String() + ">", result: to, whole: true, plan: func(args []operand) (plan, error) {
		return plan{out: to, run: func(c *call) rows.Column { return c.cast(0, to) }}, cast.Check(args[0].Type, to)
	}}
}

// castAll casts the bound operands of self.
func castAll(self Expr, args []*node, to entry.Type) ([]*node, error) {
	out := slices.Clone(args)
	for k, arg := range args {
		if arg.typ.Kind == entry.KindNull || arg.typ.Equal(to) {
			continue
		}
		var err error
		if out[k], err = castTo(to).bind(self, rows.Schema{}, args[k:k+1]); err != nil {
			return nil, err
		}
		if arg.constant != nil {
			out[k] = fold(out[k])
		}
	}
	return out, nil
}

// TryCast is like [Expr.Cast], and gives null for a value that cannot be converted.
func (e Expr) TryCast(to entry.Type) Expr {
	return function{name: "try_cast<" + to.String() + ">", result: to, whole: true, plan: func([]operand) (plan, error) {
		return plan{out: to, run: func(c *call) rows.Column { return cast.Column(c.arena, &c.args[0], to, nil) }}, nil
	}}.of(e).unless(cast.Check(entry.NullType, to))
}

// ToJSON writes e as JSON. Unlike a cast, which parses text, it makes a JSON string of it.
func (e Expr) ToJSON() Expr {
	return function{name: "to_json", result: entry.JSONType, whole: true, plan: func([]operand) (plan, error) {
		return plan{out: entry.JSONType, run: func(c *call) rows.Column { return format.JSON(c.arena, &c.args[0], c.failing) }}, nil
	}}.of(e)
}
