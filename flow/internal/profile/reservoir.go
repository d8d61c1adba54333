package profile

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rowmill/rowmill/internal/grow"
)

// A schedule says which items of a stream a uniform sample of size items keeps, by Li's algorithm L.
// Its seed is fixed, so it depends on nothing but the size, and is drawn once for all columns.
// It grows with the logarithm of the longest stream.
type schedule struct {
	size   int
	swaps  []swap
	random *rand.Rand
	weight float64
}

// A swap puts the item at a place in the stream into a slot of the full sample.
type swap struct {
	place int64
	slot  int
}

func newSchedule(size int) *schedule {
	return &schedule{size: size, random: rand.New(rand.NewPCG(1, 1)), weight: 1}
}

// swap returns swap k, which is at most the next to be drawn.
func (s *schedule) swap(k int) swap {
	if k == len(s.swaps) {
		place := int64(s.size)
		if k > 0 {
			place = s.swaps[k-1].place + 1
		}
		s.weight *= math.Exp(-s.random.ExpFloat64() / float64(s.size))
		place += int64(-s.random.ExpFloat64() / math.Log1p(-s.weight))
		s.swaps = append(s.swaps, swap{place, s.random.IntN(s.size)})
	}
	return s.swaps[k]
}

// A reservoir keeps a uniform sample of a stream.
type reservoir[T any] struct {
	*schedule
	items   []T
	seen    int64
	swapped int
}

// offer adds n items to the stream. It asks only for those that it keeps, and shows what each replaces.
func (r *reservoir[T]) offer(n int, item func(i int, old T) T) {
	r.items = slices.Grow(r.items, min(n, r.size-len(r.items)))
	for i := 0; i < n && len(r.items) < r.size; i++ {
		r.items = append(r.items, item(i, *new(T)))
	}
	var slots [grow.Run]int32
	for count := len(slots); count == len(slots); r.swapped += count {
		for count = 0; count < len(slots) && r.swap(r.swapped+count).place < r.seen+int64(n); count++ {
			slots[count] = int32(r.swaps[r.swapped+count].slot)
		}
		grow.FetchAt(r.items, slots[:count], 1)
		for _, s := range r.swaps[r.swapped:][:count] {
			r.items[s.slot] = item(int(s.place-r.seen), r.items[s.slot])
		}
	}
	r.seen += int64(n)
}

// partial reports whether items were passed over.
func (r *reservoir[T]) partial() bool { return r.seen > int64(r.size) }

// scale turns a count in the sample into one in the stream.
func (r *reservoir[T]) scale(n int64) int64 {
	return int64(math.Round(float64(n) * float64(r.seen) / float64(len(r.items))))
}
