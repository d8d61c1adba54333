// Package expr builds expressions over columns, and runs them a column at a time.
//
// An [Expr] is an immutable description, such as Col("price").Mul(Col("quantity")). Wherever a
// parameter has the type any, it is an operand: an Expr, or a Go value, which becomes a [Lit].
// A Go string is therefore text, never a column's name.
//
// Expressions follow SQL as PostgreSQL has it. Unless a function says otherwise, a null operand
// gives null. Overflow, division by zero and a cast that would lose something fail the row. What
// a row gives never depends on the rows beside it, even where a column's values differ in type.
package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// An Expr computes one value for each row. Mistakes in it are reported by [Expr.Bind].
type Expr struct {
	form   form
	text   string // the column's name, the literal, the operator or the function's name
	args   []Expr
	alias  string
	impure bool
	lambda bool // the last of args is only shown: the binder makes its own
	err    error
	binder binder
}

// A binder checks an expression whose operands are bound, and says how to run it.
type binder func(self Expr, in rows.Schema, args []*node) (*node, error)

// A form is the way in which an expression is written.
type form uint8

const (
	formCall form = iota
	formColumn
	formLiteral
	formInfix
	formPrefix
	formPostfix
)

// Col is the value of the named column. The name is taken whole: see [Expr.Get] for paths.
func Col(name string) Expr {
	return Expr{form: formColumn, text: name, binder: func(_ Expr, in rows.Schema, _ []*node) (*node, error) {
		name := in.Resolve(name)
		t, err := in.Type(name)
		n := fromChunk(t, func(chunk rows.Rows) rows.Column { return chunk.ColumnOrNull(name) })
		n.column = name
		return n, err
	}}
}

// Lit is a constant: nil, an [entry.Value], or any Go value that [rows.ValueOf] takes.
// An Expr is returned as it is.
func Lit(value any) Expr {
	switch e := value.(type) {
	case Expr:
		return e
	case Case:
		return e.Else(nil)
	}
	v, err := rows.ValueOf(value)
	if err != nil {
		return Expr{form: formLiteral, text: "literal", err: err}
	}
	return Expr{form: formLiteral, text: literalText(v), binder: func(Expr, rows.Schema, []*node) (*node, error) {
		return constant(rows.ColumnOf(nil, []entry.Value{v})), nil
	}}
}

func newExpr(form form, text string, b binder, operands ...any) Expr {
	args := make([]Expr, len(operands))
	for k, operand := range operands {
		args[k] = Lit(operand)
	}
	return Expr{form: form, text: text, args: args, binder: b}
}

func prepend(first any, others []any) []any { return append([]any{first}, others...) }

func operandsOf[T any](values []T) []any {
	operands := make([]any, len(values))
	for k, v := range values {
		operands[k] = v
	}
	return operands
}

// unless returns e with a mistake for Bind to report, if err is one.
func (e Expr) unless(err error) Expr {
	if e.err == nil {
		e.err = err
	}
	return e
}

func within(option string, n, low, high int) error {
	if n < low || n > high {
		return fmt.Errorf("%s must be from %d to %d, not %d", option, low, high, n)
	}
	return nil
}

// changing returns e marked as not pure.
func (e Expr) changing() Expr {
	e.impure = true
	return e
}

// As names the result, for operators that make a column of it.
func (e Expr) As(name string) Expr {
	e.alias = name
	return e
}

// Name returns the name given by [Expr.As], or else a column's own, or else the expression's text.
func (e Expr) Name() string {
	switch {
	case e.alias != "":
		return e.alias
	case e.form == formColumn:
		return e.text
	}
	return e.body()
}

// Columns returns the columns that e reads, each once, as they first appear.
func (e Expr) Columns() []string { return e.appendColumns(nil) }

func (e Expr) appendColumns(names []string) []string {
	if e.form == formColumn && !slices.Contains(names, e.text) {
		return append(names, e.text)
	}
	for _, arg := range e.args {
		names = arg.appendColumns(names)
	}
	return names
}

// Pure reports whether the result depends on the row alone: e calls no function of the user's,
// and uses neither chance nor the clock.
func (e Expr) Pure() bool {
	return !e.impure && !slices.ContainsFunc(e.args, func(arg Expr) bool { return !arg.Pure() })
}

// String shows e much as SQL would. It is the same in every run.
func (e Expr) String() string { return aliased(e.body(), e.alias) }

func aliased(body, alias string) string {
	if alias == "" {
		return body
	}
	return body + " as " + identifier(alias)
}

func (e Expr) body() string {
	args := make([]string, len(e.args))
	for k, arg := range e.args {
		if args[k] = arg.body(); e.form >= formInfix && arg.form >= formInfix {
			args[k] = "(" + args[k] + ")"
		}
	}
	switch e.form {
	case formColumn:
		return identifier(e.text)
	case formLiteral:
		return e.text
	case formInfix:
		return strings.Join(args, " "+e.text+" ")
	case formPrefix:
		return e.text + args[0]
	case formPostfix:
		return args[0] + " " + e.text
	}
	return e.text + "(" + strings.Join(args, ", ") + ")"
}

func identifier(name string) string {
	odd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || unicode.IsDigit(rune(name[0])) || strings.ContainsFunc(name, odd) ||
		slices.Contains([]string{"null", "true", "false"}, name) {
		return strconv.Quote(name)
	}
	return name
}

func literalText(v entry.Value) string {
	quoted := "'" + strings.ReplaceAll(valueText(v), "'", "''") + "'"
	switch kind := v.Kind(); {
	case kind == entry.KindNull:
		return "null"
	case kind == entry.KindString:
		return quoted
	case kind == entry.KindBool || kind.IsNumber():
		return v.String()
	default:
		return kind.String() + " " + quoted
	}
}

func valueText(v entry.Value) string {
	if v.Kind() == entry.KindString {
		return strings.Clone(v.Text())
	}
	return v.String()
}
