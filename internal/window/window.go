// Package window is the barrier that computes window functions.
//
// The rows wait in source order, while only their keys, their numbers and the functions' arguments
// are sorted. The sorted rows go on a [tape], which each function reads through cursors that only
// move forward, so no partition or frame need fit in memory. The results are then put back in
// source order, to be set beside the rows.
package window

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// Unbounded is more rows than any partition has.
const Unbounded = math.MaxInt

// A Spec is SQL's OVER clause.
type Spec struct {
	Partition []string
	Order     []expr.Order
	Frame     *Frame // nil for all rows up to the last peer
}

// A Frame is the rows around each row.
type Frame struct{ Preceding, Following int }

// distance limits a number of rows so that positions cannot overflow.
func distance(n int) int64 { return min(max(int64(n), -farthest), farthest) }

const farthest = 1 << 60

// width is the most rows that a frame holds.
func (f *Frame) width() int64 {
	if f == nil {
		return farthest
	}
	return distance(f.Preceding) + distance(f.Following) + 1
}

func (s Spec) String() string {
	text := "over (" + strings.Join(s.Partition, ", ") + ")"
	if len(s.Order) > 0 {
		text += " order by " + barrier.List(s.Order)
	}
	if s.Frame != nil {
		text += fmt.Sprintf(" rows between %s preceding and %s following", reach(s.Frame.Preceding), reach(s.Frame.Following))
	}
	return text
}

func reach(n int) string {
	if n == Unbounded {
		return "unbounded"
	}
	return fmt.Sprint(n)
}

// Operation computes functions over one window.
type Operation struct {
	Spec      Spec
	Functions []expr.WindowFunction
}

func (o Operation) String() string {
	return fmt.Sprintf("Window(%s: %s)", o.Spec, barrier.List(o.Functions))
}

// bound is an operation that has been checked against a schema.
type bound struct {
	Operation
	key       keys.Bound // the partition's, and then the order's
	functions []function
	names     []string // of the results
}

// Bind implements [barrier.Operation].
func (o Operation) Bind(inputs []rows.Schema) (out barrier.Bound, err error) {
	if len(o.Functions) == 0 {
		return out, errors.New("there is no function to compute")
	}
	if o.Spec.Frame.width() <= 0 {
		return out, errors.New("the frame ends before it starts")
	}
	var orders []expr.Order
	for _, column := range o.Spec.Partition {
		orders = append(orders, expr.Col(column).Asc())
	}
	b := &bound{Operation: o}
	if b.key, err = keys.Bind(inputs[0], append(orders, o.Spec.Order...)); err != nil {
		return out, err
	}
	out.Schema, out.Impure = inputs[0], b.key.Impure
	reads := b.key.Reads
	for k, source := range o.Functions {
		f, err := bindFunction(source, k, o.Spec.Frame, inputs[0])
		if err != nil {
			return out, err
		}
		if slices.Contains(b.names, source.Name()) {
			return out, fmt.Errorf("two results are named %q; rename one with As", source.Name())
		}
		b.functions, b.names, reads = append(b.functions, f), append(b.names, source.Name()), append(reads, f.reads...)
		out.Schema, out.Impure = out.Schema.With(source.Name(), f.typ), out.Impure || f.impure
	}
	out.Inputs = []barrier.Input{{Reads: reads, Passes: barrier.PassWanted}}
	out.Start = func(_ context.Context, env barrier.Env) (barrier.State, error) { return newState(b, env), nil }
	return out, nil
}
