// Package kernel holds the loops that compute on whole columns.
//
// A kernel's operands have n values, or one that stands for every row. Kernels ignore nulls:
// they compute on whatever a null's slot holds, and the caller masks results and failures.
//
// Here and in package expr, some functions that return a hot closure are marked go:noinline.
// Once the compiler has inlined such a function, it inlines no call within the closure.
package kernel

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// An Operand reads a fixed-width column of n values, or of one for every row.
type Operand[T any] struct {
	first unsafe.Pointer
	step  uintptr
}

// Read returns c as an operand.
func Read[T any](c *rows.Column) Operand[T] {
	values := rows.Values[T](c)
	o := Operand[T]{first: unsafe.Pointer(unsafe.SliceData(values))}
	if c.Len > 1 {
		o.step = unsafe.Sizeof(values[0])
	}
	return o
}

// At returns the value for row i, which it does not check against n.
func (o Operand[T]) At(i int) T { return *(*T)(unsafe.Add(o.first, uintptr(i)*o.step)) }

// Row returns where in c the value for row i is.
func Row(c *rows.Column, i int) int { return min(i, c.Len-1) }

// Bit is 1 for true. It compiles to no branch.
func Bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// Pack turns flags from [rows.Alloc], each 0 or 1, into a bitmap.
func Pack(a *rows.Arena, flags []byte) rows.Bitmap {
	out := rows.Alloc[byte](a, (len(flags)+7)/8)
	flags = flags[:8*len(out)]
	for i := range out {
		out[i] = byte(binary.LittleEndian.Uint64(flags[8*i:]) & 0x0101010101010101 * 0x0102040810204080 >> 56)
	}
	return out
}

// Bools makes a column of n bools.
func Bools(bits rows.Bitmap, n int) rows.Column {
	return rows.Column{Type: entry.BoolType, Len: n, Data: bits}
}

// And returns the bits set in both. Here and in [AndNot], a nil x or y has every bit set.
func And(a *rows.Arena, x, y rows.Bitmap, n int) rows.Bitmap {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return combine(a, x, y, n, bitutil.BitmapAnd)
}

// AndNot returns the bits set in x and clear in y.
func AndNot(a *rows.Arena, x, y rows.Bitmap, n int) rows.Bitmap {
	switch {
	case y == nil:
		return rows.NewBitmap(a, n, false)
	case x == nil:
		x = rows.NewBitmap(a, n, true)
	}
	return combine(a, x, y, n, bitutil.BitmapAndNot)
}

// Or returns the bits set in either.
func Or(a *rows.Arena, x, y rows.Bitmap, n int) rows.Bitmap {
	return combine(a, x, y, n, bitutil.BitmapOr)
}

func combine(a *rows.Arena, x, y rows.Bitmap, n int, op func(x, y []byte, xFrom, yFrom int64, out []byte, from, n int64)) rows.Bitmap {
	out := rows.Alloc[byte](a, (n+7)/8)
	op(x, y, 0, 0, out, 0, int64(len(out))*8)
	return out
}

// Present returns a bit for each of n rows whose value is not null.
func Present(a *rows.Arena, c *rows.Column, n int) rows.Bitmap {
	if c.Valid == nil || c.Len != n {
		return rows.NewBitmap(a, n, !c.IsNull(0))
	}
	return c.Valid
}

// A Text builds a column of strings, bytes or JSON. Append a value to Data, then call End.
type Text struct {
	Data    []byte
	offsets []int32
}

// NewText makes room for n values of about size bytes in all.
func NewText(a *rows.Arena, n, size int) Text {
	return Text{rows.Alloc[byte](a, size)[:0], append(rows.Alloc[int32](a, n+1)[:0], 0)}
}

// End ends a value.
func (t *Text) End() {
	if len(t.Data) != int(int32(len(t.Data))) {
		panic(rows.ErrTooLarge)
	}
	t.offsets = append(t.offsets, int32(len(t.Data)))
}

// Add adds a whole value.
func (t *Text) Add(s string) {
	t.Data = append(t.Data, s...)
	t.End()
}

// Column returns the values.
func (t *Text) Column(of entry.Type) rows.Column {
	return rows.Column{Type: of, Len: len(t.offsets) - 1, Offsets: t.offsets, Data: slices.Grow(t.Data, rows.Slack)}
}
