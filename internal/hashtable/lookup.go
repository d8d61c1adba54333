package hashtable

import (
	"iter"
	"unsafe"

	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

const (
	// stride is how many keys are looked up together. What they touch must stay in the cache.
	stride = 2048
	// ahead is how many keys early a load from memory is started.
	ahead = 128
)

// A lookup finds most of a stride's keys, in loops whose cache misses overlap and in which no
// branch depends on what is loaded.
type lookup struct {
	picked [stride + 2*ahead]int32 // always the numbers of keys
	open   [stride]int32
	writes bool // so the buckets are best taken from the other cores' caches
}

// guess sets the ids of most keys that the table has, and yields the positions of the others, in order.
func (t *Table) guess(keys *rows.Column, hashes []uint64, ids []int32, writes bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		l := lookup{writes: writes}
		data := padded(keys)
		for from := 0; from < len(hashes); from += stride {
			n := min(stride, len(hashes)-from)
			if t.Len() > 0 {
				pick(t.buckets, hashes[from:][:n], &l, t.numberBits(), uint32(t.Len()-1))
				n = confirm(t.data, t.offsets, data, keys.Offsets[from:][:n+1], &l)
				copy(ids[from:], l.picked[:min(stride, len(hashes)-from)])
			} else {
				for k := range l.open {
					l.open[k] = int32(k)
				}
			}
			for _, k := range l.open[:n] {
				if !yield(from + int(k)) {
					return
				}
			}
		}
	}
}

// pickPortably takes for each hash the number in a slot that agrees with it, or else any up to last.
func pickPortably(buckets []bucket, hashes []uint64, l *lookup, numbers, last uint32) {
	at := l.picked[:len(hashes)]
	for k, hash := range hashes {
		at[k] = int32(hash) & int32(len(buckets)-1)
	}
	for from, to := range grow.Ahead(buckets, at, 1) {
		for k := from; k < to; k++ {
			at[k] = int32(min(buckets[at[k]].least(uint32(hashes[k])&^numbers)-1, last))
		}
	}
}

// least gives the number bits of a slot that has the tag, if there is one. See [Snapshot] for the race.
//
//go:norace
func (b *bucket) least(tag uint32) uint32 {
	return min(b[0]^tag, b[1]^tag, b[2]^tag, b[3]^tag, b[4]^tag, b[5]^tag, b[6]^tag, b[7]^tag)
}

// confirmPortably lists the keys that differ from the stored ones that were picked, and returns how many do.
func confirmPortably(stored []byte, bounds []int32, data unsafe.Pointer, offsets []int32, l *lookup) (n int) {
	picked, starts := l.picked[:len(offsets)-1], l.open[:len(offsets)-1]
	for k, id := range picked {
		starts[k] = bounds[id]
	}
	for from, to := range grow.Ahead(stored, starts, short) {
		for k := from; k < to; k++ {
			key, other := unsafe.Add(data, offsets[k]), unsafe.Add(unsafe.Pointer(unsafe.SliceData(stored)), starts[k])
			size := offsets[k+1] - offsets[k]
			differs := uint64((bounds[picked[k]+1] - starts[k]) ^ size)
			for ; size > short && differs == 0; size -= short {
				differs = difference(key, other, short)
				key, other = unsafe.Add(key, short), unsafe.Add(other, short)
			}
			differs |= difference(key, other, min(size, short))
			l.open[n] = int32(k)
			n += int((differs | -differs) >> 63)
		}
	}
	return n
}

// difference is 0 if two short keys are equal. It masks the bytes behind them, which may be changing.
//
//go:norace
func difference(a, b unsafe.Pointer, size int32) uint64 {
	x, y, mask := (*[4]uint64)(a), (*[4]uint64)(b), &masks[size]
	return (x[0]^y[0])&mask[0] | (x[1]^y[1])&mask[1] | (x[2]^y[2])&mask[2] | (x[3]^y[3])&mask[3]
}
