package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

var a, b, c = expr.Col("a"), expr.Col("b"), expr.Col("c")

// An example is an expression, the values of the columns a, b and c in one row, and the result:
// its type and its text, or "null", or "error: " and a part of the message.
type example struct {
	e    expr.Expr
	row  []any
	want string
}

func on(values ...any) []any { return values }

func typed(t entry.Type, text string) entry.Value {
	v, err := parse.Value([]byte(text), &t)
	if err != nil {
		panic(err)
	}
	return v
}

func dec(text string) entry.Value {
	_, fraction, _ := strings.Cut(text, ".")
	return typed(entry.DecimalType(38, uint8(len(fraction))), text)
}

func date(text string) entry.Value     { return typed(entry.DateType, text) }
func datetime(text string) entry.Value { return typed(entry.DateTimeType(entry.Micros), text) }
func raw(text string) entry.Value      { return typed(entry.JSONType, text) }
func oslo(text string) entry.Value {
	return typed(entry.TimestampType(entry.Micros, "Europe/Oslo"), text)
}

func rowOf(t testing.TB, values []any) rows.Row {
	t.Helper()
	var row rows.Row
	for k, value := range values {
		v, err := rows.ValueOf(value)
		if err != nil {
			t.Fatal(err)
		}
		row = row.With(entry.Entry{Name: string(rune('a' + k)), Value: v})
	}
	return row
}

func chunkOf(t testing.TB, list ...[]any) rows.Rows {
	t.Helper()
	var builder rows.Builder
	for _, values := range list {
		if err := builder.Append(rowOf(t, values)); err != nil {
			t.Fatal(err)
		}
	}
	return builder.Rows()
}

// outcomes evaluates e and describes each row's result as an example does.
func outcomes(e expr.Expr, in rows.Schema, chunk rows.Rows) []string {
	out := make([]string, chunk.Len())
	bound, err := e.Bind(in)
	if err != nil {
		for i := range out {
			out[i] = "error: " + err.Error()
		}
		return out
	}
	result := bound.Eval(chunk, func(row int, err error) bool {
		out[row] += "error: " + err.Error()
		return true
	})
	if want := bound.Type(); !strings.Contains(want.String(), "any") && !want.Equal(result.Type) || result.Len != chunk.Len() {
		panic(fmt.Sprintf("%v: got %d of %v, promised %d of %v", e, result.Len, result.Type, chunk.Len(), want))
	}
	for i := range out {
		switch v := result.Value(i); {
		case !v.IsNull() && out[i] != "":
			panic(fmt.Sprintf("%v: row %d failed, but is %v", e, i, v))
		case !v.IsNull():
			out[i] = v.Kind().String() + " " + v.String()
		case out[i] == "":
			out[i] = "null"
		}
	}
	return out
}

// check runs each example bound to its columns' types, and again with those left open and other rows around it.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, x := range examples {
		verify := func(how, got string) {
			t.Helper()
			part, isError := strings.CutPrefix(x.want, "error: ")
			if got != x.want && (!isError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
				t.Errorf("%v on %v, %s:\n got %s\nwant %s", x.e, x.row, how, got, x.want)
			}
		}
		alone := chunkOf(t, x.row)
		verify("alone", outcomes(x.e, alone.Schema(), alone)[0])
		verify("among nulls", outcomes(x.e, rows.OpenSchema(), chunkOf(t, nil, x.row, x.row))[1])
		verify("among other types", outcomes(x.e, rows.OpenSchema(), chunkOf(t, on(1, "x", 2.5), x.row, on("y", 0.5, true), nil))[1])
	}
}
