package rows

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
)

// Of stores rows as one chunk. They may differ in keys and types.
func Of(list ...Row) (Rows, error) {
	var b Builder
	for _, row := range list {
		if err := b.Append(row); err != nil {
			return Rows{}, err
		}
	}
	return b.Rows(), nil
}

// A Builder collects rows into a chunk. The zero value is ready to use.
//
// Rows that are views of the same chunk as the first are not taken apart: a column that
// none of them changed is gathered whole, or shared.
type Builder struct {
	base   *chunk
	at     []int32 // each row's position in base, or -1
	names  nameIndex
	cells  []cells // what edits put in each column
	count  int     // of all cells
	shapes ShapeBuilder

	// The previous row's layout, which the next most often shares.
	edits     []*edit
	steps     []step
	baseShape int32
	shape     int32
}

const maxReserved = 1 << 14

type cells struct {
	rows   []int32
	values []entry.Value
}

type step struct {
	column  int32
	removed bool
}

// Len returns the number of rows appended.
func (b *Builder) Len() int { return len(b.at) }

// Sparse reports whether the rows have so many different keys that it is time to end the chunk.
func (b *Builder) Sparse() bool {
	own := len(b.cells) - len(Rows{b.base}.data().columns)
	return TooSparse(len(b.at), own, b.count)
}

// TooSparse reports whether a chunk with so few values for its rows and columns should end,
// to keep memory in proportion to the values.
func TooSparse(rows, columns, values int) bool { return rows*columns > 1<<11+32*values }

// Append adds a row. If one of its values has an [entry.Value.Err], it returns that and adds nothing.
func (b *Builder) Append(r Row) error {
	if err := r.Err(); err != nil {
		return err
	}
	if len(b.at) == 0 && r.chunk != nil {
		b.base, b.at = r.chunk, make([]int32, 0, min(r.chunk.n-r.index, maxReserved))
		for _, f := range b.base.schema.fields {
			b.column(f.Name)
		}
	}
	if r.chunk != nil && r.chunk != b.base {
		r = NewRow(r.Entries()...)
	}
	at, baseShape := int32(-1), int32(-1)
	if r.chunk != nil {
		at, baseShape = int32(r.index), r.chunk.shapes.At(r.index)
	}
	b.edits = r.edits.inOrder(b.edits)
	if len(b.at) == 0 || baseShape != b.baseShape || !slices.EqualFunc(b.edits, b.steps, b.matches) {
		b.layOut(baseShape)
	}
	for i, e := range b.edits {
		c := &b.cells[b.steps[i].column]
		if len(b.at) == 0 && b.base != nil { // the rest of base is likely to follow, edited alike
			left := min(b.base.n-r.index, maxReserved)
			c.rows, c.values = slices.Grow(c.rows, left), slices.Grow(c.values, left)
		}
		c.rows, c.values = append(c.rows, int32(len(b.at))), append(c.values, e.Value)
	}
	b.count += len(b.edits)
	b.at = append(b.at, at)
	b.shapes.Append(b.shape)
	return nil
}

func (b *Builder) column(name string) int32 {
	k := b.names.add(name)
	if int(k) == len(b.cells) {
		b.cells = append(b.cells, cells{})
	}
	return k
}

func (b *Builder) matches(e *edit, s step) bool {
	return e.removed == s.removed && e.Name == b.names.names[s.column]
}

func (b *Builder) layOut(baseShape int32) {
	var list []int32
	if baseShape >= 0 {
		list = slices.Clone(Rows{b.base}.Shapes().Lists[baseShape])
	}
	b.steps = b.steps[:0]
	for _, e := range b.edits {
		k := b.column(e.Name)
		b.steps = append(b.steps, step{k, e.removed})
		list = apply(list, slices.Index(list, k), k, e.removed)
	}
	b.baseShape, b.shape = baseShape, b.shapes.Intern(list)
}

// Rows returns the chunk, on the heap, and empties the builder.
func (b *Builder) Rows() Rows {
	n := len(b.at)
	shapes := b.shapes.Shapes()
	used := make([]bool, len(b.cells))
	for _, list := range shapes.Lists {
		for _, k := range list {
			used[k] = true
		}
	}
	whole := b.base != nil && n == b.base.n && slices.Equal(b.at, sequence(nil, 0, n))
	columns := make([]Column, len(b.cells))
	for k := range columns {
		switch inherited := b.base != nil && k < len(b.base.columns); {
		case !used[k]:
			columns[k] = Column{Len: n}
		case !inherited || b.cells[k].rows != nil:
			columns[k] = ColumnOf(nil, b.values(k, inherited))
		case whole:
			columns[k] = b.base.columns[k]
		default:
			columns[k] = b.base.columns[k].TakeOrNull(nil, b.at)
		}
	}
	out := New(nil, n, b.names.names, columns).WithShapes(shapes)
	out = out.Keep(func(name string) bool { return used[b.names.index[name]] })
	*b = Builder{}
	return out
}

func (b *Builder) values(k int, inherited bool) []entry.Value {
	set := b.cells[k]
	if len(set.rows) == len(b.at) && slices.Equal(set.rows, sequence(nil, 0, len(b.at))) {
		return set.values
	}
	values := make([]entry.Value, len(b.at))
	for i, row := range b.at {
		if inherited && row >= 0 {
			values[i] = b.base.columns[k].Value(int(row))
		}
	}
	for i, row := range set.rows {
		values[row] = set.values[i]
	}
	return values
}
