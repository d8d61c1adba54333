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
	return thread{start(before), start(c.offsets), start(c.data), len(before), len(after), word(after), c.size()}
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// A frame is what surrounds each row, and what stands for one that is not valid. None exceeds eight bytes.
type frame struct{ open, close, null string }

// A loom is what it takes to weave rows: each is the threads that its shape lists, in a frame.
type loom struct {
	threads           []thread
	lists             [][]int32
	shapeOf           []int32 // nil if every row has the first list
	open, close       uint64
	openLen, closeLen int
	dst               unsafe.Pointer
	offsets           []int32
}

// weave makes n rows.
func weave(a *rows.Arena, n int, threads []thread, shapes rows.Shapes, f frame, valid rows.Bitmap) cells {
	out := newCells(a, n, wovenSize(a, n, threads, shapes)+n*max(len(f.open)+len(f.close), len(f.null)))
	l := loom{threads, shapes.Lists, shapes.Of, word(f.open), word(f.close), len(f.open), len(f.close), start(out.data), out.offsets}
	for from := 0; from < n; {
		to := n
		if valid != nil {
			for to = from; to < n && valid.Get(to); {
				to++
			}
		}
		l.run(from, to)
		if out.data = out.data[:out.offsets[to]]; to < n {
			out.data = append(out.data, f.null...)
			out.end(to)
		}
		from = to + 1
	}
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

// runPortable writes rows from up to to, at offsets[from], and sets the offsets of their ends.
func (l *loom) runPortable(from, to int) {
	at := unsafe.Add(l.dst, l.offsets[from])
	for row := from; row < to; row++ {
		at = store(at, l.open, l.openLen)
		list := l.lists[0]
		if l.shapeOf != nil {
			list = l.lists[l.shapeOf[row]]
		}
		for _, k := range list {
			t := &l.threads[k]
			if t.beforeLen > 0 {
				at = overcopy(at, t.before, t.beforeLen)
			}
			bounds := (*[2]int32)(unsafe.Add(t.offsets, 4*row))
			at = overcopy(at, unsafe.Add(t.data, bounds[0]), int(bounds[1]-bounds[0]))
			at = store(at, t.after, t.afterLen)
		}
		at = store(unsafe.Add(at, -min(len(list), 1)), l.close, l.closeLen)
		l.offsets[row+1] = int32(uintptr(at) - uintptr(l.dst))
	}
}

// store writes the lowest n bytes of w, and returns where they end. dst must have [rows.Slack].
func store(dst unsafe.Pointer, w uint64, n int) unsafe.Pointer {
	binary.LittleEndian.PutUint64((*[8]byte)(dst)[:], w)
	return unsafe.Add(dst, n)
}

// overcopy copies n bytes in whole blocks, which is quicker. Both sides must have [rows.Slack].
func overcopy(dst, src unsafe.Pointer, n int) (end unsafe.Pointer) {
	for i := 0; ; i += 32 {
		*(*[16]byte)(unsafe.Add(dst, i)) = *(*[16]byte)(unsafe.Add(src, i))
		*(*[16]byte)(unsafe.Add(dst, i+16)) = *(*[16]byte)(unsafe.Add(src, i+16))
		if i+32 >= n {
			return unsafe.Add(dst, n)
		}
	}
}

// put overcopies src[from:to] to dst[at:], and returns where it ends.
func put(dst []byte, at int, src []byte, from, to int) int {
	overcopy(unsafe.Add(start(dst), at), unsafe.Add(start(src), from), to-from)
	return at + to - from
}
