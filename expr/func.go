package expr

import (
	"errors"
	"path"
	"reflect"
	"runtime"
	"time"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Func applies a Go function to each value of an operand, in the order of the rows:
//
//	expr.Func(url.QueryEscape, expr.Col("name"))
//
// Values convert as for [rows.Value] and [rows.ValueOf], and are f's to keep. A null gives null
// without a call. The result has type any, unless R is a plain bool, int, int64, float64, string
// or time.Duration.
func Func[A, R any](f func(A) R, a any) Expr {
	return userFunc(f, func(c *call) func(int) (R, error) {
		return call1(c, func(a A) (R, error) { return f(a), nil })
	}, a)
}

// FuncErr is like [Func]. An error from f fails the row.
func FuncErr[A, R any](f func(A) (R, error), a any) Expr {
	return userFunc(f, func(c *call) func(int) (R, error) { return call1(c, f) }, a)
}

// Func2 is like [Func], with two operands. For more, pass a [Struct] to a function of a Go struct.
func Func2[A, B, R any](f func(A, B) R, a, b any) Expr {
	return userFunc(f, func(c *call) func(int) (R, error) {
		return call2(c, func(a A, b B) (R, error) { return f(a, b), nil })
	}, a, b)
}

// Func2Err is like [Func2]. An error from f fails the row.
func Func2Err[A, B, R any](f func(A, B) (R, error), a, b any) Expr {
	return userFunc(f, func(c *call) func(int) (R, error) { return call2(c, f) }, a, b)
}

func call1[A, R any](c *call, f func(A) (R, error)) func(int) (R, error) {
	read := argument[A](c, 0)
	return func(i int) (out R, err error) {
		a, ok := read(i)
		if !ok {
			return out, errNull
		}
		return f(a)
	}
}

func call2[A, B, R any](c *call, f func(A, B) (R, error)) func(int) (R, error) {
	readA, readB := argument[A](c, 0), argument[B](c, 1)
	return func(i int) (out R, err error) {
		a, okA := readA(i)
		b, okB := readB(i)
		if !okA || !okB {
			return out, errNull
		}
		return f(a, b)
	}
}

// argument reads operand k as a Go value, and fails the rows in which it is not one.
func argument[T any](c *call, k int) func(row int) (T, bool) {
	column := c.args[k]
	if c.arena != nil && column.Type.Kind.Width() == 0 { // the arena will be used again
		column = rows.ConcatColumns(nil, c.args[k:k+1])
	}
	const name = "operand"
	values := rows.New(nil, column.Len, []string{name}, []rows.Column{column})
	return func(i int) (T, bool) {
		v, err := rows.Value[T](values.Row(kernel.Row(&column, i)), name)
		if err != nil {
			c.failOn(k, i, err)
		}
		return v, err == nil
	}
}

func userFunc[R any](f any, start func(*call) func(int) (R, error), operands ...any) Expr {
	code := reflect.ValueOf(f)
	if code.IsNil() {
		return newExpr(formCall, "func", nil, operands...).unless(errors.New("the function is nil"))
	}
	name := path.Base(runtime.FuncForPC(code.Pointer()).Name())
	var fn function
	switch start := any(start).(type) {
	case func(*call) func(int) (bool, error):
		fn = adapt(name, nil, start)
	case func(*call) func(int) (int64, error):
		fn = adapt(name, nil, start)
	case func(*call) func(int) (float64, error):
		fn = adapt(name, nil, start)
	case func(*call) func(int) (time.Duration, error):
		fn = adapt(name, nil, start)
	case func(*call) func(int) (int, error):
		fn = adaptThen(name, start, func(n int) (int64, error) { return int64(n), nil })
	case func(*call) func(int) (string, error):
		fn = adaptThen(name, start, checkText)
	}
	if fn.plan == nil {
		fn = adaptThen(name, start, func(v R) (entry.Value, error) { return rows.ValueOf(v) })
	}
	fn.whole = true
	return fn.of(operands...).changing()
}

func checkText(s string) (string, error) {
	if !utf8.ValidString(s) {
		return "", errors.New("the result is not UTF-8 text; return a []byte")
	}
	return s, nil
}

func adaptThen[R, S any](name string, start func(*call) func(int) (R, error), then func(R) (S, error)) function {
	return adapt(name, nil, func(c *call) func(int) (S, error) {
		compute := start(c)
		return func(i int) (out S, err error) {
			v, err := compute(i)
			if err != nil {
				return out, err
			}
			return then(v)
		}
	})
}
