package format

import (
	"encoding/binary"
	"unsafe"

	"github.com/rowmill/rowmill/rows"
)

// A thread is one column's share of each row: a constant, the row's cell, and another constant
// whose last byte is the separator, which the end of a row replaces.
type thread struct {
	before    unsafe.Pointer
	offsets   unsafe.Pointer
	data      unsafe.Pointer
	beforeLen int
	afterLen  int
	after     uint64
	size      int // of all cells
}

// newThread keeps before, which must have [rows.Slack] unless it is empty.
func newThread(before []byte, c cells, after string) thread {
	if len(before) == 0 {
		before = c.data[:0]
	}
	return thread{start(before), start(c.offsets), start(c.data), len(before), len(after), word(after), c.size()}
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// A frame is what surrounds each row, and what stands for one that is not valid. None exceeds eight bytes.
type frame struct{ open, close, null string }

// weave makes n rows, each from the threads that its shape lists.
func weave(a *rows.Arena, n int, threads []thread, shapes rows.Shapes, f frame, valid rows.Bitmap) cells {
	out := newCells(a, n, wovenSize(a, n, threads, shapes)+n*max(len(f.open)+len(f.close), len(f.null)))
	dst, at := out.data[:cap(out.data)], 0
	open, closing := word(f.open), word(f.close)
	for i := range n {
		if valid != nil && !valid.Get(i) {
			at += copy(dst[at:], f.null)
		} else {
			at = putWord(dst, at, open, len(f.open))
			if list := shapes.Lists[shapes.At(i)]; len(list) > 0 {
				at += weaveRow(unsafe.Add(start(dst), at), threads, list, i) - 1
			}
			at = putWord(dst, at, closing, len(f.close))
		}
		out.offsets[i+1] = int32(at)
	}
	out.data = dst[:at]
	return out
}

// wovenSize is at least the bytes that the threads add to n rows.
func wovenSize(a *rows.Arena, n int, threads []thread, shapes rows.Shapes) (size int) {
	uses := rows.Zeroed[int](a, len(shapes.Lists))
	if shapes.Of == nil && n > 0 {
		uses[0] = n
	}
	for _, shape := range shapes.Of {
		uses[shape]++
	}
	for shape, count := range uses {
		if count == 0 {
			continue
		}
		for _, k := range shapes.Lists[shape] {
			size += count * (threads[k].beforeLen + threads[k].afterLen)
		}
	}
	for k := range threads {
		size += threads[k].size
	}
	return size
}

// weaveRow writes the listed threads' share of one row at dst, and returns its size.
func weaveRow(dst unsafe.Pointer, threads []thread, list []int32, row int) int {
	at := dst
	for _, k := range list {
		t := &threads[k]
		overcopy(at, t.before, t.beforeLen)
		at = unsafe.Add(at, t.beforeLen)
		bounds := (*[2]int32)(unsafe.Add(t.offsets, 4*row))
		size := int(bounds[1] - bounds[0])
		overcopy(at, unsafe.Add(t.data, bounds[0]), size)
		at = unsafe.Add(at, size)
		binary.LittleEndian.PutUint64((*[8]byte)(at)[:], t.after)
		at = unsafe.Add(at, t.afterLen)
	}
	return int(uintptr(at) - uintptr(dst))
}

// overcopy copies n bytes in whole blocks, which is quicker. Both sides must have [rows.Slack].
func overcopy(dst, src unsafe.Pointer, n int) {
	for i := 0; ; i += 32 {
		*(*[16]byte)(unsafe.Add(dst, i)) = *(*[16]byte)(unsafe.Add(src, i))
		*(*[16]byte)(unsafe.Add(dst, i+16)) = *(*[16]byte)(unsafe.Add(src, i+16))
		if i+32 >= n {
			return
		}
	}
}

// put overcopies src[from:to] to dst[at:], and returns where it ends.
func put(dst []byte, at int, src []byte, from, to int) int {
	overcopy(unsafe.Add(start(dst), at), unsafe.Add(start(src), from), to-from)
	return at + to - from
}

// putWord writes the lowest n bytes of w to dst[at:], and returns where they end.
func putWord(dst []byte, at int, w uint64, n int) int {
	binary.LittleEndian.PutUint64(dst[at:], w)
	return at + n
}
