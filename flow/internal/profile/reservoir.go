package profile

import (
	"math"
	"math/rand/v2"
)

// A reservoir keeps a uniform sample of a stream, by Li's algorithm L, which draws how many items to pass over.
// Its seed is fixed, so which places it keeps depends on nothing but the stream's length.
type reservoir[T any] struct {
	size  int
	items []T
	seen  int64

	random *rand.Rand
	weight float64
	next   int64 // the place of the next item to keep, once it is full
}

// offer adds n items to the stream, and asks only for those that it keeps.
func (r *reservoir[T]) offer(n int, item func(i int) T) {
	for i := 0; i < n && len(r.items) < r.size; i++ {
		if r.items = append(r.items, item(i)); len(r.items) == r.size {
			r.random, r.weight, r.next = rand.New(rand.NewPCG(1, 1)), 1, int64(r.size)-1
			r.advance()
		}
	}
	for ; r.random != nil && r.next < r.seen+int64(n); r.advance() {
		r.items[r.random.IntN(r.size)] = item(int(r.next - r.seen))
	}
	r.seen += int64(n)
}

func (r *reservoir[T]) advance() {
	r.weight *= math.Exp(-r.random.ExpFloat64() / float64(r.size))
	r.next += 1 + int64(-r.random.ExpFloat64()/math.Log1p(-r.weight))
}

// partial reports whether items were passed over.
func (r *reservoir[T]) partial() bool { return r.seen > int64(r.size) }

// scale turns a count in the sample into one in the stream.
func (r *reservoir[T]) scale(n int64) int64 {
	return int64(math.Round(float64(n) * float64(r.seen) / float64(len(r.items))))
}
