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
	rows   int
	slots  []int32 // positions in Lists, from 1, by hash
	spare  []int32 // memory for the next lists
}

// Intern returns the id of a key list, which it copies if it is new.
func (b *ShapeBuilder) Intern(list []int32) int32 {
	if known := b.shapes.Lists; 2*len(known) >= len(b.slots) {
		b.slots = make([]int32, max(8, 4*len(b.slots)))
		for id, old := range known {
			*b.slot(old) = int32(id + 1)
		}
	}
	slot := b.slot(list)
	if *slot == 0 {
		if len(list) > len(b.spare) {
			b.spare = make([]int32, len(list)*min(1+len(b.shapes.Lists), 16))
		}
		n := copy(b.spare, list)
		b.shapes.Lists, b.spare = append(b.shapes.Lists, b.spare[:n:n]), b.spare[n:]
		*slot = int32(len(b.shapes.Lists))
	}
	return *slot - 1
}

// slot returns the slot that has a list, or the empty one where it belongs.
func (b *ShapeBuilder) slot(list []int32) *int32 {
	var hash uint64
	for _, k := range list {
		hash = (hash>>32 ^ hash + uint64(k) + 1) * 0x9E3779B97F4A7C15
	}
	for at := int(hash >> 33); ; at++ {
		if slot := &b.slots[at&(len(b.slots)-1)]; *slot == 0 || slices.Equal(b.shapes.Lists[*slot-1], list) {
			return slot
		}
	}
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
