package hashtable

import (
	"bytes"
	"unsafe"

	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// stride is how many keys are looked up together. What they touch must stay in the cache.
const stride = 1024

// A lookup finds most of a stride's keys, in loops whose cache misses overlap and in which no
// branch depends on what is loaded.
type lookup struct {
	at     [stride]int32 // a key's slot, and then where its bytes are
	missed [stride]uint16
}

// guess sets the ids of the stride that starts at from, and returns the positions in it that it left open.
func (l *lookup) guess(t *Table, keys *rows.Column, digests []Digest, ids []int32, from int) []uint16 {
	digests = digests[from:min(from+stride, len(digests))]
	ids = ids[from:][:len(digests)]
	at, mask, highs := l.at[:len(digests)], uint64(len(t.slots)-1), uint32(0)
	for k, d := range digests {
		at[k], highs = int32(d.home()&mask), highs|d.high
	}
	for start, end := range grow.Ahead(t.slots, at, 2) {
		matchPairs(t.slots, digests[start:end], at[start:end], ids[start:end])
	}
	if highs&long == 0 {
		return l.open(ids)
	}
	for _, k := range l.crowded(t, digests, ids) {
		s := t.candidate(digests[k])
		ids[k], at[k] = s.id-1, int32(s.high&^long)
	}
	for start, end := range grow.Ahead(t.data, at, len(t.data)/max(t.Len(), 1)+1) {
		confirm(t.data, keys.Data, keys.Offsets[from+start:from+end+1], at[start:end], ids[start:end])
	}
	return l.open(ids)
}

// matchPairs sets each id from the two slots at its home, or to -1 if they have other digests.
func matchPairs(slots []slot, digests []Digest, at, ids []int32) {
	at, ids = at[:len(digests)], ids[:len(digests)]
	for k, d := range digests {
		pair := (*[2]slot)(slots[at[k]:])
		s := &pair[isZero(pair[1].low^d.low)&1]
		same := -int32(isZero(s.low ^ d.low | uint64(min(s.high, long)^d.high)))
		ids[k], at[k] = s.id&same-1, int32(s.high&^long)
	}
}

func isZero(word uint64) (bit uint8) {
	if word == 0 {
		bit = 1
	}
	return bit
}

func (l *lookup) open(ids []int32) []uint16 {
	n := 0
	for k, id := range ids {
		l.missed[n%stride] = uint16(k)
		n += int(uint32(id) >> 31)
	}
	return l.missed[:n]
}

// crowded returns the open positions whose keys may lie beyond the two slots at their home.
func (l *lookup) crowded(t *Table, digests []Digest, ids []int32) []uint16 {
	n, mask := 0, uint64(len(t.slots)-1)
	for _, k := range l.open(ids) {
		l.missed[n%stride] = k
		n += int(uint32(-t.slots[digests[k].home()&mask+1].id) >> 31)
	}
	return l.missed[:n]
}

// candidate returns the first slot that has the digest or is free.
func (t *Table) candidate(d Digest) *slot {
	mask := uint64(len(t.slots) - 1)
	for at := d.home(); ; at++ {
		if s := &t.slots[at&mask]; s.id == 0 || s.digest() == d {
			return s
		}
	}
}

// confirm sets the id of each long key to -1 unless stored has its bytes at its place.
func confirm(stored, keys []byte, offsets, at, ids []int32) {
	ends, at := offsets[1:][:len(ids)], at[:len(ids)]
	start := offsets[0]
	for k, id := range ids {
		key := keys[start:ends[k]]
		if start = ends[k]; len(key) <= maxInline || id < 0 {
			continue
		}
		other := stored[at[k]:]
		if len(key) > maxWords || len(key) > len(other) {
			if !bytes.HasPrefix(other, key) {
				ids[k] = -1
			}
			continue
		}
		a, b, c, d := words(unsafe.Pointer(&key[0]), len(key))
		if w, x, y, z := words(unsafe.Pointer(&other[0]), len(key)); (a^w)|(b^x)|(c^y)|(d^z) != 0 {
			ids[k] = -1
		}
	}
}
