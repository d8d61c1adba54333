package expr

import (
	"errors"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// This file turns a Go function on single values into a [function]. Its Go types say which
// operands it takes and what it gives; see paramOf and resultOf.

// errNull is what such a function returns for a result of null.
var errNull = errors.New("null")

func map1[A, R any](name string, f func(A) R) function {
	return try1(name, func(a A) (R, error) { return f(a), nil })
}

func map2[A, B, R any](name string, f func(A, B) R) function {
	return try2(name, func(a A, b B) (R, error) { return f(a, b), nil })
}

func try0[R any](name string, f func() (R, error)) function {
	return adapt(name, nil, func(*call) func(int) (R, error) { return func(int) (R, error) { return f() } })
}

func try1[A, R any](name string, f func(A) (R, error)) function {
	pa := paramOf[A]()
	return adapt(name, []acceptor{pa.accept}, func(c *call) func(int) (R, error) {
		a := pa.read(c, 0)
		return func(i int) (R, error) { return f(a(i)) }
	})
}

func try2[A, B, R any](name string, f func(A, B) (R, error)) function {
	pa, pb := paramOf[A](), paramOf[B]()
	return adapt(name, []acceptor{pa.accept, pb.accept}, func(c *call) func(int) (R, error) {
		a, b := pa.read(c, 0), pb.read(c, 1)
		return func(i int) (R, error) { return f(a(i), b(i)) }
	})
}

func try3[A, B, C, R any](name string, f func(A, B, C) (R, error)) function {
	pa, pb, pc := paramOf[A](), paramOf[B](), paramOf[C]()
	return adapt(name, []acceptor{pa.accept, pb.accept, pc.accept}, func(c *call) func(int) (R, error) {
		a, b, third := pa.read(c, 0), pb.read(c, 1), pc.read(c, 2)
		return func(i int) (R, error) { return f(a(i), b(i), third(i)) }
	})
}

// adapt makes a function from what computes one row of a call.
func adapt[R any](name string, accept []acceptor, start func(*call) func(row int) (R, error)) function {
	r := resultOf[R]()
	return planned(name, accept, r.typ, func(c *call) rows.Column { return r.build(c, start(c)) })
}

// A writer appends the text for a row.
type writer func(dst []byte, row int) []byte

// writing is like adapt for text that is written straight into the column.
//
//go:noinline
func writing(name string, accept []acceptor, start func(*call) writer) function {
	return planned(name, accept, entry.StringType, func(c *call) rows.Column {
		out, write := newText(c.arena, c.n, c.args), start(c)
		for i := range c.n {
			if c.isLive(i) {
				out.Data = write(out.Data, i)
			}
			out.End()
		}
		return out.Column(c.out)
	})
}

// planned makes a function from what computes a whole call. Any operands beyond those that
// accept speaks for are taken as they are: options, which are there to be shown.
func planned(name string, accept []acceptor, out entry.Type, run func(*call) rows.Column) function {
	return function{name: name, result: out, plan: func(args []operand) (plan, error) {
		in := make([]entry.Type, len(accept))
		for k := range in {
			var ok bool
			if in[k], ok = accept[k](args[k].Type); !ok {
				return plan{}, errTypes
			}
		}
		return plan{in, out, run}, nil
	}}
}

// amended lets change alter or refuse each plan that fn makes.
func (fn function) amended(change func(p *plan, args []operand) error) function {
	inner := fn.plan
	fn.plan = func(args []operand) (plan, error) {
		p, err := inner(args)
		if err == nil {
			err = change(&p, args)
		}
		return p, err
	}
	return fn
}

// typed says what type a function gives, where that follows from those of its operands.
func (fn function) typed(out func(in []entry.Type) entry.Type) function {
	fn.result = entry.AnyType
	return fn.amended(func(p *plan, _ []operand) error {
		p.out = out(p.in)
		return nil
	})
}

// giving says what type a function always gives.
func (fn function) giving(t entry.Type) function {
	fn = fn.typed(func([]entry.Type) entry.Type { return t })
	fn.result = t
	return fn
}

func sameType(in []entry.Type) entry.Type { return in[0] }

// or uses other for the types that fn does not take.
func (fn function) or(other function) function {
	first := fn.plan
	if !fn.result.Equal(other.result) {
		fn.result = entry.AnyType
	}
	fn.plan = func(args []operand) (plan, error) {
		if p, err := first(args); !errors.Is(err, errTypes) {
			return p, err
		}
		return other.plan(args)
	}
	return fn
}
