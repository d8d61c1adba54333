package rows

import "slices"

// Shapes says which keys each row of a chunk has, and in what order. It keeps a missing key
// distinct from null. In its column, a missing key is null.
type Shapes struct {
	// Lists holds the key lists, as column positions. Some may be used by no row.
	Lists [][]int32
	// Of gives each row's list. If it is nil, every row has Lists[0].
	Of []int32
}

// At returns the position in Lists of row i's keys.
func (s Shapes) At(i int) int32 {
	if s.Of == nil {
		return 0
	}
	return s.Of[i]
}

// full reports whether every row has every one of the columns, in order.
func (s Shapes) full(columns int) bool {
	for _, list := range s.Lists {
		if len(list) != columns || !slices.IsSorted(list) {
			return false
		}
	}
	return true
}

func (s Shapes) edit(f func(list []int32) []int32) Shapes {
	if s.Lists == nil {
		return s
	}
	lists := make([][]int32, len(s.Lists))
	for i, list := range s.Lists {
		lists[i] = f(list)
	}
	return Shapes{lists, s.Of}
}

// A ShapeBuilder collects [Shapes] row by row. The zero value is ready to use.
type ShapeBuilder struct {
	shapes Shapes
	ids    map[string]int32
	rows   int
}

// Intern returns the id of a key list, which it copies if it is new.
func (b *ShapeBuilder) Intern(list []int32) int32 {
	key := reinterpret[byte](list)
	id, ok := b.ids[string(key)]
	if !ok {
		if b.ids == nil {
			b.ids = map[string]int32{}
		}
		id = int32(len(b.shapes.Lists))
		b.ids[string(key)], b.shapes.Lists = id, append(b.shapes.Lists, slices.Clone(list))
	}
	return id
}

// Append adds a row with the keys that Intern gave id for.
func (b *ShapeBuilder) Append(id int32) {
	if id != 0 && b.shapes.Of == nil {
		b.shapes.Of = make([]int32, b.rows, 2*b.rows+1)
	}
	if b.shapes.Of != nil {
		b.shapes.Of = append(b.shapes.Of, id)
	}
	b.rows++
}

// Shapes returns the shapes of the rows added.
func (b *ShapeBuilder) Shapes() Shapes { return b.shapes }
