package rows

import (
	"slices"
	"unsafe"

	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/invariants"
)

// An Arena hands out the memory of one chunk and takes it all back at once.
//
// The engine builds a chunk in an arena only when everything that will see it has promised not
// to keep it. A chunk that can reach a user's code lives on the heap, and is theirs for good.
// A nil *Arena is the heap. An arena serves one goroutine at a time.
type Arena struct {
	blocks [][]byte // those before next have been drawn on since the last Reset
	next   int
	free   []byte // the rest of the latest
	size   int    // of all blocks
	used   int
	most   int // that was used between two Resets
}

// Slack is the spare capacity, in bytes, behind every slice from [Alloc].
// It lets a kernel load and store whole words past the last value.
const Slack = 64

const (
	cacheLine = 64
	minBlock  = 32 << 10
	maxKept   = 16 << 20
)

// Alloc returns n values with unspecified content. T must hold no pointers.
func Alloc[T any](a *Arena, n int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	capacity := n + (Slack+size-1)/size
	if a == nil {
		return grow.Make[T](n, capacity)
	}
	return unsafe.Slice((*T)(a.take(capacity*size)), capacity)[:n]
}

// Zeroed is like [Alloc], with every value zero.
func Zeroed[T any](a *Arena, n int) []T {
	s := Alloc[T](a, n)
	if a != nil {
		clear(s)
	}
	return s
}

// Clone is like [Alloc], with the values of s.
func Clone[T any](a *Arena, s []T) []T { return append(Alloc[T](a, len(s))[:0], s...) }

func (a *Arena) take(size int) unsafe.Pointer {
	size = (size + cacheLine - 1) &^ (cacheLine - 1)
	if size > len(a.free) {
		a.nextBlock(size)
	}
	p := unsafe.Pointer(&a.free[0])
	a.free, a.used = a.free[size:], a.used+size
	return p
}

// nextBlock prefers a block that an earlier chunk used, since the first touch of a page is costly.
func (a *Arena) nextBlock(size int) {
	k := slices.IndexFunc(a.blocks[a.next:], func(block []byte) bool { return len(block) >= size })
	if k < 0 {
		block := newBlock(max(size+size/8, minBlock, min(a.used/4, maxKept)))
		k, a.blocks, a.size = len(a.blocks)-a.next, append(a.blocks, block), a.size+len(block)
	}
	unused := a.blocks[a.next:]
	unused[0], unused[k] = unused[k], unused[0]
	a.free = unused[0]
	a.next++
}

func newBlock(size int) []byte { return grow.Make[byte](size, size) }

// Reset takes back everything that the arena handed out.
func (a *Arena) Reset() {
	if invariants.Enabled { // make a stale reference show
		for _, block := range a.blocks[:a.next] {
			for i := range block {
				block[i] = 0xA5
			}
		}
	}
	switch a.most = max(a.most, a.used); {
	case a.used > maxKept:
		*a = Arena{}
	case a.size > 2*a.most+minBlock: // the blocks do not suit what is asked for
		block := newBlock(a.most + a.most/4)
		a.blocks, a.size = [][]byte{block}, len(block)
	}
	a.next, a.free, a.used = 0, nil, 0
}

// reinterpret views the memory of s, spare capacity included, as values of another type.
func reinterpret[To, From any](s []From) []To {
	from, to := int(unsafe.Sizeof(*new(From))), int(unsafe.Sizeof(*new(To)))
	if cap(s)*from < to {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*from/to)[:len(s)*from/to]
}
