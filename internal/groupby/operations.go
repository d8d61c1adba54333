package groupby

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
)

// Aggregate gives a row for each key, or one row if there is no key.
type Aggregate struct {
	Key        []string
	Aggregates []expr.Aggregate
}

func call(name string, columns []string) string { return name + "(" + columnList(columns) + ")" }

func columnList(names []string) string {
	columns := make([]expr.Expr, len(names))
	for k, name := range names {
		columns[k] = expr.Col(name)
	}
	return barrier.List(columns)
}

func (o Aggregate) String() string {
	text := "Aggregate(" + barrier.List(o.Aggregates) + ")"
	if len(o.Key) == 0 {
		return text
	}
	return call("GroupBy", o.Key) + "." + text
}

// Bind implements [barrier.Operation].
func (o Aggregate) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	g, bound, err := o.bind(inputs[0])
	bound.Start = func(_ context.Context, env barrier.Env) (barrier.State, error) {
		return newState(o.String(), g, env), nil
	}
	return bound, err
}

// bind leaves Start to its caller.
func (o Aggregate) bind(in rows.Schema) (g grouping, bound barrier.Bound, err error) {
	if len(o.Key)+len(o.Aggregates) == 0 {
		return g, bound, errors.New("there is neither a key nor an aggregate")
	}
	if g, err = bindKey(in, o.Key); err != nil {
		return g, bound, err
	}
	fields, reads := g.keyFields(), slices.Clone(o.Key)
	for _, description := range o.Aggregates {
		a, err := aggregate.Bind(description, in)
		if err != nil {
			return g, bound, err
		} else if slices.ContainsFunc(fields, func(f entry.Field) bool { return f.Name == a.Name }) {
			return g, bound, fmt.Errorf("two columns would be named %q; give one another name with As", a.Name)
		}
		g.aggregates, fields = append(g.aggregates, a), append(fields, entry.Field{Name: a.Name, Type: a.Type})
		reads, bound.Impure = append(reads, a.Reads...), bound.Impure || a.Impure
	}
	bound.Schema, bound.Aggregates = rows.NewSchema(fields...), true
	bound.Inputs = []barrier.Input{{Reads: reads, Passes: func(rows.ColumnSet) rows.ColumnSet { return rows.Only() }}}
	return g, bound, nil
}

func (g *grouping) keyFields() []entry.Field {
	fields := make([]entry.Field, len(g.names))
	for k, name := range g.names {
		fields[k] = entry.Field{Name: name, Type: g.fields[k].Type}
	}
	return fields
}

// Distinct keeps the first row of each key: of these columns, or of all if there are none.
type Distinct []string

func (o Distinct) String() string { return call("Distinct", o) }

// Bind implements [barrier.Operation].
func (o Distinct) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	g, err := bindRowKey(inputs[0], o)
	return barrier.Bound{
		Schema: inputs[0], Inputs: g.needs(),
		Start: func(_ context.Context, env barrier.Env) (barrier.State, error) {
			s := newState(o.String(), g, env)
			s.others = new(env.Wanted.With(g.names...))
			return s, nil
		},
	}, err
}
