package rows

import (
	"unsafe"

	"github.com/rowmill/rowmill/internal/invariants"
)

// An Arena hands out the memory of one chunk and takes it all back at once.
//
// The engine builds a chunk in an arena only when everything that will see it has promised not
// to keep it. A chunk that can reach a user's code lives on the heap, and is theirs for good.
// A nil *Arena is the heap. An arena serves one goroutine at a time.
type Arena struct {
	block []byte
	used  int
	spent int // in blocks that filled up since the last Reset
}

// Slack is the spare capacity, in bytes, behind every slice from [Alloc].
// It lets a kernel load and store whole words past the last value.
const Slack = 64

const (
	cacheLine    = 64
	minBlock     = 32 << 10
	maxKeptBlock = 16 << 20
)

// Alloc returns n values with unspecified content. T must hold no pointers.
func Alloc[T any](a *Arena, n int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	capacity := n + (Slack+size-1)/size
	if a == nil {
		return make([]T, n, capacity)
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
	if size > len(a.block)-a.used {
		a.spent += a.used
		a.block, a.used = make([]byte, max(size, minBlock, min(a.spent, maxKeptBlock))), 0
	}
	p := unsafe.Pointer(&a.block[a.used])
	a.used += size
	return p
}

// Reset takes back everything that the arena handed out.
func (a *Arena) Reset() {
	if invariants.Enabled { // make a stale reference show
		for i := range a.block[:a.used] {
			a.block[i] = 0xA5
		}
	}
	need := a.spent + a.used
	switch {
	case need > maxKeptBlock:
		a.block = nil
	case need > len(a.block):
		a.block = make([]byte, need+need/4)
	}
	a.used, a.spent = 0, 0
}

// reinterpret views the memory of s, spare capacity included, as values of another type.
func reinterpret[To, From any](s []From) []To {
	from, to := int(unsafe.Sizeof(*new(From))), int(unsafe.Sizeof(*new(To)))
	if cap(s)*from < to {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*from/to)[:len(s)*from/to]
}
