package expr

import (
	"math"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// Between is low <= e and e <= high.
func (e Expr) Between(low, high any) Expr {
	return derivedSharing(1, "between", func(x []Expr) Expr { return x[0].Ge(x[1]).And(x[0].Le(x[2])) }, e, low, high)
}

// In is true if e equals one of the values, and otherwise null if one of them is, as in SQL.
// A lone Go slice stands for its items.
func (e Expr) In(values ...any) Expr {
	if len(values) == 1 {
		if v, ok := goValue(values[0]); ok && v.Kind() == entry.KindList {
			values = operandsOf(v.Items())
		} else if ok && isNilSlice(values[0]) {
			values = nil
		}
	}
	if constants, ok := manyAlike(values); ok {
		return inSet(constants).of(e, listValue(constants))
	}
	return derived("in", func(x []Expr) Expr { return equalsAny(x[0], operandsOf(x[1:])) }, prepend(e, values)...)
}

func goValue(operand any) (entry.Value, bool) {
	switch operand.(type) {
	case Expr, Case:
		return entry.Value{}, false
	}
	v, err := rows.ValueOf(operand)
	return v, err == nil
}

func isNilSlice(v any) bool {
	own := reflect.ValueOf(v)
	return own.Kind() == reflect.Slice && own.IsNil()
}

func equalsAny(e Expr, values []any) Expr {
	tests := make([]any, len(values))
	for k, v := range values {
		tests[k] = e.Eq(v)
	}
	return Or(false, tests...)
}

// manyAlike returns the values if they are all strings or all integers, and enough for a set to pay.
func manyAlike(values []any) ([]entry.Value, bool) {
	const few = 8
	constants := make([]entry.Value, len(values))
	for k, value := range values {
		v, ok := goValue(value)
		if v.Kind().IsSigned() {
			v = entry.Int("", v.Int()).Value
		}
		constants[k] = v
		if kind := v.Kind(); !ok || kind != constants[0].Kind() || kind != entry.KindString && kind != entry.KindInt64 {
			return nil, false
		}
	}
	return constants, len(values) > few
}

func inSet(constants []entry.Value) function {
	texts, ints := map[string]bool{}, map[int64]bool{}
	lookUp := map1("in", func(n int64) bool { return ints[n] })
	if constants[0].Kind() == entry.KindString {
		lookUp = map1("in", func(s string) bool { return texts[s] })
	}
	for _, v := range constants {
		texts[v.Text()], ints[v.Int()] = true, true
	}
	return function{name: "in", result: entry.BoolType, plan: func(args []operand) (plan, error) {
		if widen(args[0].Type).Kind == constants[0].Kind() {
			return lookUp.plan(args)
		}
		const name = "value" // other types are compared one by one, by the rules of Eq
		bound, err := equalsAny(Col(name), operandsOf(constants)).Bind(rows.NewSchema(entry.Field{Name: name, Type: args[0].Type}))
		return plan{out: entry.BoolType, run: func(c *call) rows.Column {
			return bound.Eval(rows.New(c.arena, c.n, []string{name}, c.args[:1]), c.failing)
		}}, err
	}}
}

// IsDistinctFrom is like [Expr.Ne], but takes null for a value like any other. It is never null.
func (e Expr) IsDistinctFrom(other any) Expr {
	return derived("is_distinct_from", func(x []Expr) Expr {
		return Coalesce(x[0].Ne(x[1]), x[0].IsNotNull().Or(x[1].IsNotNull()))
	}, e, other)
}

// IsTrue is a condition with null taken for false.
func (e Expr) IsTrue() Expr { return truthTest("is true", true, e) }

// IsFalse is true if a condition is false, and false if it is true or null.
func (e Expr) IsFalse() Expr { return truthTest("is false", false, e) }

func truthTest(name string, want bool, e Expr) Expr {
	return logical(formPostfix, name, func(f *frame, args []*node, active rows.Bitmap) (yes, no rows.Bitmap) {
		if yes, no = f.truth(args[0], active); !want {
			yes = no
		}
		return yes, f.andNot(nil, yes)
	}, e)
}

// Exists is true if the row has the named key, even with a null. It is never null.
func Exists(column string) Expr {
	return newExpr(formCall, "exists", func(_ Expr, in rows.Schema, _ []*node) (*node, error) {
		column := in.Resolve(column)
		return fromChunk(entry.BoolType, func(chunk rows.Rows) rows.Column {
			shapes, k := chunk.Shapes(), int32(chunk.Schema().Index(column))
			has, flags := make([]byte, len(shapes.Lists)), rows.Alloc[byte](chunk.Arena(), chunk.Len())
			for s, keys := range shapes.Lists {
				has[s] = kernel.Bit(slices.Contains(keys, k))
			}
			for i := range flags {
				flags[i] = has[shapes.At(i)]
			}
			return kernel.Bools(kernel.Pack(chunk.Arena(), flags), len(flags))
		}), nil
	}, Col(column))
}

// Kind is the name of a value's [entry.Kind], such as "int64" or "string".
func (e Expr) Kind() Expr {
	return map1("kind", func(v entry.Value) string { return v.Kind().String() }).of(e)
}

// IsNumeric is true for a number, and for text that spells one.
func (e Expr) IsNumeric() Expr {
	return map1("is_numeric", func(v entry.Value) bool {
		var n parse.Numeral
		return v.Kind().IsNumber() || v.Kind() == entry.KindString && n.Scan([]byte(v.Text()))
	}).of(e)
}

// IsNaN is true for the float that is not a number.
func (e Expr) IsNaN() Expr { return map1("is_nan", math.IsNaN).of(e) }

// IsEven is true for a multiple of two.
func (e Expr) IsEven() Expr { return map1("is_even", func(n int64) bool { return n&1 == 0 }).of(e) }

// IsOdd is true for any other whole number.
func (e Expr) IsOdd() Expr { return map1("is_odd", func(n int64) bool { return n&1 != 0 }).of(e) }

// IsEmpty is true if [Expr.Len] is zero.
func (e Expr) IsEmpty() Expr {
	return derived("is_empty", func(x []Expr) Expr { return x[0].Len().Eq(0) }, e)
}

// IsUTF8 is true for bytes that are valid text.
func (e Expr) IsUTF8() Expr {
	return map1("is_utf8", func(b content) bool { return utf8.ValidString(string(b)) }).of(e)
}
