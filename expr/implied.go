package expr

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/order"
	"github.com/rowmill/rowmill/rows"
)

// Conditions returns simple conditions that every row meets for which [Bound.Match] is true.
// They come from the operands of And up to the first that may fail a row, so leaving out the rows
// that do not meet them hides no failure.
func (b Bound) Conditions() (conditions []rows.Condition) {
	for _, conjunct := range b.conjuncts {
		if conjunct.mayFail() {
			break
		}
		conditions = append(conditions, conjunct.conditions()...)
	}
	return conditions
}

// MayFail is false only if the expression has no effect and fails no row,
// other than by comparing a value in a column of type any with one of another type.
func (b Bound) MayFail() bool { return b.root.mayFail() }

// operator returns the name of what n computes, unless that is a column, a constant or impure.
func (n *node) operator() string {
	if e := n.source; n.constant == nil && e.form != formColumn && e.form != formLiteral && !e.impure {
		return e.text
	}
	return ""
}

func (n *node) isColumn() bool { return n.source.form == formColumn }

// joinedBy returns the operands of a run of And or of Or, however it is nested.
func (n *node) joinedBy(operator string) (operands []*node) {
	if n.operator() != operator {
		return []*node{n}
	}
	for _, arg := range n.args {
		operands = append(operands, arg.joinedBy(operator)...)
	}
	return operands
}

func (n *node) mayFail() bool {
	switch n.operator() {
	case "and", "or", "not ", "is null", "is not null", "is true", "is false":
	case "=", "<>", "<", "<=", ">", ">=", "between", "in":
		if slices.ContainsFunc(n.args[1:], func(arg *node) bool { return !surelyComparable(n.args[0], arg) }) {
			return true
		}
	default:
		return n.constant == nil && !n.isColumn()
	}
	return slices.ContainsFunc(n.args, (*node).mayFail)
}

// surelyComparable reports whether two operands are compared without a cast that a value could fail.
func surelyComparable(x, y *node) bool {
	if x.constant != nil {
		x, y = y, x
	}
	if x.typ.Kind == entry.KindAny || y.typ.Kind == entry.KindAny {
		return true
	}
	others := []operand{{Type: y.typ}}
	if y.constant != nil {
		others = nil
		for _, v := range y.constants() {
			others = append(others, operand{Type: v.Type(), constant: v})
		}
	}
	return !x.typ.Kind.IsNested() && !slices.ContainsFunc(others, func(other operand) bool {
		s, t, ok := comparedAs(operand{Type: x.typ}, other)
		return !ok || s.Kind != widen(x.typ).Kind || y.constant == nil && t.Kind != widen(y.typ).Kind
	})
}

// constants returns a constant, or the items of one that is a list, as In holds many. It leaves out nulls.
func (n *node) constants() []entry.Value {
	values := []entry.Value{n.constant.Value(0)}
	if values[0].Kind() == entry.KindList {
		values = slices.Clone(values[0].Items())
	}
	return slices.DeleteFunc(values, entry.Value.IsNull)
}

// tests gives the test of a comparison's left operand, and that of its right.
var tests = map[string][2]rows.Test{
	"=":  {rows.OneOf, rows.OneOf},
	"<":  {rows.Below, rows.Above},
	"<=": {rows.AtMost, rows.AtLeast},
	">=": {rows.AtLeast, rows.AtMost},
	">":  {rows.Above, rows.Below},
}

func (n *node) conditions() []rows.Condition {
	truth := func(b bool) *node { return constant(rows.ColumnOf(nil, []entry.Value{entry.Bool("", b).Value})) }
	operator := n.operator()
	if test, ok := tests[operator]; ok {
		return append(n.args[0].tested(test[0], n.args[1]), n.args[1].tested(test[1], n.args[0])...)
	}
	switch operator {
	case "between":
		return append(n.args[0].tested(rows.AtLeast, n.args[1]), n.args[0].tested(rows.AtMost, n.args[2])...)
	case "in":
		return n.args[0].testedAgainst(rows.OneOf, n.args[1:])
	case "is null":
		return n.args[0].testedAgainst(rows.IsNull, nil)
	case "is not null":
		return n.args[0].testedAgainst(rows.NotNull, nil)
	case "is true":
		return n.args[0].conditions()
	case "not ", "is false":
		return n.args[0].tested(rows.OneOf, truth(false))
	case "or":
		return oneOfAll(n.joinedBy("or"))
	}
	return n.tested(rows.OneOf, truth(true))
}

// oneOfAll unites alternatives that each list values of the same column.
func oneOfAll(alternatives []*node) []rows.Condition {
	var united []rows.Condition
	for _, alternative := range alternatives {
		own := alternative.conditions()
		switch {
		case len(own) != 1 || own[0].Test != rows.OneOf || united != nil && own[0].Column != united[0].Column:
			return nil
		case united == nil:
			united = own
		default:
			united[0].Values = append(united[0].Values, own[0].Values...)
		}
	}
	return united
}

// tested returns the condition that compares n with one operand, if there is one.
func (n *node) tested(test rows.Test, other *node) []rows.Condition {
	if other.typ.Kind.IsNested() {
		return nil
	}
	return n.testedAgainst(test, []*node{other})
}

// testedAgainst returns a condition if n is a column, and the others are constants that its type holds.
func (n *node) testedAgainst(test rows.Test, others []*node) []rows.Condition {
	if !n.isColumn() || !isPlain(n.typ.Kind) {
		return nil
	}
	condition := rows.Condition{Column: n.column, Test: test}
	for _, other := range others {
		if other.constant == nil {
			return nil
		}
		for _, v := range other.constants() {
			v, ok := exactly(v, n.typ)
			if !ok {
				return nil
			}
			condition.Values = append(condition.Values, v)
		}
	}
	if condition.Values == nil && test != rows.IsNull && test != rows.NotNull {
		return nil
	}
	return []rows.Condition{condition}
}

func isPlain(k entry.Kind) bool { return !k.IsNested() && k != entry.KindJSON && k != entry.KindNull }

// exactly returns the value of type t that compares with such values just as v does.
func exactly(v entry.Value, t entry.Type) (entry.Value, bool) {
	if t.Kind == entry.KindAny || !isPlain(v.Kind()) {
		return v, isPlain(v.Kind())
	}
	_, as, _ := comparedAs(operand{Type: t}, operand{Type: v.Type(), constant: v})
	compared, err := cast.Value(v, as)
	if err != nil {
		return v, false
	}
	typed, err := cast.Value(compared, t)
	difference, ok := order.Compare(typed, compared)
	return typed, err == nil && ok && difference == 0
}
