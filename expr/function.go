package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// A function gives null if an operand is null. Its planner sees only plain types: nulls, columns
// that mix types, rows that are not needed and casts of operands are all dealt with here.
type function struct {
	name   string
	form   form
	result entry.Type // if it is the same for all operands
	plan   planner
	whole  bool // the plan takes a column that mixes types as it is, and so sees rows in order
}

// A planner chooses how to compute on operands of certain types, none of them null or, as a rule, any.
type planner func(args []operand) (plan, error)

type operand struct {
	entry.Type
	constant entry.Value // null unless it is the same in every row
	declared entry.Type  // as the schema has it, which may leave all or part to the rows
}

type plan struct {
	in  []entry.Type // what the first operands are cast to
	out entry.Type
	run func(c *call) rows.Column
}

// errTypes is a planner's answer to types that it has no plan for.
var errTypes = errors.New("is not defined for")

func (fn function) of(operands ...any) Expr { return newExpr(fn.form, fn.name, fn.bind, operands...) }

func (fn function) bind(self Expr, _ rows.Schema, args []*node) (*node, error) {
	s := &site{function: fn, self: self, args: args}
	n := &node{typ: fn.result, eval: s.eval}
	types := make([]rows.Column, len(args))
	for k, arg := range args {
		types[k].Type = arg.typ
	}
	switch {
	case hasKind(types, entry.KindNull):
	case fn.whole || !hasKind(types, entry.KindAny):
		p := s.choose(types)
		if p.err != nil {
			return nil, self.explain(p.err)
		}
		n.typ = p.out
	case fn.result.Kind == entry.KindNull:
		n.typ = entry.AnyType
	}
	return n, nil
}

func hasKind(columns []rows.Column, kind entry.Kind) bool {
	for k := range columns {
		if columns[k].Type.Kind == kind {
			return true
		}
	}
	return false
}

// A site is one use of a function, with the plans for the types that it has met.
type site struct {
	function
	self    Expr
	args    []*node
	choices atomic.Pointer[[]*choice]
}

type choice struct {
	plan
	types     []entry.Type
	constants []*rows.Column // cast already
	err       error
}

const maxChoices = 64

func (s *site) choose(args []rows.Column) *choice {
	var known []*choice
	if list := s.choices.Load(); list != nil {
		known = *list
	}
	for _, c := range known {
		if slices.EqualFunc(c.types, args, func(t entry.Type, arg rows.Column) bool { return t.Equal(arg.Type) }) {
			return c
		}
	}
	c := s.newChoice(args)
	known = append([]*choice{c}, known[:min(len(known), maxChoices)]...)
	s.choices.Store(&known)
	return c
}

func (s *site) newChoice(args []rows.Column) *choice {
	c := &choice{constants: make([]*rows.Column, len(args))}
	operands, names := make([]operand, len(args)), make([]string, len(args))
	for k := range args {
		c.types, operands[k].Type, names[k] = append(c.types, args[k].Type), args[k].Type, args[k].Type.String()
		operands[k].declared = s.args[k].typ
		if fixed := s.args[k].constant; fixed != nil {
			operands[k].constant = fixed.Value(0)
		}
	}
	if c.plan, c.err = s.plan(operands); errors.Is(c.err, errTypes) {
		c.err = fmt.Errorf("%s %w %s", strings.TrimSpace(s.name), c.err, strings.Join(names, " and "))
	}
	for k, to := range c.in {
		if fixed := s.args[k].constant; c.err == nil && fixed != nil && !fixed.IsNull(0) {
			c.constants[k] = new(cast.Column(nil, fixed, to, cast.KeepFirst(&c.err)))
		}
	}
	return c
}

func (s *site) eval(f *frame, active rows.Bitmap) rows.Column {
	args := f.all(s.args, active)
	live := f.unfailed(active)
	for k := range args {
		if arg := &args[k]; arg.Type.Kind == entry.KindNull || arg.Len == 1 && arg.IsNull(0) {
			return rows.Column{Len: f.n}
		} else if arg.Len > 1 {
			live = f.and(live, arg.Valid)
		}
	}
	if s.whole || !hasKind(args, entry.KindAny) {
		return s.run(&call{frame: f, self: &s.self, sources: s.args, n: f.n, given: args, live: live})
	}
	groups := [][]int32{f.indexes(live)}
	for k := range args {
		if args[k].Type.Kind == entry.KindAny {
			var finer [][]int32
			for _, group := range groups {
				finer = append(finer, kernel.Split(f.arena, &args[k], group)...)
			}
			groups = slices.DeleteFunc(finer, func(group []int32) bool { return len(group) == 0 })
		}
	}
	parts := make([]kernel.Part, len(groups))
	for g, at := range groups {
		c := &call{frame: f, self: &s.self, sources: s.args, n: len(at), given: make([]rows.Column, len(args)), at: at}
		for k := range args {
			c.given[k] = kernel.Select(f.arena, &args[k], at)
		}
		parts[g] = kernel.Part{Values: s.run(c), Rows: at}
	}
	return kernel.Merge(f.arena, f.n, parts)
}

func (s *site) run(c *call) rows.Column {
	p := s.choose(c.given)
	if p.err != nil {
		for i := range c.n {
			c.fail(i, p.err)
		}
		return rows.Column{Len: c.n}
	}
	c.out, c.args = p.out, slices.Clone(c.given)
	for k, to := range p.in {
		if p.constants[k] != nil {
			c.args[k] = *p.constants[k]
		} else if !c.args[k].Type.Equal(to) {
			c.args[k] = c.cast(k, to)
			c.live, c.owns = kernel.And(c.arena, c.live, c.args[k].Valid, c.n), false // JSON's null has become null
		}
	}
	if len(c.args) > 0 && !slices.ContainsFunc(c.args, func(arg rows.Column) bool { return arg.Len == c.n }) {
		c.args[0] = kernel.Repeat(c.arena, c.args[0], c.n)
	}
	out := p.run(c)
	return kernel.Mask(c.arena, out, c.live)
}
