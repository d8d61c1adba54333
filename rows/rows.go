// Package rows holds data in flight: [Rows], an immutable chunk of columns in Arrow's layout, and [Row], one
// row of it. Read them with [Value] and [ToStructs], and make them with [NewRow], [Row.With] and [FromStructs].
//
// Nothing here is retained or released by hand: a Row or Rows that user code is handed stays valid for as
// long as it is kept. Only adapters and operators need [Column], or the [Arena] by which the engine reuses memory.
package rows

import (
	"fmt"
	"iter"
	"slices"

	"github.com/rowmill/rowmill/entry"
)

// Rows is an immutable chunk of rows, stored by column. The zero value is empty.
type Rows struct{ c *chunk }

type chunk struct {
	schema  Schema
	columns []Column
	n       int
	shapes  Shapes // zero if every row has every column, in order
	arena   *Arena

	origin  Origin
	first   int     // row i is record first+i,
	records []int32 // unless this lists them
}

var noRows chunk

func (r Rows) data() *chunk {
	if r.c == nil {
		return &noRows
	}
	return r.c
}

func (r Rows) edit() *chunk {
	c := *r.data()
	return &c
}

// New makes a chunk of n rows that keeps columns, each of length n, under distinct names.
// What is derived from the chunk is allocated in a.
func New(a *Arena, n int, names []string, columns []Column) Rows {
	fields := make([]entry.Field, len(columns))
	for k := range columns {
		if columns[k].Len != n {
			panic(fmt.Sprintf("rows: column %q has %d values, want %d", names[k], columns[k].Len, n))
		}
		fields[k] = entry.Field{Name: names[k], Type: columns[k].Type}
	}
	return Rows{&chunk{schema: NewSchema(fields...), columns: columns, n: n, arena: a}}
}

// Empty returns no rows with the columns of s.
func Empty(s Schema) Rows {
	columns := make([]Column, s.Len())
	for k, f := range s.fields {
		columns[k] = NullColumn(nil, f.Type, 0)
	}
	return New(nil, 0, s.Names(), columns)
}

// Len returns the number of rows.
func (r Rows) Len() int { return r.data().n }

// Schema returns the chunk's own columns. It is closed.
func (r Rows) Schema() Schema { return r.data().schema }

// Column returns column k. The caller must not change it.
func (r Rows) Column(k int) *Column { return &r.data().columns[k] }

// ColumnOrNull returns the named column, or nulls if the chunk has none by that name.
func (r Rows) ColumnOrNull(name string) Column {
	if k := r.Schema().Index(name); k >= 0 {
		return r.c.columns[k]
	}
	return Column{Len: r.Len()}
}

// Arena returns where to allocate what is derived from the chunk.
func (r Rows) Arena() *Arena { return r.data().arena }

// In returns the chunk with another arena for what is derived from it.
func (r Rows) In(a *Arena) Rows {
	c := r.edit()
	c.arena = a
	return Rows{c}
}

// Row returns row i.
func (r Rows) Row(i int) Row {
	if i < 0 || i >= r.Len() {
		panic(fmt.Sprintf("rows: row %d of %d", i, r.Len()))
	}
	return Row{chunk: r.c, index: i}
}

// All iterates over the rows.
func (r Rows) All() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for i := range r.Len() {
			if !yield(Row{chunk: r.c, index: i}) {
				return
			}
		}
	}
}

// Uniform reports whether every row has every column, in order.
func (r Rows) Uniform() bool { return r.data().shapes.Lists == nil }

// Shapes returns the keys of each row.
func (r Rows) Shapes() Shapes {
	if r.Uniform() {
		return Shapes{Lists: [][]int32{sequence(nil, 0, r.Schema().Len())}}
	}
	return r.c.shapes
}

// WithShapes returns the chunk with the keys of each row stated.
func (r Rows) WithShapes(s Shapes) Rows {
	c := r.edit()
	if c.shapes = s; s.full(len(c.columns)) {
		c.shapes = Shapes{}
	}
	return Rows{c}
}

// WithOrigin returns the chunk with its rows marked as the records of o from first on.
func (r Rows) WithOrigin(o Origin, first int) Rows {
	c := r.edit()
	c.origin, c.first, c.records = o, first, nil
	return Rows{c}
}

// WithRecords returns the chunk with row i marked as record records[i] of o. They must not descend.
func (r Rows) WithRecords(o Origin, records []int32) Rows {
	c := r.edit()
	c.origin, c.records = o, records
	return Rows{c}
}

// MadeFrom returns the chunk with row i marked as coming from where row at[i] of source did.
// A nil at means row i.
func (r Rows) MadeFrom(source Rows, at []int32) Rows {
	c, from := r.edit(), source.data()
	c.origin, c.first, c.records = from.origin, from.first, from.records
	if at != nil {
		c.records = Alloc[int32](c.arena, len(at))
		for i, row := range at {
			c.records[i] = int32(source.Record(int(row)))
		}
	}
	return Rows{c}
}

// Origin returns what knows the places of the chunk's records, or nil.
func (r Rows) Origin() Origin { return r.data().origin }

// Record returns the number, in its piece of the source, of the record that row i came from.
func (r Rows) Record(i int) int {
	if r.c.records != nil {
		return int(r.c.records[i])
	}
	return r.c.first + i
}

// Place returns where row i came from, or the zero Place if that is not known.
func (r Rows) Place(i int) Place {
	if r.c.origin == nil {
		return Place{}
	}
	return r.c.origin.Place(r.Record(i))
}

// Slice returns rows from up to to.
func (r Rows) Slice(from, to int) Rows {
	if from < 0 || from > to || to > r.Len() {
		panic(fmt.Sprintf("rows: slice %d:%d of %d", from, to, r.Len()))
	}
	if to-from == r.Len() {
		return r
	}
	c := r.mapColumns(to-from, func(column *Column) Column { return column.Slice(r.c.arena, from, to) })
	if c.first += from; c.records != nil {
		c.records = c.records[from:to]
	}
	if c.shapes.Of != nil {
		c.shapes.Of = c.shapes.Of[from:to]
	}
	return Rows{c}
}

// Take returns a copy of the rows at the given positions, in that order.
func (r Rows) Take(at []int32) Rows {
	c := r.mapColumns(len(at), func(column *Column) Column { return column.Take(r.c.arena, at) })
	if c.shapes.Of != nil {
		c.shapes.Of = Gather(c.arena, c.shapes.Of, at)
	}
	return Rows{c}.MadeFrom(r, at)
}

// Filter returns the rows whose bit is set.
func (r Rows) Filter(keep Bitmap) Rows {
	if keep.Count(r.Len()) == r.Len() {
		return r
	}
	return r.Take(keep.Indexes(r.c.arena, r.Len()))
}

// mapColumns applies f, which may narrow a column of type any, to every column.
func (r Rows) mapColumns(n int, f func(*Column) Column) *chunk {
	c := r.edit()
	c.n, c.columns = n, make([]Column, len(c.columns))
	retyped := false
	for k := range c.columns {
		c.columns[k] = f(&r.c.columns[k])
		retyped = retyped || c.columns[k].Type.Kind != c.schema.fields[k].Type.Kind
	}
	if retyped {
		c.schema = New(nil, n, c.schema.Names(), c.columns).Schema()
	}
	return c
}

// Select returns the named columns, in that order. A row that lacks a key still lacks it.
func (r Rows) Select(names ...string) Rows {
	columns, from := make([]Column, len(names)), make([]int, len(names))
	for k, name := range names {
		columns[k], from[k] = r.ColumnOrNull(name), r.Schema().Index(name)
	}
	out := New(r.Arena(), r.Len(), names, columns).MadeFrom(r, nil)
	if r.Uniform() && !slices.Contains(from, -1) {
		return out
	}
	has := make([]bool, r.Schema().Len())
	return out.WithShapes(r.Shapes().edit(func(list []int32) (kept []int32) {
		clear(has)
		for _, k := range list {
			has[k] = true
		}
		for k, old := range from {
			if old >= 0 && has[old] {
				kept = append(kept, int32(k))
			}
		}
		return kept
	}))
}

// Keep returns the columns whose names it accepts, in each row's own order.
func (r Rows) Keep(accept func(name string) bool) Rows {
	position, kept := make([]int32, r.Schema().Len()), 0
	for k, f := range r.Schema().fields {
		if position[k] = -1; accept(f.Name) {
			position[k], kept = int32(kept), kept+1
		}
	}
	if kept == len(position) {
		return r
	}
	names, columns := make([]string, kept), make([]Column, kept)
	for k, to := range position {
		if to >= 0 {
			names[to], columns[to] = r.Schema().fields[k].Name, r.c.columns[k]
		}
	}
	shapes := r.c.shapes.edit(func(list []int32) []int32 {
		return slices.DeleteFunc(Gather(nil, position, list), func(k int32) bool { return k < 0 })
	})
	return New(r.c.arena, r.c.n, names, columns).MadeFrom(r, nil).WithShapes(shapes)
}

// WithNames returns the chunk with its columns under other names, which must differ.
func (r Rows) WithNames(names []string) Rows {
	c := r.edit()
	c.schema = New(nil, c.n, names, c.columns).Schema()
	return Rows{c}
}

// With returns the chunk with the named column replaced, or added at the end of each row.
func (r Rows) With(name string, column Column) Rows {
	c := r.edit()
	k := c.schema.Index(name)
	c.schema, c.columns = c.schema.With(name, column.Type), put(c.columns, k, column)
	if k < 0 {
		k = len(c.columns) - 1
	}
	return Rows{c}.WithShapes(c.shapes.edit(func(list []int32) []int32 {
		return put(list, slices.Index(list, int32(k)), int32(k))
	}))
}
