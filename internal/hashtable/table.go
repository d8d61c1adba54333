// Package hashtable is the one hash table of groups, joins and distinct. It numbers encoded keys
// from 0, in the order in which they are first inserted, a column of keys at a time.
package hashtable

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// A Table is empty as its zero value. Find may run on several goroutines while nothing is inserted.
//
// The keys lie in order of number. The buckets only say which of them to compare, and are
// small enough to stay in the cache long after the keys have outgrown it.
type Table struct {
	buckets []bucket
	data    []byte // with room for a short key behind it
	offsets []int32
}

// A bucket fills from the front, and overflows into the next. A free slot is 0. Another has a
// key's number plus one in the bits of [Table.numberBits], and the key's hash in the others.
type bucket [8]uint32

// keysPerBucket is the most on average, at which one key in a hundred overflows.
const keysPerBucket = 4

func (t *Table) numberBits() uint32 { return uint32(2*keysPerBucket*len(t.buckets) - 1) }

// Sized returns an empty table that takes the given keys without growing.
func Sized(keys *rows.Column) Table {
	return Table{
		buckets: grow.To[bucket](nil, 1<<bits.Len(uint(keys.Len/keysPerBucket))),
		data:    grow.Room[byte](nil, int(keys.Offsets[keys.Len]-keys.Offsets[0])+short),
		offsets: make([]int32, 1, keys.Len+1),
	}
}

// Len returns the number of keys.
func (t *Table) Len() int { return max(len(t.offsets)-1, 0) }

// Size returns the bytes that the table takes.
func (t *Table) Size() int { return grow.Size(t.buckets) + cap(t.data) + grow.Size(t.offsets) }

// Keys returns the keys by number. It is valid until the next Insert.
func (t *Table) Keys() rows.Column {
	if t.offsets == nil {
		return rows.NullColumn(nil, entry.BytesType, 0)
	}
	return rows.Column{Type: entry.BytesType, Len: t.Len(), Data: t.data, Offsets: t.offsets}
}

// Load is like [Small.Load].
func (t *Table) Load() {
	grow.Load(t.buckets)
	grow.Load(t.data)
	grow.Load(t.offsets)
}

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.buckets)
	t.data, t.offsets = t.data[:0], append(t.offsets[:0], 0)
}

// Insert sets ids[i] to the number of key i, which it adds if it is new. It returns where those first appear.
func (t *Table) Insert(a *rows.Arena, keys *rows.Column, hashes []uint64, ids []int32) (added []int32) {
	if t.buckets == nil {
		t.buckets, t.offsets = make([]bucket, 32), []int32{0}
	}
	added = rows.Alloc[int32](a, len(hashes))[:0]
	for i := range t.guess(keys, hashes, ids, true) {
		key, hash := keys.Bytes(i), uint32(hashes[i])
		slot := t.probe(key, hash)
		if ids[i] = int32(*slot&t.numberBits()) - 1; *slot == 0 {
			ids[i], added = int32(t.Len()), append(added, int32(i))
			t.add(slot, key, hash)
		}
	}
	return added
}

// Find sets ids[i] to the number of key i, or to -1.
func (t *Table) Find(keys *rows.Column, hashes []uint64, ids []int32) {
	for i := range t.guess(keys, hashes, ids, false) {
		if ids[i] = -1; t.Len() > 0 {
			ids[i] = int32(*t.probe(keys.Bytes(i), uint32(hashes[i]))&t.numberBits()) - 1
		}
	}
}

// probe returns the slot that holds the key, or the free one where it belongs.
func (t *Table) probe(key []byte, hash uint32) *uint32 {
	numbers := t.numberBits()
	for at := hash; ; at++ {
		b := &t.buckets[at&uint32(len(t.buckets)-1)]
		for k, slot := range b {
			if n := slot & numbers; slot == 0 || slot^hash <= numbers && bytes.Equal(t.data[t.offsets[n-1]:t.offsets[n]], key) {
				return &b[k]
			}
		}
	}
}

func (t *Table) add(slot *uint32, key []byte, hash uint32) {
	if len(t.data)+len(key) > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	*slot = hash&^t.numberBits() | uint32(len(t.offsets))
	t.data = append(grow.Room(t.data, len(key)+short), key...)
	t.offsets = append(grow.Room(t.offsets, 1), int32(len(t.data)))
	if t.Len() > keysPerBucket*len(t.buckets) {
		t.double()
	}
}

func (t *Table) double() {
	t.buckets = grow.To[bucket](nil, 2*len(t.buckets))
	all, numbers, last := t.Keys(), t.numberBits(), uint32(len(t.buckets)-1)
	filled := make([]uint8, len(t.buckets))
	var a rows.Arena
	for from := 0; from < all.Len; from += stride {
		a.Reset()
		some := rows.Column{Len: min(stride, all.Len-from), Data: all.Data, Offsets: all.Offsets[from:]}
		for i, hash := range Hashes(&a, &some) {
			at := uint32(hash) & last
			for int(filled[at]) == len(bucket{}) {
				at = (at + 1) & last
			}
			t.buckets[at][filled[at]] = uint32(hash)&^numbers | uint32(from+i+1)
			filled[at]++
		}
	}
}
