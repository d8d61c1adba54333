package rows

import (
	"errors"
	"math"
	"unsafe"

	"github.com/rowmill/rowmill/entry"
)

// ErrTooLarge means that one column of one chunk would pass Arrow's limit of 2 GiB.
var ErrTooLarge = errors.New("a column of one chunk cannot hold more than 2 GiB")

func checkOffset(size int) int {
	if size > math.MaxInt32 {
		panic(ErrTooLarge)
	}
	return size
}

// Slice returns rows from up to to, sharing c's memory where it can.
func (c *Column) Slice(a *Arena, from, to int) Column {
	out := *c
	out.Len, out.Valid = to-from, c.Valid.slice(a, from, to)
	switch kind := c.Type.Kind; {
	case kind == entry.KindAny:
		return c.Take(a, sequence(a, from, to))
	case kind == entry.KindBool:
		out.Data = Bitmap(c.Data).slice(a, from, to)
	case kind.Width() > 0:
		out.Data = c.Data[from*kind.Width() : to*kind.Width()]
	case kind == entry.KindStruct:
		out.Children = eachChild(c, func(child *Column) Column { return child.Slice(a, from, to) })
	case kind != entry.KindNull:
		out.Offsets = c.Offsets[from : to+1]
	}
	return out
}

// Take returns a copy of the rows at the given positions, in that order.
func (c *Column) Take(a *Arena, at []int32) Column {
	out := Column{Type: c.Type, Len: len(at), Valid: c.Valid.take(a, at)}
	switch kind := c.Type.Kind; {
	case kind == entry.KindAny:
		return c.takeMixed(a, at)
	case kind == entry.KindBool:
		out.Data = Bitmap(c.Data).take(a, at)
	case kind.Width() > 0:
		out.Data = takeFixed[kind.Width()](a, c.Data, at)
	case kind.IsBinary():
		out.Offsets = takeOffsets(a, c.Offsets, at)
		out.Data = takeBytes(a, c, at, out.Offsets)
	case kind == entry.KindStruct:
		out.Children = eachChild(c, func(child *Column) Column { return child.Take(a, at) })
	case kind != entry.KindNull:
		out.Offsets = takeOffsets(a, c.Offsets, at)
		items := Alloc[int32](a, int(out.Offsets[len(at)]))[:0]
		for _, row := range at {
			for item := c.Offsets[row]; item < c.Offsets[row+1]; item++ {
				items = append(items, item)
			}
		}
		out.Children = eachChild(c, func(child *Column) Column { return child.Take(a, items) })
	}
	return out
}

// TakeOrNull is like [Column.Take], and gives null for a negative position.
func (c *Column) TakeOrNull(a *Arena, at []int32) Column {
	present := Alloc[int32](a, len(at))[:0]
	valid := NewBitmap(a, len(at), false)
	for i, row := range at {
		if row >= 0 && !c.IsNull(int(row)) {
			present = append(present, row)
			valid.Set(i)
		}
	}
	taken := c.Take(a, present)
	taken.Valid = nil
	return taken.Spread(a, valid, len(at))
}

// Spread returns n rows: c's values, none of them null, in order where valid is set, and nulls between.
func (c *Column) Spread(a *Arena, valid Bitmap, n int) Column {
	switch c.Len {
	case n:
		return *c
	case 0:
		return NullColumn(a, c.Type, n)
	}
	at := Alloc[int32](a, n+1) // for each row, how many values come before it
	at[0] = 0
	for i := range n {
		at[i+1] = at[i] + int32(valid[i>>3]>>(i&7)&1)
	}
	out := *c
	switch kind := c.Type.Kind; {
	case kind == entry.KindAny:
		tags := Zeroed[int32](a, n)
		for i := range tags {
			if valid.Get(i) {
				tags[i] = c.Tags[at[i]]
			}
		}
		return Mix(a, tags, append([]Column{{Len: n - c.Len}}, c.Children[1:]...))
	case c.Offsets != nil:
		out.Offsets = Gather(a, c.Offsets, at)
	default:
		for i := range n {
			at[i] = min(at[i], int32(c.Len-1))
		}
		out = c.Take(a, at[:n])
	}
	out.Len, out.Valid = n, valid
	return out
}

func (c *Column) takeMixed(a *Arena, at []int32) Column {
	tags := Gather(a, c.Tags, at)
	picks := make([][]int32, len(c.Children))
	for i, tag := range tags {
		picks[tag] = append(picks[tag], c.Offsets[at[i]])
	}
	variants := make([]Column, len(picks))
	for tag := range variants {
		variants[tag] = c.Children[tag].Take(a, picks[tag])
	}
	return plainest(a, tags, variants)
}

// plainest is like [Mix], but drops unused variants and gives a plain column if only one is left.
func plainest(a *Arena, tags []int32, variants []Column) Column {
	renumbered := make([]int32, len(variants))
	used := variants[:1:1]
	for tag := 1; tag < len(variants); tag++ {
		if variants[tag].Len > 0 {
			renumbered[tag] = int32(len(used))
			used = append(used, variants[tag])
		}
	}
	if len(used) == 1 {
		return Column{Len: len(tags)}
	}
	if len(used) < len(variants) {
		tags = Gather(a, renumbered, tags)
	}
	mixed := Mix(a, tags, used)
	if len(used) == 2 {
		return used[1].Spread(a, mixed.Valid, mixed.Len)
	}
	return mixed
}

func eachChild(c *Column, f func(*Column) Column) []Column {
	out := make([]Column, len(c.Children))
	for k := range out {
		out[k] = f(&c.Children[k])
	}
	return out
}

func sequence(a *Arena, from, to int) []int32 {
	at := Alloc[int32](a, to-from)
	for i := range at {
		at[i] = int32(from + i)
	}
	return at
}

// Gather returns the values at the given positions. T must hold no pointers.
func Gather[T any](a *Arena, values []T, at []int32) []T {
	out := Alloc[T](a, len(at))
	for i, row := range at {
		out[i] = values[row]
	}
	return out
}

func gatherAs[T any](a *Arena, data []byte, at []int32) []byte {
	return reinterpret[byte](Gather(a, reinterpret[T](data), at))
}

var takeFixed = [...]func(*Arena, []byte, []int32) []byte{
	1: gatherAs[uint8], 2: gatherAs[uint16], 4: gatherAs[uint32], 8: gatherAs[uint64], 16: gatherAs[[2]uint64],
}

func takeOffsets(a *Arena, offsets, at []int32) []int32 {
	out := Alloc[int32](a, len(at)+1)
	out[0] = 0
	size := 0
	for i, row := range at {
		size += int(offsets[row+1] - offsets[row])
		out[i+1] = int32(size)
	}
	checkOffset(size)
	return out
}

// takeBytes moves a short value as one block of fixed size, which needs no branch on its length.
func takeBytes(a *Arena, c *Column, at, offsets []int32) []byte {
	type block = [32]byte
	out := Alloc[byte](a, int(offsets[len(at)]))
	src, dst := unsafe.Pointer(unsafe.SliceData(c.Data)), unsafe.Pointer(unsafe.SliceData(out))
	lastBlock := cap(c.Data) - len(block{})
	for i, row := range at {
		from, to := int(c.Offsets[row]), int(offsets[i])
		if size := int(offsets[i+1]) - to; size <= len(block{}) && from <= lastBlock {
			moved := *(*block)(unsafe.Add(src, from))
			*(*block)(unsafe.Add(dst, to)) = moved
		} else {
			copy(out[to:], c.Data[from:from+size])
		}
	}
	return out
}
