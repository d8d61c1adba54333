package profile

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// A tally is how often a hash occurs, and in a variant, where first.
type tally struct {
	hash  uint64
	count int64
	first int32
}

// tallies are in order of first appearance.
type tallies struct {
	all   []tally
	slots []int32 // positions in all, from 1, by the hash's lowest bits
}

func countHashes(a *rows.Arena, hashes []uint64) []tally {
	t := tallies{rows.Alloc[tally](a, len(hashes))[:0], rows.Zeroed[int32](a, 2<<bits.Len(uint(len(hashes))))}
	for i, hash := range hashes {
		if slot := t.slots[hash&uint64(len(t.slots)-1)]; slot != 0 && t.all[slot-1].hash == hash { // the usual case, quickly
			t.all[slot-1].count++
		} else {
			t.add(tally{hash, 1, int32(i)})
		}
	}
	return t.all
}

// lowHashes lists the hashes up to ceiling, as often as they occur.
func lowHashes(a *rows.Arena, hashes []uint64, ceiling uint64) []tally {
	low, n := rows.Alloc[tally](a, len(hashes)), 0
	for _, hash := range hashes {
		low[n] = tally{hash: hash, count: 1}
		n += int(kernel.Bit(hash <= ceiling))
	}
	return low[:n]
}

// slot returns the slot that has a hash, or the empty one where it belongs.
func (t *tallies) slot(hash uint64) *int32 {
	mask := uint64(len(t.slots) - 1)
	at := hash & mask
	for t.slots[at] != 0 && t.all[t.slots[at]-1].hash != hash {
		at = (at + 1) & mask
	}
	return &t.slots[at]
}

// fetched yields some tallies, having asked for their places a run at a time. In a wide table, no column's stay in the cache.
func (t *tallies) fetched(some []tally) iter.Seq[tally] {
	return func(yield func(tally) bool) {
		var places [grow.Run]int32
		for run := range slices.Chunk(some, grow.Run) {
			at := places[:len(run)]
			for i := range at {
				at[i] = int32(run[i].hash & uint64(len(t.slots)-1))
			}
			grow.FetchAt(t.slots, at, 1)
			for i := range at {
				at[i] = t.slots[at[i]] - 1
			}
			grow.FetchAt(t.all, at, 1)
			for _, one := range run {
				if !yield(one) {
					return
				}
			}
		}
	}
}

// add reports whether the hash is new. Some slot must stay empty.
func (t *tallies) add(more tally) bool {
	slot := t.slot(more.hash)
	if *slot != 0 {
		t.all[*slot-1].count += more.count
		return false
	}
	t.all = append(t.all, more)
	*slot = int32(len(t.all))
	return true
}

// count is for a hash that has been added.
func (t *tallies) count(hash uint64) int64 { return t.all[*t.slot(hash)-1].count }

// rebuild drops the hashes above ceiling, and makes room for n in all.
func (t *tallies) rebuild(ceiling uint64, n int) {
	t.all = slices.DeleteFunc(t.all, func(one tally) bool { return one.hash > ceiling })
	t.all = slices.Grow(t.all, max(n-len(t.all), 0))
	if size := 2 << bits.Len(uint(n)); size > len(t.slots) {
		t.slots = make([]int32, size)
	} else {
		clear(t.slots)
	}
	for i, one := range t.all {
		*t.slot(one.hash) = int32(i + 1)
	}
}

// nth returns the hash that has k lower ones. None is above ceiling.
// Hashes lie evenly, so it sorts only the few that share its leading bits.
func (t *tallies) nth(k int, ceiling uint64) uint64 {
	shift := max(bits.Len64(ceiling)-8, 0)
	var sizes [1 << 8]int
	for _, one := range t.all {
		sizes[one.hash>>shift]++
	}
	var leading uint64
	for ; k >= sizes[leading]; leading++ {
		k -= sizes[leading]
	}
	var near []uint64
	for _, one := range t.all {
		if one.hash>>shift == leading {
			near = append(near, one.hash)
		}
	}
	slices.Sort(near)
	return near[k]
}
