// Package aggregate computes aggregates for many groups at once, a column at a time.
//
// The caller numbers the groups from 0. An [Accumulator] has a state for each, which takes values,
// or the states of another accumulator that has seen later rows, and gives the group's result.
package aggregate

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/opcode"
	"github.com/rowmill/rowmill/rows"
)

// An Accumulator holds one aggregate's state for each group. It keeps no memory of its arguments.
type Accumulator interface {
	// Grow adds empty states until there are as many as groups.
	Grow(groups int)
	// Add gives group ids[i] value i of a column from [Bound.Values].
	Add(scratch *rows.Arena, ids []int32, values *rows.Column)
	// Merge gives group ids[i] all the values behind state i, as if they were added now.
	Merge(scratch *rows.Arena, ids []int32, states *rows.Column)
	// States returns a range of states, which can be taken, sliced and spilled, though not
	// concatenated. Like the result of Finish, it is valid until the accumulator changes.
	States(from, to int) rows.Column
	// Finish returns the results of a range of groups, and reports those that do not fit their type.
	Finish(from, to int, fail rows.Fail) rows.Column
	// Size is about the bytes that the accumulator needs.
	Size() int
}

// Bound is an aggregate that has been checked against a schema. It is safe for concurrent use.
type Bound struct {
	Name   string
	Type   entry.Type // of the result
	Reads  []string
	Impure bool // it calls a user's function
	// Holds means that a state grows with its values.
	Holds bool
	// New returns an accumulator with no groups.
	New func() Accumulator

	source   expr.Aggregate
	argument expr.Bound
	takes    domain
	prepare  func(*rows.Arena, *rows.Column) rows.Column // or nil
}

// A domain is the kinds that a function takes. The zero value is all.
type domain struct {
	name string
	has  func(entry.Kind) bool
}

var (
	numbers  = domain{"a number", entry.Kind.IsNumber}
	summable = domain{"a number or a duration", func(k entry.Kind) bool { return k.IsNumber() || k == entry.KindDuration }}
	texts    = domain{"text", func(k entry.Kind) bool { return k == entry.KindString }}
)

func (d domain) check(t entry.Type) error {
	if d.has == nil || t.Kind == entry.KindNull || t.Kind == entry.KindAny || d.has(t.Kind) {
		return nil
	}
	return fmt.Errorf("it needs %s, not %s", d.name, t)
}

// Bind checks an aggregate against the columns that it will run on.
func Bind(a expr.Aggregate, in rows.Schema) (b Bound, err error) {
	b = Bound{Name: a.Name(), Reads: a.Argument.Columns(), Impure: !a.Argument.Pure(), source: a}
	if a.Function == opcode.CountRows {
		b.Type, b.New = entry.Int64Type, func() Accumulator { return &count{everyRow: true} }
		return b, nil
	}
	if b.argument, err = a.Argument.Bind(in); err != nil {
		return b, err
	}
	if err := errors.Join(b.choose(b.argument.Type()), b.takes.check(b.argument.Type())); err != nil {
		return b, b.explain(err)
	}
	return b, nil
}

func (b *Bound) explain(err error) error { return fmt.Errorf("%s: %w", b.source.As(""), err) }

func (b *Bound) choose(t entry.Type) error {
	switch a := b.source; a.Function {
	case opcode.Count:
		b.Type, b.New = entry.Int64Type, func() Accumulator { return new(count) }
	case opcode.Sum, opcode.Mean:
		b.takes = summable
		b.Type, b.New = planSum(t, a.Function == opcode.Mean)
	case opcode.Variance, opcode.StdDev:
		b.takes, b.prepare, b.Type = numbers, NearestFloats, entry.Float64Type
		b.New = func() Accumulator { return &variance{root: a.Function == opcode.StdDev} }
	case opcode.Min, opcode.Max, opcode.First, opcode.Last:
		b.Type, b.New = t, func() Accumulator { return newPick(t, a.Function) }
	case opcode.Collect, opcode.CollectDistinct:
		b.Type, b.Holds = entry.ListType(t), true
		b.New = func() Accumulator { return &lists{item: t, distinct: a.Function == opcode.CollectDistinct} }
	case opcode.StringJoin:
		b.takes, b.Type, b.Holds = texts, entry.StringType, true
		b.New = func() Accumulator { return &stringJoin{lists{item: entry.StringType}, a.Separator} }
	case opcode.CountDistinct:
		b.Type, b.Holds = entry.Int64Type, true
		b.New = func() Accumulator { return &countDistinct{lists: lists{item: t, distinct: true}} }
	case opcode.Quantile:
		if !(0 <= a.Fraction && a.Fraction <= 1) {
			return errors.New("the fraction must be from 0 to 1")
		}
		b.takes, b.prepare, b.Type, b.Holds = numbers, NearestFloats, entry.Float64Type, true
		b.New = func() Accumulator { return &quantile{lists: lists{item: entry.Float64Type}, fraction: a.Fraction} }
	default:
		return errors.New("there is no such aggregate")
	}
	return nil
}

// Values computes what the rows of a chunk add, in its arena. The value of a row that fails is null.
func (b *Bound) Values(chunk rows.Rows, fail rows.Fail) rows.Column {
	if b.source.Function == opcode.CountRows {
		return rows.Column{Len: chunk.Len()}
	}
	values := b.admit(chunk.Arena(), b.argument.Eval(chunk, fail), fail)
	if b.prepare != nil && values.Type.Kind != entry.KindNull {
		return b.prepare(chunk.Arena(), &values)
	}
	return values
}

// admit fails the values whose type, known only now, the function does not take.
func (b *Bound) admit(a *rows.Arena, values rows.Column, fail rows.Fail) rows.Column {
	fits := b.takes.check(values.Type) == nil
	for k := range values.Children {
		fits = fits && b.takes.check(values.Children[k].Type) == nil
	}
	if fits {
		return values
	}
	at, needed := rows.Alloc[int32](a, values.Len), true
	for i := range at {
		v := values.Value(i)
		err := b.takes.check(v.Type())
		if at[i] = int32(i); err == nil {
			continue
		}
		if at[i] = -1; needed {
			failure := &rows.ValueError{Text: v.String(), Err: b.explain(err)}
			if len(b.Reads) > 0 {
				failure.Column = b.Reads[0]
			}
			needed = fail(i, failure)
		}
	}
	if values = values.TakeOrNull(a, at); b.takes.check(values.Type) != nil {
		return rows.Column{Len: values.Len}
	}
	return values
}

// convert is a cast that holds every value.
func convert(a *rows.Arena, c *rows.Column, to entry.Type) rows.Column {
	return cast.Column(a, c, to, func(_ int, err error) bool { panic(err) })
}
