package transformer

import (
	"context"
	"errors"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

func isObject(c *rows.Column, i int) bool {
	kind := c.Type.Kind
	return kind == entry.KindStruct || kind == entry.KindMap || kind == entry.KindJSON && rawjson.IsObject(c.Text(i))
}

var errNotObject = errors.New("the value is not an object")

// applyToDocuments works out where each row's values are, and then gathers them a column at a time.
func (u unpacking) applyToDocuments(_ context.Context, in rows.Rows, out Output) error {
	nests, shapes := u.nests(in), in.Shapes()
	l := &layout{unpacking: u, chunk: in}
	for i := range in.Len() {
		if l.roots == nil {
			l.roots, l.outputs = make([]*keyPath, len(nests)), map[string]*output{}
		}
		l.row, l.cells, l.failure = i, l.cells[:0], nil
		for _, k := range shapes.Lists[shapes.At(i)] {
			if l.roots[k] == nil {
				l.roots[k] = &keyPath{name: in.Schema().Fields()[k].Name}
			}
			l.visit(l.roots[k], nests[k], i)
		}
		if l.failure == nil {
			l.keepRow()
		} else if !out.Fail(i, l.failure) {
			break
		}
		if rows.TooSparse(len(l.from), len(l.columns), l.values) {
			if err := out.Emit(l.build()); err != nil {
				return err
			}
			l = &layout{unpacking: u, chunk: in}
		}
	}
	return out.Emit(l.build())
}

// A layout is one chunk of results in the making.
type layout struct {
	unpacking
	chunk   rows.Rows
	roots   []*keyPath // by column of the input
	outputs map[string]*output
	columns []*output // those that a kept row has
	shapes  rows.ShapeBuilder
	from    []int32
	values  int

	// The row in hand.
	row     int
	cells   []cell
	keys    []int32
	failure error
}

// A keyPath is a column, or a member at some depth in one.
type keyPath struct {
	name    string
	members map[string]*keyPath
	output  *output
}

// An output is a column of results. Different paths may lead to it in different rows.
type output struct {
	name     string
	position int32
	lastRow  int
	picks    []pick
}

// A pick says that these rows of results take these values of a nest.
type pick struct {
	from     *nest
	rows, at []int32
}

type cell struct {
	to   *output
	from *nest
	at   int32
}

func (l *layout) member(p *keyPath, key string) *keyPath {
	member := p.members[key]
	if member == nil {
		if p.members == nil {
			p.members = map[string]*keyPath{}
		}
		key = strings.Clone(key) // the name outlives the chunk
		member = &keyPath{name: l.memberName(p.name, key)}
		p.members[key] = member
	}
	return member
}

// visit notes the cells that value i of n gives.
func (l *layout) visit(p *keyPath, n *nest, i int) {
	object := n.objects != nil && n.objects.Get(i)
	switch {
	case n.fields != nil:
		for k, field := range n.fields {
			l.visit(l.member(p, n.declared.Fields[k].Name), field, i)
		}
	case object && n.pairs.Offsets[i] < n.pairs.Offsets[i+1]:
		for pair := int(n.pairs.Offsets[i]); pair < int(n.pairs.Offsets[i+1]); pair++ {
			l.visit(l.member(p, n.pairs.Children[0].Text(pair)), n.members, pair)
		}
	case l.deep || !n.chosen:
		l.place(p, n, i)
	case !object && !isNull(&n.values, i):
		l.fail(valueError(p.name, &n.values, i, errNotObject))
	}
}

func (l *layout) fail(err error) {
	if l.failure == nil {
		l.failure = err
	}
}

func (l *layout) place(p *keyPath, n *nest, i int) {
	if p.output == nil {
		if l.outputs[p.name] == nil {
			l.outputs[p.name] = &output{name: p.name, lastRow: -1}
		}
		p.output = l.outputs[p.name]
	}
	if p.output.lastRow == l.row {
		l.fail(valueError(p.name, &n.values, i, errTwoKeys))
	}
	p.output.lastRow, l.cells = l.row, append(l.cells, cell{p.output, n, int32(i)})
}

func (l *layout) keepRow() {
	l.keys = l.keys[:0]
	for _, c := range l.cells {
		if c.to.picks == nil {
			c.to.position, l.columns = int32(len(l.columns)), append(l.columns, c.to)
		}
		p := c.to.pickOf(c.from)
		p.rows, p.at = append(p.rows, int32(len(l.from))), append(p.at, c.at)
		l.keys = append(l.keys, c.to.position)
	}
	l.shapes.Append(l.shapes.Intern(l.keys))
	l.from, l.values = append(l.from, int32(l.row)), l.values+len(l.cells)
}

func (o *output) pickOf(n *nest) *pick {
	for k := range o.picks {
		if o.picks[k].from == n {
			return &o.picks[k]
		}
	}
	o.picks = append(o.picks, pick{from: n})
	return &o.picks[len(o.picks)-1]
}

// build returns the results, on the heap.
func (l *layout) build() rows.Rows {
	n := len(l.from)
	names, columns := make([]string, len(l.columns)), make([]rows.Column, len(l.columns))
	for k, o := range l.columns {
		names[k], columns[k] = o.name, o.gather(n)
	}
	return rows.New(nil, n, names, columns).WithShapes(l.shapes.Shapes()).MadeFrom(l.chunk, l.from)
}

func (o *output) gather(n int) rows.Column {
	if first := o.picks[0]; len(first.at) == n {
		return first.from.values.Take(nil, first.at)
	}
	at, next := make([]int32, n), int32(0)
	for i := range at {
		at[i] = -1
	}
	parts := make([]rows.Column, len(o.picks))
	for k, p := range o.picks {
		parts[k] = p.from.values.Take(nil, p.at)
		for _, row := range p.rows {
			at[row] = next
			next++
		}
	}
	all := rows.ConcatColumns(nil, parts)
	return all.TakeOrNull(nil, at)
}
