package join

import (
	"slices"

	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/rows"
)

// A table is right rows, ready to be looked up from any goroutine.
type table struct {
	*state
	index    *index
	ids      []int32   // of each row's key
	keyed    rows.Rows // each row's key and place, if unmatched ones are kept
	partners store
	// padded means that a row of nulls comes last, as the partner of unmatched left rows.
	padded bool

	// The rows of key k are members[starts[k]:starts[k+1]]. Both are nil if that is row k alone.
	starts, members []int32
	unique          bool
	widest          int
}

// newTable clears chunks, so that their memory is free for the index.
func (s *state) newTable(chunks []rows.Rows) (_ *table, err error) {
	t := &table{state: s, padded: s.Kind.keeps(left) && !s.Kind.filters(), unique: true, partners: store{most: maxPairs}}
	if !s.Kind.filters() {
		if t.partners, err = newStore(t.additions(chunks)); err != nil {
			return nil, err
		}
	}
	keyColumns := rows.Only(s.key.names[right]...).With(sorter.KeyColumn)
	for i, chunk := range chunks {
		chunks[i] = chunk.Keep(keyColumns.Has)
	}
	keyed, err := rows.Concat(chunks...)
	if clear(chunks); err != nil {
		return nil, err
	}
	t.index, t.ids = newIndex(nil, s.key.of(right, keyed))
	if s.Kind.keeps(right) {
		t.keyed = keyed
	}
	if !s.Kind.filters() && (t.index.len < len(t.ids) || slices.Contains(t.ids, unmatched)) {
		t.group()
	}
	for _, w := range t.partners.widths {
		t.widest = max(t.widest, w)
	}
	return t, nil
}

func (t *table) additions(chunks []rows.Rows) (added []rows.Rows) {
	for _, chunk := range chunks {
		added = append(added, t.addedColumns(chunk))
	}
	if t.padded {
		added = append(added, t.addedColumns(t.right.nulls(t.inputs[right], t.passed[right])))
	}
	return added
}

func (t *table) group() {
	t.starts, t.members = keys.Members(nil, t.ids, t.index.len)
	for id := range t.index.len {
		t.unique = t.unique && t.starts[id+1]-t.starts[id] <= 1
	}
}

// find returns the number of the key of each left row, or unmatched.
func (t *table) find(chunk rows.Rows) []int32 {
	return t.index.find(chunk.Arena(), t.key.of(left, chunk))
}

// addedColumns returns what right rows add to the result, under the names that they have there.
func (s *state) addedColumns(chunk rows.Rows) rows.Rows {
	chunk = chunk.Keep(s.passed[right].Has)
	names := chunk.Schema().Names()
	for k := range names {
		names[k] = s.Prefix + names[k]
	}
	return chunk.WithNames(names)
}

// joined makes the result's rows for some pairs.
func (t *table) joined(a *rows.Arena, p pairs) rows.Rows {
	out := p.chunk.In(a)
	if p.left != nil {
		out = out.Take(p.left)
	}
	if t.Kind.filters() {
		return out
	}
	return beside(out, t.partners.take(a, p.right))
}

// alone makes the result's rows for right rows that have no partner.
func (t *table) alone(a *rows.Arena, at []int32) rows.Rows {
	own := t.keyed.In(a).Take(at)
	out := t.leftNulls.In(a).Take(rows.Zeroed[int32](a, len(at)))
	for _, field := range t.shared {
		out = out.With(field.Name, own.ColumnOrNull(field.names[right]))
	}
	return beside(out.With(sorter.KeyColumn, own.ColumnOrNull(sorter.KeyColumn)), t.partners.take(a, at))
}

// beside returns each row of l with the entries of r's. A column of both is one that no row of l has.
func beside(l, r rows.Rows) rows.Rows {
	l = l.Keep(func(name string) bool { return r.Schema().Index(name) < 0 })
	columns := make([]rows.Column, 0, l.Schema().Len()+r.Schema().Len())
	for _, chunk := range []rows.Rows{l, r} {
		for k := range chunk.Schema().Len() {
			columns = append(columns, *chunk.Column(k))
		}
	}
	out := rows.New(l.Arena(), l.Len(), append(l.Schema().Names(), r.Schema().Names()...), columns).MadeFrom(l, nil)
	if l.Uniform() && r.Uniform() {
		return out
	}
	lefts, rights := l.Shapes(), r.Shapes()
	shapes, ids := rows.Shapes{Of: rows.Alloc[int32](l.Arena(), l.Len())}, map[[2]int32]int32{}
	for row := range shapes.Of {
		pair := [2]int32{lefts.At(row), rights.At(row)}
		id, ok := ids[pair]
		if !ok {
			list := slices.Clone(lefts.Lists[pair[0]])
			for _, k := range rights.Lists[pair[1]] {
				list = append(list, k+int32(l.Schema().Len()))
			}
			id = int32(len(shapes.Lists))
			ids[pair], shapes.Lists = id, append(shapes.Lists, list)
		}
		shapes.Of[row] = id
	}
	return out.WithShapes(shapes)
}
