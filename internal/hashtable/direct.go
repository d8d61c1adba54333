package hashtable

import (
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// A Direct has the numbers of integers that lie close together, as ids do, and so need no hash.
// It is empty as its zero value.
type Direct struct {
	ids   []int32 // by key-least: the number plus one. The last is 0, and stands for all other keys.
	least int64
}

// DirectFor returns one with room for the keys from least to least+span.
func DirectFor(least int64, span int) Direct { return Direct{grow.To[int32](nil, span+2), least} }

// Size returns the bytes that it takes.
func (d *Direct) Size() int { return grow.Size(d.ids) }

// Find sets ids[i] to the number of key i, or to -1 if it is unknown or not valid. Calls may overlap.
func (d *Direct) Find(keys []int64, valid rows.Bitmap, ids []int32) {
	known, least := d.ids, d.least
	if known == nil {
		known = []int32{0}
	}
	other := uint64(len(known) - 1)
	for i, key := range keys[:len(ids)] {
		ids[i] = int32(min(uint64(key-least), other))
	}
	for i := 0; valid != nil && i < len(ids); i++ {
		if !valid.Get(i) {
			ids[i] = int32(other)
		}
	}
	for from, to := range grow.Ahead(known, ids, 1) {
		run := ids[from:to]
		for i, at := range run {
			run[i] = known[at] - 1
		}
	}
}

// Number returns the number of a key for which there is room. A new key gets next.
func (d *Direct) Number(key int64, next int32) int32 {
	slot := &d.ids[key-d.least]
	if *slot == 0 {
		*slot = next + 1
	}
	return *slot - 1
}

// Cover makes room for a key, unless that would take more than most entries. Keys wrap around, which does no harm.
func (d *Direct) Cover(key int64, most uint64) bool {
	if d.ids == nil {
		d.ids, d.least = []int32{0}, key
	}
	size, at := uint64(len(d.ids)-1), uint64(key-d.least)
	if at < size {
		return true
	}
	need, below := at, int64(at) < 0 // less one
	if below {
		need = size - at - 1
	}
	if need >= most {
		return false
	}
	larger, shift := grow.To[int32](nil, int(max(need+1, min(2*size, most))+1)), 0
	if below {
		shift = len(larger) - len(d.ids)
	}
	copy(larger[shift:], d.ids)
	d.ids, d.least = larger, d.least-int64(shift)
	return true
}

// Missing returns the positions of the negative ids.
func Missing(a *rows.Arena, ids []int32) []int32 {
	at, n := rows.Alloc[int32](a, len(ids)), 0
	for i, id := range ids {
		at[n] = int32(i)
		n += int(uint32(id) >> 31)
	}
	return at[:n]
}
