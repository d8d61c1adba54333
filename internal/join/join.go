// Package join is the barrier that joins two flows.
//
// The right side is written first. If it fits in memory it becomes one table, and the left side
// is looked up in it. Otherwise both sides are split by hash until each part's table fits, and
// the sorter puts the joined rows back in order.
package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
)

// A Kind says which rows a join gives. It is the name of the flow's method.
type Kind string

// The kinds of join.
const (
	Inner Kind = "Join"
	Left  Kind = "LeftJoin"
	Right Kind = "RightJoin"
	Full  Kind = "FullJoin"
	Semi  Kind = "SemiJoin"
	Anti  Kind = "AntiJoin"
	Cross Kind = "CrossJoin"
)

// filters reports whether the join only picks left rows, and adds no column.
func (k Kind) filters() bool { return k == Semi || k == Anti }

// keeps reports whether an input's rows come out when they have no partner.
func (k Kind) keeps(input int) bool {
	if input == left {
		return k == Left || k == Full || k == Anti
	}
	return k == Right || k == Full
}

// The barrier's inputs.
const left, right = 0, 1

// An Operation describes a join.
type Operation struct {
	Kind Kind
	// LeftKeys and RightKeys name the columns that must be equal, pair by pair.
	LeftKeys, RightKeys []string
	// Prefix starts the names of the right side's columns.
	Prefix string
}

func (o Operation) String() string {
	var parts []string
	for k, name := range o.LeftKeys {
		if k < len(o.RightKeys) && o.RightKeys[k] != name {
			name += " = " + o.RightKeys[k]
		}
		parts = append(parts, name)
	}
	if o.Prefix != "" {
		parts = append(parts, fmt.Sprintf("prefix %q", o.Prefix))
	}
	return string(o.Kind) + "(" + strings.Join(parts, ", ") + ")"
}

// A join is an operation that is checked against its inputs.
type join struct {
	Operation
	inputs []rows.Schema
	key    key
	shared []sharedKey
}

// A sharedKey is asked for by one name on both sides, and the result has it once, under the left's.
type sharedKey struct {
	entry.Field
	names [2]string // by input
}

// Bind implements [barrier.Operation].
func (o Operation) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	switch {
	case len(o.LeftKeys) == 0 && o.Kind != Cross:
		return barrier.Bound{}, errors.New("there is no key to join on")
	case len(o.LeftKeys) != len(o.RightKeys):
		return barrier.Bound{}, fmt.Errorf("On names %d keys, and Equals %d", len(o.LeftKeys), len(o.RightKeys)) //nolint:staticcheck // a function's name
	}
	asked := o
	o.LeftKeys, o.RightKeys = inputs[left].ResolveAll(o.LeftKeys), inputs[right].ResolveAll(o.RightKeys)
	key, err := bindKey([][]string{o.LeftKeys, o.RightKeys}, inputs)
	if err != nil {
		return barrier.Bound{}, err
	}
	j := &join{Operation: o, inputs: inputs, key: key}
	for k, name := range o.LeftKeys {
		if name == o.RightKeys[k] || asked.LeftKeys[k] == asked.RightKeys[k] {
			j.shared = append(j.shared, sharedKey{entry.Field{Name: name, Type: key.common[k]}, [2]string{name, o.RightKeys[k]}})
		}
	}
	schema, err := j.schema()
	return barrier.Bound{
		Schema: schema, Lookup: true, Trace: j.trace,
		Inputs: []barrier.Input{
			{Reads: o.LeftKeys, Passes: func(wanted rows.ColumnSet) rows.ColumnSet { return among(inputs[left], wanted) }},
			{Reads: o.RightKeys, Passes: func(wanted rows.ColumnSet) rows.ColumnSet { return among(inputs[right], j.passes(wanted)) }},
		},
		Start: func(_ context.Context, env barrier.Env) (barrier.State, error) { return newState(j, env), nil },
	}, err
}

func (j *join) schema() (rows.Schema, error) {
	schema := j.inputs[left]
	if j.Kind.filters() {
		return schema, nil
	}
	if j.inputs[right].IsOpen() {
		schema = rows.OpenSchema().WithFields(schema.Fields()...)
	}
	for _, field := range j.shared {
		if j.Kind.keeps(right) && schema.Index(field.Name) >= 0 {
			schema = schema.With(field.Name, field.Type)
		}
	}
	fields, added := slices.Clone(schema.Fields()), j.passes(rows.ColumnSet{})
	for _, field := range j.inputs[right].Fields() {
		if !added.Has(field.Name) {
			continue
		}
		if field.Name = j.Prefix + field.Name; schema.Index(field.Name) >= 0 {
			return schema, fmt.Errorf("column %q: %w", field.Name, j.clash())
		}
		fields = append(fields, field)
	}
	return schema.WithFields(fields...), nil
}

// passes returns the right side's columns that become the wanted ones.
func (j *join) passes(wanted rows.ColumnSet) rows.ColumnSet {
	if j.Kind.filters() {
		return rows.Only()
	}
	wanted = wanted.CutPrefix(j.Prefix)
	for _, key := range j.shared {
		wanted = wanted.Without(key.names[right])
	}
	return wanted
}

// among leaves out of a set the names that belong to the other side.
func among(schema rows.Schema, set rows.ColumnSet) rows.ColumnSet {
	if schema.IsOpen() || set.IsAll() {
		return set
	}
	return rows.Only(slices.DeleteFunc(schema.Names(), func(name string) bool { return !set.Has(name) })...)
}

func (j *join) trace(column string) (input int, name string, ok bool) {
	name, prefixed := strings.CutPrefix(column, j.Prefix)
	if !j.inputs[right].IsOpen() || !prefixed || !j.passes(rows.ColumnSet{}).Has(name) {
		return left, column, j.inputs[left].IsOpen()
	}
	return right, name, !j.inputs[left].IsOpen()
}

func (j *join) clash() error {
	const problem = "both sides have a column of this name; "
	switch {
	case j.Kind == Cross:
		return errors.New(problem + "Rename or Drop it on one side")
	case j.Prefix != "":
		return errors.New(problem + "choose another Prefix, or Rename or Drop it on one side")
	}
	return errors.New(problem + "set flow.On(…).Prefix for the other side's columns, or Rename or Drop it on one side")
}
