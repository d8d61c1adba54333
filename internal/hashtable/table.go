// Package hashtable is the one hash table of groups, joins and distinct. It numbers encoded keys
// from 0, in the order in which they are first inserted, a column of keys at a time.
package hashtable

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// A Digest is a short key itself, or a long key's length and hash. It is the same in every process.
type Digest struct {
	low  uint64
	high uint32 // three more bytes, and the length or long
}

const (
	maxInline = 11
	maxWords  = 32
	long      = 1 << 31

	odd1, odd2, odd3 = 0xA0761D6478BD642F, 0xE7037ED1A0B428DB, 0x9E3779B97F4A7C15
)

// Digests prepares keys for a table. It is the part of the work that needs no table.
func Digests(a *rows.Arena, keys *rows.Column) []Digest {
	digests := rows.Alloc[Digest](a, keys.Len)
	for i := range digests {
		key := keys.Bytes(i)
		if len(key) > maxWords {
			digests[i] = longDigest(xxh3.Hash(key), len(key))
			continue
		} else if len(key) > maxInline {
			a, b, c, d := words(unsafe.Pointer(&key[0]), len(key))
			digests[i] = longDigest(mix(a^odd1, b^odd2)+mix(c^odd3, d^odd1), len(key))
			continue
		}
		if cap(key) < 12 {
			key = append(make([]byte, 0, 12), key...)
		}
		size := uint(len(key))
		low := binary.LittleEndian.Uint64(key[:8]) &^ (math.MaxUint64 << (8 * size))
		high := binary.LittleEndian.Uint32(key[8:12]) &^ (math.MaxUint32 << (8 * (max(size, 8) - 8)))
		digests[i] = Digest{low, high | uint32(size)<<24}
	}
	return digests
}

func longDigest(hash uint64, size int) Digest {
	return Digest{hash&^math.MaxInt32 | uint64(size), long}
}

// Hash mixes the digest. A table uses the low half; the high half is free to pick a partition.
func (d Digest) Hash() uint64 { return mix(mix(d.low^odd1, uint64(d.high)<<8^odd2), odd3) }

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// words covers a key of 8 to maxWords bytes with four words, which may overlap.
func words(key unsafe.Pointer, size int) (a, b, c, d uint64) {
	last := size - 8
	return word(key, 0), word(key, min(8, last)), word(key, min(16, last)), word(key, last)
}

func word(key unsafe.Pointer, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(key, at))[:])
}

// home is where the search for a key starts. It is even, so that two slots come with one load.
func (d Digest) home() uint64 { return d.Hash() &^ 1 }

// A Table is empty as its zero value. Find may run on several goroutines while nothing is inserted.
type Table struct {
	slots   []slot
	data    []byte
	offsets []int32
}

// A slot holds a digest. For a long key, the spare bits of high say where in data it starts.
type slot struct {
	low  uint64
	high uint32
	id   int32 // plus one, so that zero is free
}

func (s *slot) digest() Digest { return Digest{s.low, min(s.high, long)} }

// Sized returns an empty table that takes the given keys without growing.
func Sized(keys *rows.Column) Table {
	return Table{
		slots:   make([]slot, 1<<bits.Len(uint(2*max(keys.Len, 1)))),
		data:    make([]byte, 0, keys.Offsets[keys.Len]-keys.Offsets[0]),
		offsets: make([]int32, 1, keys.Len+1),
	}
}

// Len returns the number of keys.
func (t *Table) Len() int { return max(len(t.offsets)-1, 0) }

// Size returns the bytes that the table takes.
func (t *Table) Size() int { return 16*len(t.slots) + cap(t.data) + 4*cap(t.offsets) }

// Keys returns the keys by number. It is valid until the next Insert.
func (t *Table) Keys() rows.Column {
	if t.offsets == nil {
		return rows.NullColumn(nil, entry.BytesType, 0)
	}
	return rows.Column{Type: entry.BytesType, Len: t.Len(), Data: t.data, Offsets: t.offsets}
}

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.data, t.offsets = t.data[:0], append(t.offsets[:0], 0)
}

// Insert sets ids[i] to the number of key i, which it adds if it is new.
func (t *Table) Insert(keys *rows.Column, digests []Digest, ids []int32) {
	if t.slots == nil {
		t.slots, t.offsets = make([]slot, 256), []int32{0}
	}
	var l lookup
	for from := 0; from < len(digests); from += stride {
		for _, k := range l.guess(t, keys, digests, ids, from) {
			i := from + int(k)
			s := t.probe(digests[i], keys, i)
			if ids[i] = s.id - 1; s.id == 0 {
				ids[i] = t.add(s, digests[i], keys.Bytes(i))
			}
		}
	}
}

// Find sets ids[i] to the number of key i, or to -1.
func (t *Table) Find(keys *rows.Column, digests []Digest, ids []int32) {
	if t.slots == nil {
		t = &Table{slots: make([]slot, 2), offsets: []int32{0}}
	}
	var l lookup
	for from := 0; from < len(digests); from += stride {
		for _, k := range l.guess(t, keys, digests, ids, from) {
			i := from + int(k)
			ids[i] = t.probe(digests[i], keys, i).id - 1
		}
	}
}

// probe returns the slot that holds key i, or the free one where it belongs.
func (t *Table) probe(d Digest, keys *rows.Column, i int) *slot {
	mask := uint64(len(t.slots) - 1)
	for at := d.home(); ; at++ {
		s := &t.slots[at&mask]
		if s.id == 0 || s.digest() == d && (d.high != long || bytes.HasPrefix(t.data[s.high&^long:], keys.Bytes(i))) {
			return s
		}
	}
}

func (t *Table) add(s *slot, d Digest, key []byte) int32 {
	if len(t.data)+len(key) > math.MaxInt32 {
		panic(rows.ErrTooLarge)
	}
	if *s = (slot{d.low, d.high, int32(len(t.offsets))}); d.high == long {
		s.high |= uint32(len(t.data))
	}
	t.data = append(grow.Room(t.data, len(key)), key...)
	t.offsets = append(grow.Room(t.offsets, 1), int32(len(t.data)))
	if 2*t.Len() > len(t.slots) {
		t.double()
	}
	return int32(t.Len() - 1)
}

func (t *Table) double() {
	used, n := t.slots, 0
	for _, s := range used { // packs them with no branch to mispredict
		used[n] = s
		n += int(uint32(-s.id) >> 31)
	}
	slots := grow.To[slot](nil, 2*len(used))
	mask := uint64(len(slots) - 1)
	for _, s := range used[:n] {
		at := s.digest().home() & mask
		for at += uint64(uint32(-slots[at].id) >> 31); slots[at&mask].id != 0; {
			at++
		}
		slots[at&mask] = s
	}
	t.slots = slots
}
