package groupby

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/opcode"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// maxPivotValues is the most columns that a [Pivot] makes of values that it finds.
const maxPivotValues = 1000

// cellsColumn lists a group's values of the pivot's column, each with its aggregate.
const cellsColumn = barrier.Hidden + "cells"

// Pivot gives a row for each key, with a column for each value. It takes the results of [Pivot.Cells].
type Pivot struct {
	Key       []string
	Column    string
	Aggregate expr.Aggregate
	Values    []any // or none, if they are to be found
}

// Cells computes the aggregate for each key and value.
func (o Pivot) Cells() Aggregate {
	return Aggregate{append(slices.Clone(o.Key), o.Column), []expr.Aggregate{o.Aggregate}}
}

func (o Pivot) String() string {
	texts := []string{expr.Col(o.Column).String(), o.Aggregate.String()}
	for _, value := range o.Values {
		texts = append(texts, expr.Lit(value).String())
	}
	return "Pivot(" + strings.Join(texts, ", ") + ")"
}

// Bind implements [barrier.Operation].
func (o Pivot) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	cell := expr.Struct(expr.Col(o.Column), expr.Col(o.Aggregate.Name()))
	g, bound, err := Aggregate{o.Key, []expr.Aggregate{cell.Collect().As(cellsColumn)}}.bind(inputs[0])
	if err != nil {
		return bound, err
	}
	types := g.aggregates[0].Type.Fields[0].Type.Fields
	blank := headings{key: g.names, field: keys.Field{Type: types[0].Type}, cell: types[1].Type}
	blank.counts = slices.Contains([]opcode.Aggregate{opcode.CountRows, opcode.Count, opcode.CountDistinct}, o.Aggregate.Function)
	listed := blank
	if err := listed.list(o.Values); err != nil {
		return bound, err
	}
	fields := g.keyFields()
	for _, name := range listed.names {
		fields = append(fields, entry.Field{Name: name, Type: listed.cell})
	}
	if bound.Schema = rows.NewSchema(fields...); len(o.Values) == 0 {
		bound.Schema = rows.OpenSchema().WithFields(fields...)
	}
	bound.Start = func(_ context.Context, env barrier.Env) (barrier.State, error) {
		s := newState(o.String(), g, env)
		s.reshape = func(ctx context.Context, sealed outcome) (func(barrier.Batches) barrier.Batches, error) {
			if len(o.Values) > 0 {
				return listed.pivoting, nil
			}
			found := blank
			return found.pivoting, found.find(ctx, s.space.Read(sealed.Runs...))
		}
		return s, nil
	}
	return bound, nil
}

// headings are the values that a pivot makes columns of.
type headings struct {
	key    []string
	field  keys.Field
	cell   entry.Type
	counts bool // an empty cell is 0

	index hashtable.Table
	names []string // by number in the index
	order []int32  // of the columns
}

// add numbers values. Of several spellings of one, the name is the shortest, whichever comes first.
func (h *headings) add(values *rows.Column) {
	encoded, ids := h.encode(nil, values), make([]int32, values.Len)
	h.index.Insert(nil, &encoded, hashtable.Hashes(nil, &encoded), ids)
	for i, id := range ids {
		if int(id) == len(h.names) {
			h.names = append(h.names, strings.Clone(values.Value(i).String()))
		} else if !values.Type.Kind.IsBinary() {
			if name, old := values.Value(i).String(), h.names[id]; len(name) < len(old) || len(name) == len(old) && name < old {
				h.names[id] = strings.Clone(name)
			}
		}
	}
}

func (h *headings) encode(a *rows.Arena, values *rows.Column) rows.Column {
	return keys.Encode(a, values.Len, []keys.Field{h.field}, []rows.Column{*values})
}

func (h *headings) list(values []any) error {
	for k, value := range values {
		v, err := rows.ValueOf(value)
		if err == nil {
			v, err = cast.Value(v, h.field.Type)
		}
		if err != nil {
			return fmt.Errorf("the value %v: %w", value, err)
		}
		column := rows.ColumnOf(nil, []entry.Value{v})
		if h.add(&column); len(h.names) == k {
			return fmt.Errorf("the value %v is listed twice", value)
		}
		h.order = append(h.order, int32(k))
	}
	return h.checkNames()
}

// find takes the values from all the groups, and sorts them.
func (h *headings) find(ctx context.Context, groups *spill.Reader) error {
	err := groups.Each(ctx, func(chunk rows.Rows) error {
		_, values, _ := cellsOf(chunk)
		if h.add(&values); len(h.names) > maxPivotValues {
			return fmt.Errorf("the column has more than %d values; list those that are to be columns", maxPivotValues)
		}
		return nil
	})
	if err != nil {
		return err
	}
	h.order = keys.Order(nil, new(h.index.Keys()))
	return h.checkNames()
}

func (h *headings) checkNames() error {
	for k, name := range h.names {
		if slices.Contains(h.key, name) || slices.Contains(h.names[:k], name) {
			return fmt.Errorf("two columns would be named %q", name)
		}
	}
	return nil
}

// cellsOf takes apart the cells of some groups. Those of group i start at offsets[i]-offsets[0].
func cellsOf(groups rows.Rows) (offsets []int32, values, results rows.Column) {
	lists := groups.ColumnOrNull(cellsColumn)
	if lists.Valid != nil || lists.Offsets == nil { // the one group of no rows
		return make([]int32, groups.Len()+1), values, results
	}
	cells := lists.Children[0].Slice(groups.Arena(), int(lists.Offsets[0]), int(lists.Offsets[lists.Len]))
	return lists.Offsets, cells.Children[0], cells.Children[1]
}

// maxCells bounds a batch, since most of its cells may be empty and so have taken no memory yet.
const maxCells = 1 << 17

func (h *headings) pivoting(next barrier.Batches) barrier.Batches {
	var left rows.Rows
	return func(ctx context.Context) (_ barrier.Batch, err error) {
		if left.Len() == 0 {
			if left, err = nextRows(ctx, new(rows.Arena), next); err != nil {
				return barrier.Batch{}, err
			}
		}
		n := min(left.Len(), maxCells/(len(h.names)+1)+1)
		groups := left.In(nil).Slice(0, n)
		left = left.In(nil).Slice(n, left.Len())
		return barrier.Batch{Len: n, Build: func(a, _ *rows.Arena) (rows.Rows, error) { return h.pivot(groups.In(a)), nil }}, nil
	}
}

func (h *headings) pivot(groups rows.Rows) rows.Rows {
	a, n := groups.Arena(), groups.Len()
	offsets, values, results := cellsOf(groups)
	encoded, ids := h.encode(a, &values), rows.Alloc[int32](a, values.Len)
	h.index.Find(&encoded, hashtable.Hashes(a, &encoded), ids)
	at, empty := rows.Alloc[int32](a, n*len(h.names)), int32(-1)
	if h.counts {
		results, empty = rows.ConcatColumns(a, []rows.Column{results, rows.FixedColumn(entry.Int64Type, []int64{0}, nil)}), int32(results.Len)
	}
	for i := range at {
		at[i] = empty
	}
	for row := range n {
		for cell := offsets[row] - offsets[0]; cell < offsets[row+1]-offsets[0]; cell++ {
			if id := int(ids[cell]); id >= 0 {
				at[id*n+row] = cell
			}
		}
	}
	names, columns := slices.Clone(h.key), make([]rows.Column, len(h.key))
	for k, name := range h.key {
		columns[k] = groups.ColumnOrNull(name)
	}
	for _, id := range h.order {
		names, columns = append(names, h.names[id]), append(columns, results.TakeOrNull(a, at[int(id)*n:][:n]))
	}
	return rows.New(a, n, names, columns)
}
