package expr

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// Cast converts e to another type. A value that the type cannot hold exactly fails its row, so
// round a number or truncate a timestamp first. Raw JSON is read into lists, maps and structs.
// Text is parsed if it is plainly written, as 1234.5 and 2027-01-31 are; for other spellings, see
// [Expr.ParseNumber] and [Expr.ParseTime].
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

// ParseNumber reads text whose decimal mark is point, "." or ",", as a type of number. The other
// mark, a space or an apostrophe may stand between groups of three digits, and spaces around the
// number. Anything else fails the row, so take a currency sign or a unit off first:
//
//	Col("price").Replace("€", "").ParseNumber(",", entry.DecimalType(12, 2)) // "1.234,50 €"
func (e Expr) ParseNumber(point string, to entry.Type) Expr {
	err := cast.Check(entry.StringType, to)
	if !to.Kind.IsNumber() {
		err = fmt.Errorf("cannot parse a number as %s", to)
	} else if point != "." && point != "," {
		err = fmt.Errorf(`the decimal mark is %q, and must be "." or ","`, point)
	}
	misspelt := fmt.Errorf("not a number with the decimal mark %q: %w", point, strconv.ErrSyntax)
	return try1("parse_number<"+to.String()+">", func(s string) (entry.Value, error) {
		text := bytes.TrimSpace([]byte(s))
		if len(text) > 1 && text[0] == '+' && text[1]-'0' <= 9 {
			text = text[1:]
		}
		plain, _, _ := parse.Respell(nil, text, point[0])
		if plain == nil {
			return entry.Value{}, misspelt
		}
		return parse.Value(plain, &to)
	}).giving(to).of(e, point).unless(err)
}

// ToJSON writes e as JSON. Unlike a cast, which parses text, it makes a JSON string of it.
func (e Expr) ToJSON() Expr {
	return function{name: "to_json", result: entry.JSONType, whole: true, plan: func([]operand) (plan, error) {
		return plan{out: entry.JSONType, run: func(c *call) rows.Column { return format.JSON(c.arena, &c.args[0], c.failing) }}, nil
	}}.of(e)
}
